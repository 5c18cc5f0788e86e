"""Text as a reader sees it."""

import unicodedata


def fold(name: str) -> str:
    """A name without the differences that a reader does not see: case, spacing, composition."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def folded(name: str) -> str:
    """Macs store accented letters decomposed, and Windows ignores case."""
    return unicodedata.normalize("NFC", name).casefold()
