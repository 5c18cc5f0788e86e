"""The lesions that each reader outlined in one case, and the volumes that they share."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ..contrast.names import MIRROR_PREFIX, Role, is_gland, meaning_of, zone_of
from ..contrast.readings import Reading
from ..core.arrays import Floats
from ..core.errors import ArfiError
from ..core.region import Segment, bounding_box, region_on, voxel_mm3
from ..core.text import name_key
from ..formats.segmentation import Segmentation

# Any other name, such as "Segment_1", may be a lesion, and never passes for a read without one.
_ANATOMY_WORD = re.compile(
    "left|right|whole|anterior|central|peripheral|transition|benign|normal|prostate|prostatic"
    "|gland|capsule|zone|[ptc]z|tissue|fibromuscular|stroma|urethra|bladder|rectum|seminal"
    "|vesicles?|bph|nodules?|cysts?|calcifications?|shadow"
)
NO_LESION_SEGMENT = "No lesion"


@dataclass(frozen=True, eq=False)
class Outlines:
    """One reading, with its file opened. `lesions` are cut to their own size, and none is empty."""

    reading: Reading
    lesions: tuple[Segment, ...] = ()
    has_no_lesion: bool = False
    """The reader saw none. It is False where the file or its segments' names leave that open."""
    has_background: bool = True
    unclear: tuple[str, ...] = ()
    """The names of the other segments that may be lesions."""
    drawn: tuple[Segment, ...] = ()
    """Every segment that is not empty."""


def open_outlines(readings: Sequence[Reading]) -> list[Outlines]:
    """A file that cannot be read has no outlines. Measuring it says what is wrong."""
    files = {}
    for path, reading in {each.path: each for each in readings}.items():
        with suppress(ArfiError):
            files[path] = reading.read()
    return [_outlines_in(r, files[r.path]) if r.path in files else Outlines(r) for r in readings]


def cropped(segment: Segment) -> Segment:
    box = bounding_box(mask := segment.mask)
    ijk_to_ras = np.array(segment.ijk_to_ras, float)
    ijk_to_ras[:, 3] = ijk_to_ras @ [*(axis.start for axis in box[::-1]), 1]
    return replace(segment, voxels=mask[box].copy(), ijk_to_ras=ijk_to_ras, label=None)


def centre_mm(segment: Segment) -> Floats:
    """The centroid of the whole segment, with any part beyond the sweep."""
    return (segment.ijk_to_ras @ [*np.argwhere(segment.mask).mean(axis=0)[::-1], 1])[:3]


def shared_volumes_mm3(segments: Sequence[Segment]) -> Floats:
    """As (segment, segment), each counted on the finer grid. The diagonal is their own volumes."""
    voxels_mm3 = [voxel_mm3(each.ijk_to_ras) for each in segments]
    own = [size * each.mask.sum() for size, each in zip(voxels_mm3, segments, strict=True)]
    shared, order = np.diag(own), np.argsort(voxels_mm3, kind="stable")
    for rank, fine in enumerate(order):
        mask, ijk_to_ras = segments[fine].mask, segments[fine].ijk_to_ras
        for coarse in order[rank + 1 :]:
            region = region_on(segments[coarse], mask.shape, ijk_to_ras)
            both_mm3 = np.count_nonzero(mask[region.box] & region.mask) * voxels_mm3[fine]
            shared[fine, coarse] = shared[coarse, fine] = min(both_mm3, own[coarse])
    return shared


def _outlines_in(reading: Reading, found: Segmentation) -> Outlines:
    drawn = [each for each in found.segments if each.label != 0 and each.mask.any()]
    chosen, background = _named(found, reading.lesion), _named(found, reading.background)
    gland = _named(found, reading.gland if isinstance(reading.gland, str) else None)
    others = [each for each in drawn if each not in (background, gland)]
    if reading.lesion:
        lesions = [each for each in drawn if each is chosen]
    else:
        uses = Counter(name_key(each.name) for each in drawn)
        lesions = [s for s in others if _role(s) is Role.LESION and uses[name_key(s.name)] == 1]
    if lesions and not reading.lesion:  # A lesion that was added and never painted is no finding.
        kept = (s for s in found.segments if s in drawn or _role(s) is not Role.LESION)
        found = replace(found, segments=tuple(kept))
    unclear = tuple(s.name for s in others if s not in lesions and not _is_no_lesion(s))
    return Outlines(
        replace(reading, segmentation=found),
        tuple(map(cropped, lesions)),
        not lesions and not unclear,
        bool(reading.background) or any(map(_may_be_background, drawn)),
        unclear,
        tuple(drawn),
    )


def _named(found: Segmentation, name: str | None) -> Segment | None:
    with suppress(ArfiError):
        return found.find(name) if name else None
    return None


def _role(segment: Segment) -> Role:
    return meaning_of(segment.name).role


def _may_be_background(segment: Segment) -> bool:
    is_mirror = segment.name.startswith(MIRROR_PREFIX)
    return is_mirror or _role(segment) in (Role.BACKGROUND, Role.MAYBE_BACKGROUND)


def _is_no_lesion(segment: Segment) -> bool:
    words = re.findall(r"[^\W\d_]+", name := name_key(segment.name))
    is_anatomy = bool(words) and all(map(_ANATOMY_WORD.fullmatch, words))
    is_mirror = segment.name.startswith(MIRROR_PREFIX)
    is_healthy = is_mirror or _role(segment) is Role.BACKGROUND
    is_anatomy |= is_gland(segment.name) or bool(zone_of(segment.name))
    return is_anatomy or is_healthy or name == name_key(NO_LESION_SEGMENT)
