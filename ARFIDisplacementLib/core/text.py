"""Comparing names."""

import unicodedata


def name_key(name: str) -> str:
    """For names that people type, as of segments: it ignores case, spacing and composition."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def caseless(name: str) -> str:
    """For names of files and fields, whose spaces count. Macs store accents decomposed."""
    return unicodedata.normalize("NFC", name).casefold()
