"""A folder's record of the files that we wrote there, and of what they were like."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

MANIFEST_FILE = ".arfi-run.json"
# Tables, pages and segmentations are smaller. Hashing large volumes would double the time to write.
_MAX_HASHED_BYTES = 2**24

Fingerprint = list[Any]
"""Size, time of change in ns and, for a small file, SHA-256. Release 0.1 stored no hash."""


@dataclass(frozen=True)
class Manifest:
    """`run` holds the files of the folder's result, and `others` those written separately."""

    run: dict[str, Fingerprint] = field(default_factory=dict)
    others: dict[str, Fingerprint] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """An empty one if it is missing, damaged or newer: then no file counts as ours."""
        try:
            stored = json.loads((folder / MANIFEST_FILE).read_bytes())
            groups = (stored["files"], stored.get("other_files", {}))
            run, others = ({name: list(mark) for name, mark in each.items()} for each in groups)
            return cls(run, others) if stored["version"] == 1 else cls()
        except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
            return cls()

    def write(self, folder: Path) -> None:
        stored = {"version": 1, "files": self.run, "other_files": self.others}
        (folder / MANIFEST_FILE).write_text(json.dumps(stored), encoding="ascii")

    def is_unchanged(self, path: Path) -> bool:
        """Whether we wrote this file, and it is still as we left it."""
        recorded = self.run.get(path.name) or self.others.get(path.name)
        if not recorded or path.is_symlink() or not path.is_file():
            return False
        now = fingerprint(path)
        return now[2:] == recorded[2:] if recorded[2:] else now[:2] == recorded


def fingerprint(path: Path) -> Fingerprint:
    status = path.stat()
    if status.st_size > _MAX_HASHED_BYTES:
        return [status.st_size, status.st_mtime_ns]
    return [status.st_size, status.st_mtime_ns, hashlib.sha256(path.read_bytes()).hexdigest()]
