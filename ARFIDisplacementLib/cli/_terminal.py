"""Output that survives any code page."""

import codecs
import io
import sys
import unicodedata

_PLAIN = str.maketrans({"µ": "u", "×": "x", "−": "-", "–": "-", "°": " deg", "±": "+/-"})


def spell_out_missing_characters() -> None:
    """Redirected output has the system's code page, which on Windows may lack µ or ³."""
    codecs.register_error("arfi_plain", _plain)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="arfi_plain")


def _plain(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    text = unicodedata.normalize("NFKD", error.object[error.start : error.end].translate(_PLAIN))
    letters = "".join(each for each in text if not unicodedata.combining(each))
    return letters.encode("ascii", "backslashreplace").decode(), error.end
