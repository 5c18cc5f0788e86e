"""Text as a reader sees it."""

import unicodedata


def fold(name: str) -> str:
    """A name without the differences that a reader does not see: case, spacing, composition."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
