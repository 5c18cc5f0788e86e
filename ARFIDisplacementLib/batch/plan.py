"""Tasks, each stamped with a digest of all that its files are made from. A new stamp means redo."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from .. import __version__, formats
from ..core.errors import ArfiError
from ..core.settings import NORMALIZE_BY_CASE, Settings
from ..estimators import model_sha256
from .cases import CohortCase
from .task import CaseTask

_MAX_HASHED_BYTES = 4_000_000


class Plan:
    """What the cases of a run share. Paths become absolute, for workers that run elsewhere."""

    def __init__(
        self,
        out: Path,
        settings: Settings,
        read_options: Mapping[str, Any],
        range_um: tuple[float, float],
    ) -> None:
        models = [model_sha256(method, settings.model) for method in settings.methods]
        contents = asdict(settings) | {"model": models}
        if settings.model:
            settings = replace(settings, model=str(Path(settings.model).absolute()))
        if settings.normalize and settings.normalize != NORMALIZE_BY_CASE:
            phantom = Path(settings.normalize).absolute()
            contents["normalize"] = _case_stamp(phantom, {})
            settings = replace(settings, normalize=str(phantom))
        self._out, self._settings, self._read_options = out, settings, read_options
        self._range_um = float(range_um[0]), float(range_um[1])
        self._settings_stamp = _digest(__version__, contents)

    def task(self, case: CohortCase) -> CaseTask:
        folder, read_options = self._out / case.folder_name, dict(self._read_options)
        if folder.resolve() == case.path.resolve():
            raise ArfiError(f"{folder}: its results would land in its data. Choose another --out.")
        read_options["sidecar"] = case.sidecar or read_options.get("sidecar")
        of_result = _digest(self._settings_stamp, _case_stamp(case.path, read_options))
        readings = [
            (each.path.name, _file_stamp(each.path), each.reader, each.lesion, each.background)
            for each in case.readings
        ]
        of_review = _digest(of_result, case.name, self._range_um, readings)
        read_options = formats.portable_options(case.path, **read_options)
        return CaseTask(
            case, folder, self._settings, read_options, self._range_um, of_result, of_review
        )


def _case_stamp(path: Path, read_options: Mapping[str, Any]) -> str:
    options = {key: value for key, value in read_options.items() if key != "sidecar"}
    return _digest(
        options, [_file_stamp(file) for file in formats.case_files(path, **read_options)]
    )


def _file_stamp(path: Path) -> str | None:
    """Small files go by their contents. Reading large ones would cost as much as redoing them."""
    try:
        status = path.stat()
        if status.st_size > _MAX_HASHED_BYTES:
            return f"{status.st_size} bytes at {status.st_mtime_ns}"
        return sha256(path.read_bytes()).hexdigest()
    except OSError:
        return None  # Whatever reads it will say what is wrong.


def _digest(*parts: Any) -> str:
    return sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()
