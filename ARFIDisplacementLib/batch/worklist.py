"""The cases that a reader steps through, and the files that hold the reads."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..contrast.names import is_gland
from ..core.errors import ArfiError
from ..core.progress import Progress, silent
from ..core.text import name_key
from ..result import RESULT_FILE
from .cases import CohortCase, cases_in_folder, readings_beside, segmentation_stem, stem_of

WORKLIST_FILE = ".arfi-cases.json"
_READER_NAME = re.compile(r"\w[\w -]{0,39}")


@dataclass(frozen=True)
class ListedCase:
    """`result` is the folder in which `arfi batch` has put the acquisition's result, if it has."""

    name: str
    acquisition: Path
    result: Path | None = None

    def read_file(self, reader: str) -> Path:
        """Where `arfi batch` looks. It keeps the letter case of an earlier read or hidden draft."""
        name = f"{stem_of(self.acquisition)}.{reader}.seg.nrrd"
        present = (file.name.removeprefix(".") for file in self.acquisition.parent.glob("*.nrrd"))
        return self.acquisition.with_name(
            next((n for n in present if name_key(n) == name_key(name)), name)
        )


def already_read(cases: Sequence[ListedCase], reader: str) -> set[int]:
    """The indices of the cases that have this reader's file."""
    beside = readings_beside([case.acquisition for case in cases])
    return {
        index
        for index, case in enumerate(cases)
        if any(name_key(each.reader) == name_key(reader) for each in beside[case.acquisition])
    }


def check_reader_name(reader: str) -> None:
    """It becomes part of a file's name, and must come back from there unchanged."""
    if (
        not _READER_NAME.fullmatch(reader)
        or segmentation_stem(Path(f"{reader}.seg.nrrd")) != reader
    ):
        raise ArfiError(
            f"{reader!r} cannot be a reader's name. Give your initials, or up to 40 letters, "
            "digits, spaces and hyphens that do not end in -seg or -label."
        )
    if is_gland(reader):
        raise ArfiError(f"{reader!r} marks a file of the gland. Choose another reader's name.")


def write_worklist(cases: Sequence[CohortCase], out: Path, draft: Path) -> None:
    """Paths start from `out` where they can, so that a study and its results can move together."""
    listed = []
    for case in cases:
        path = case.path
        with suppress(ValueError):  # On Windows, no relative path leads to another drive.
            path = Path(os.path.relpath(path, out))
        listed.append({"name": case.name, "path": path.as_posix(), "result": case.folder_name})
    (draft / WORKLIST_FILE).write_text(json.dumps(listed))


def worklist(folder: Path, progress: Progress = silent) -> list[ListedCase]:
    """The cases of a folder of acquisitions, or of a folder that `arfi batch` wrote."""
    progress(0.0, "Looking for cases")
    if (folder / WORKLIST_FILE).exists():
        return _stored(folder)
    if not folder.is_dir():
        raise ArfiError(f"{folder}: there is no such folder. Choose the study's folder.")
    below = (case for file in folder.glob(f"*/{WORKLIST_FILE}") for case in _stored(file.parent))
    results = {case.acquisition: case.result for case in below}
    cases = [ListedCase(case.name, case.path) for case in cases_in_folder(folder, folder, {})]
    if not cases:
        raise ArfiError(f"{folder}: it holds no cases. Choose the study's folder, or its results.")
    return [replace(case, result=results.get(case.acquisition)) for case in cases]


def _stored(out: Path) -> list[ListedCase]:
    try:
        return [
            ListedCase(
                each["name"],
                Path(os.path.normpath(out / each["path"])),
                folder if ((folder := out / each["result"]) / RESULT_FILE).exists() else None,
            )
            for each in json.loads((out / WORKLIST_FILE).read_text())
        ]
    except (ValueError, KeyError, TypeError) as error:
        raise ArfiError(f"{out}: its list of cases is damaged. Run arfi batch again.") from error
