"""What a segment's name says about its role."""

import re
import unicodedata

_LESION_WORDS = re.compile("lesion|tumou?r|inclusion")
_BACKGROUND_WORDS = re.compile("(?<!un)healthy|background")


def fold(name: str) -> str:
    """A name without the differences that a reader does not see: case, spacing, composition."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def is_background_name(name: str) -> bool:
    return bool(_BACKGROUND_WORDS.search(fold(name)))


def is_lesion_name(name: str) -> bool:
    return bool(_LESION_WORDS.search(fold(name))) and not is_background_name(name)


def qualifier(name: str) -> list[str]:
    """What is left of a name without its role: the 2 of "Lesion 2"."""
    rest = _BACKGROUND_WORDS.sub(" ", _LESION_WORDS.sub(" ", fold(name)))
    return re.findall(r"[^\W_]+", rest)
