"""A verification's files. They may share a folder with the case's result."""

import json
import logging
from pathlib import Path

import numpy as np

from ..core.files.atomic import Paths
from ..core.files.outputs import replacing_files
from ..result import Result
from .record import Verification

SUMMARY_FILE, PICTURE_FILE = "verification.json", "verification.png"
_EXAMPLE_FILE = "verification.npy"

_log = logging.getLogger(__name__)


def write_verification(found: Verification, folder: Path | str, inputs: Paths = ()) -> None:
    """Write the summary and the picture. No file in `inputs` is replaced."""
    outdated = {PICTURE_FILE, _EXAMPLE_FILE}
    with replacing_files(folder, inputs=inputs, outdated=outdated, last=SUMMARY_FILE) as draft:
        write_files(found, draft)


def write_files(found: Verification, draft: Path) -> None:
    """Write them into the draft of `replacing_files`."""
    from ..figures import DPI, figure_style

    text = json.dumps(found.summary(), ensure_ascii=False, allow_nan=False, indent=1)
    (draft / SUMMARY_FILE).write_text(f"{text}\n", encoding="utf-8")
    np.save(draft / _EXAMPLE_FILE, found.example_um)
    if found.example_um.size:
        with figure_style():
            found.plot().savefig(draft / PICTURE_FILE, dpi=DPI, metadata={"Software": None})


def stored_beside(result: Result, path: Path | str) -> Verification | None:
    """The verification in the folder of this result, or of its `result.h5`, if it is of it."""
    folder = Path(path) if Path(path).is_dir() else Path(path).parent
    if not (folder / SUMMARY_FILE).is_file():
        return None
    try:
        fields = json.loads((folder / SUMMARY_FILE).read_text(encoding="utf-8"))
        if (folder / _EXAMPLE_FILE).is_file():
            fields["example_um"] = np.load(folder / _EXAMPLE_FILE)
        if (found := Verification(**fields)).describes(result):
            return found
        cause = "it is of another case, time or settings"
    except (OSError, ValueError, TypeError, EOFError):
        cause = "it is damaged, or from another release"
    _log.warning("%s is left out, as %s. Verify the case again.", folder / SUMMARY_FILE, cause)
    return None
