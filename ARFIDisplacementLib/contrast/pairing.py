"""Which segment is measured against which. The panel, the report and the cohort share this rule."""

from collections.abc import Collection, Hashable, Mapping

from ..core.errors import ArfiError
from ..core.text import name_key
from .names import MIRROR_PREFIX, Role, meaning_of


def lesions_among[Key: Hashable](names: Mapping[Key, str]) -> list[Key]:
    return [key for key, name in names.items() if meaning_of(name).role is Role.LESION]


def pair_segments[Key: Hashable](
    names: Mapping[Key, str], lesions: Collection[Key] | None = None, background: Key | None = None
) -> dict[Key, Key | ArfiError]:
    """Give each lesion its background, or the reason why it has none.

    Parameters
    ----------
    names : mapping
        Every segment's name, under any key.
    lesions : collection of keys, optional
        By default, the segments that are named as lesions.
    background : key, optional
        By default, the lesion's mirror image from Slicer; else the only segment that is named as
        a background; else the one whose name has the lesion's qualifier.

    Examples
    --------
    >>> pair_segments({1: "Lesion", 2: "Lesion 2", 3: "Healthy 2", 4: "Healthy"})
    {1: 4, 2: 3}
    """
    pairs: dict[Key, Key | ArfiError] = {}
    for key, name in names.items():
        role = meaning_of(name).role
        is_wanted = role in (Role.LESION, Role.MAYBE_LESION) if lesions is None else key in lesions
        if not is_wanted or (key == background and lesions is None):
            continue
        if lesions is None and role is Role.MAYBE_LESION:
            pairs[key] = ArfiError(
                f"It is not clear whether {name!r} is a lesion. If it is, choose it as one, or "
                'give it a name such as "Lesion 2". If not, take that word out of its name.'
            )
        elif lesions is None and [*map(name_key, names.values())].count(name_key(name)) > 1:
            pairs[key] = ArfiError(f"Several segments are called {name!r}. Give each its own name.")
        else:
            pairs[key] = _background_of(key, names) if background is None else background
    return pairs


def _background_of[Key: Hashable](lesion: Key, names: Mapping[Key, str]) -> Key | ArfiError:
    name = names[lesion]
    meanings = {key: meaning_of(other) for key, other in names.items() if key != lesion}
    possible = [
        k for k, m in meanings.items() if m.role in (Role.BACKGROUND, Role.MAYBE_BACKGROUND)
    ]
    clear = [key for key in possible if meanings[key].role is Role.BACKGROUND]
    for candidates in (
        [key for key, other in names.items() if other == MIRROR_PREFIX + name],
        clear if len(possible) == 1 else [],
        [key for key in clear if meanings[key].qualifier == meaning_of(name).qualifier],
    ):
        if len(candidates) == 1:
            return candidates[0]
    return ArfiError(
        f"Cannot tell which segment is the background of {name!r}. Choose one, or name them in "
        'pairs: "Healthy 2" for "Lesion 2".'
    )
