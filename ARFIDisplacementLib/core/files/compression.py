"""Standard gzip, through ISA-L, which is five times as fast as zlib for the same size."""

from typing import IO, Any

from isal import igzip


def gzip_writer(file: IO[bytes]) -> Any:
    """It records no name and no time, so the same values always give the same bytes."""
    return igzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0)
