"""One reader per file format."""

from pathlib import Path
from typing import Any

from ..acquisition import Acquisition


def read(path: str | Path, **options: Any) -> Acquisition:
    from . import native

    return native.read(Path(path))
