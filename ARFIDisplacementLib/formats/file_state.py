"""Telling whether a file is still the same, without reading all of it."""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

_BLOCKS, _BLOCK_BYTES = 32, 4096


def file_state(path: Path) -> tuple[int, int, int] | None:
    """Changes with every write. On Linux and Macs no program can set the last number back."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def sampled_sha256(paths: Iterable[Path]) -> str:
    """A digest of blocks spread over each file. Two scans differ everywhere, by their noise."""
    digest = sha256()
    for path in paths:
        size = path.stat().st_size
        digest.update(f"{size} bytes".encode())
        with path.open("rb", buffering=0) as file:
            for start in range(0, size, max(_BLOCK_BYTES, size // _BLOCKS)):
                file.seek(start)
                digest.update(file.read(_BLOCK_BYTES))
    return digest.hexdigest()
