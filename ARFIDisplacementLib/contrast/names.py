"""What a segment's name says about its role. A name that could mean two things says nothing."""

import re
import unicodedata
from enum import Enum, auto
from typing import NamedTuple

from ..core.text import name_key

MIRROR_PREFIX = "Mirror of "
STIFF_REGION = "Stiff region"
PERIPHERAL, TRANSITION = "peripheral", "transition"

_LESION = re.compile("(lesion|tumou?r|inclusion)s?|lesione|lesao|lasion|tumeur|tumore")
_BACKGROUND = re.compile("healthy|background")
_ANY_ROLE = re.compile(f"{_LESION.pattern}|{_BACKGROUND.pattern}")
# These say that a segment is something else: "Non-tumor", "Perilesional", "Lesion rim".
_NEGATION = re.compile(
    "no|not|without|(non|peri|un|extra|juxta|para).+|non|peri|.*free"
    "|rim|ring|margins?|border|edge|halo|shell|bed|around|surrounding|outside|adjacent"
)
_FILLER = re.compile("tissue|region|roi|area|mask|segment|of|for")
# These only tell one lesion, or one background, from another.
_QUALIFIER = re.compile(
    r"\d+|[a-z]|[ivx]+|index|main|primary|secondary|dominant|first|second|third|small|large"
    "|left|right|anterior|posterior|medial|lateral|contralateral|apex|apical|mid|base|basal"
    "|[lr]?[ptc]z|peripheral|transition|central|zone|prostate|stiff|soft|mri|arfi|mm"
    "|gleason|gg|isup|pi|rads|pirads"
)
_GLAND = re.compile(
    "(whole )?(prostate|prostata|gland|prostate gland)( capsule| outline)?|capsule|wg"
)
_ZONES = {
    PERIPHERAL: re.compile("peripheral( zone)?|pz"),
    TRANSITION: re.compile("transition(al)?( zone)?|tz|central gland|cg"),
    "central": re.compile("central zone|cz"),
    "fibromuscular": re.compile("(anterior )?fibromuscular (stroma|zone)|afm?s"),
}


class Role(Enum):
    LESION = auto()
    BACKGROUND = auto()
    MAYBE_LESION = auto()
    MAYBE_BACKGROUND = auto()
    OTHER = auto()


class Meaning(NamedTuple):
    """`qualifier` is what is left of a name without its role: the 2 of "Lesion 2"."""

    role: Role
    qualifier: frozenset[str]


def meaning_of(name: str) -> Meaning:
    """Read a segment's name, in any letter case, and with or without accents.

    >>> [meaning_of(name).role.name for name in ("Lésion 2", "Non-tumor", "Tumor or cyst")]
    ['LESION', 'OTHER', 'MAYBE_LESION']
    """
    # What `find` outlines is measured as a lesion is.
    spelled = re.sub(r"\bstiff region\b", "lesion", " ".join(_words(name)))
    words = [word for word in spelled.split() if not _FILLER.fullmatch(word)]
    rest = [word for word in words if not _ANY_ROLE.fullmatch(word)]
    unknown = [word for word in rest if not _QUALIFIER.fullmatch(word)]
    text = " ".join(words)
    if not _ANY_ROLE.search(text) or "mirror" in words or any(map(_NEGATION.fullmatch, unknown)):
        role = Role.OTHER
    elif _BACKGROUND.search(text):
        role = Role.MAYBE_BACKGROUND if unknown else Role.BACKGROUND
    else:
        role = Role.MAYBE_LESION if unknown else Role.LESION
    return Meaning(role, frozenset(word.lstrip("0") or word for word in rest))


def is_gland(name: str) -> bool:
    """Whether a segment's name means the whole prostate."""
    return bool(_GLAND.fullmatch(" ".join(w for w in _words(name) if not _FILLER.fullmatch(w))))


def zone_of(name: str) -> str:
    """The zone that a segment's name means, or nothing.

    >>> [zone_of(name) for name in ("Transition zone of prostate", "Left PZ", "PZ lesion")]
    ['transition', 'peripheral', '']
    """
    ignored = ("prostate", "the", "left", "right")
    text = " ".join(w for w in _words(name) if w not in ignored and not _FILLER.fullmatch(w))
    return next((zone for zone, pattern in _ZONES.items() if pattern.fullmatch(text)), "")


def _words(name: str) -> list[str]:
    apart = re.sub("(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name)  # As in "IndexLesion".
    letters = unicodedata.normalize("NFKD", name_key(apart))
    return re.findall(r"\d+|[^\W\d_]+", "".join(c for c in letters if not unicodedata.combining(c)))
