"""Tasks, each stamped with a digest of all that its files are made from. A new stamp means redo."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any
from uuid import uuid4

from .. import __version__
from ..core.errors import ArfiError
from ..core.settings import NORMALIZE_BY_CASE, Settings
from ..estimators.run import methods_of, model_sha256
from ..formats.discovery import resolved
from ..formats.file_state import file_state, sampled_sha256
from ..formats.paths import check_present
from ..formats.sources import Source
from .cases import CohortCase
from .options import ReviewOptions
from .rows import Row

_MAX_HASHED_BYTES = 4_000_000


@dataclass(frozen=True, eq=False)
class CaseTask:
    case: CohortCase
    source: Source
    inputs: list[Path]
    folder: Path
    settings: Settings
    options: ReviewOptions
    result_stamp: str
    review_stamp: str


class Plan:
    """What the cases of a run share. Paths become absolute, for workers that run elsewhere."""

    def __init__(
        self,
        out: Path,
        settings: Settings,
        read_options: Mapping[str, Any],
        options: ReviewOptions,
    ) -> None:
        methods_of(settings)
        contents = settings.to_dict() | {"model": model_sha256(settings)}
        if settings.functions:  # There is no telling whether a function has changed.
            contents["run"] = uuid4()
        if settings.model:
            settings = replace(settings, model=str(Path(settings.model).absolute()))
        self._phantom = None
        if settings.normalize and settings.normalize != NORMALIZE_BY_CASE:
            self._phantom = Path(settings.normalize).absolute()
            check_present(self._phantom)
            contents["normalize"] = "phantom"
            settings = replace(settings, normalize=str(self._phantom))
        self._out, self._settings, self._read_options = out, settings, read_options
        self._options = options
        self._settings_stamp = _digest(__version__, contents)

    def task(self, case: CohortCase) -> CaseTask:
        sidecar = case.sidecar or self._read_options.get("sidecar")
        source = case.source or resolved(case.path, **{**self._read_options, "sidecar": sidecar})
        if isinstance(source, ArfiError):
            raise source
        sources = [source, source.phantom(self._phantom)] if self._phantom else [source]
        of_result = _digest(self._settings_stamp, *map(_source_stamp, sources))
        readings = [
            (each.reader, each.lesion, each.background, isinstance(each.gland, str) and each.gland)
            for each in case.readings
        ]
        of_review = _digest(
            *(of_result, [*vars(Row(""))], vars(self._options), case.name, case.title, readings),
            {column: bool(each) for column, each in vars(case.companions).items()},
            case.companions.beside_title,
            [(file.name, _file_stamp(file)) for file in case.outside_files],
        )
        inputs = [file for each in sources for file in each.files] + case.outside_files
        inputs += [Path(self._settings.model)] if self._settings.model else []
        folder = self._out / case.folder_name
        return CaseTask(
            case, source, inputs, folder, self._settings, self._options, of_result, of_review
        )


def _source_stamp(source: Source) -> str:
    return _digest(dict(source.read_options.options), [_file_stamp(file) for file in source.files])


def _file_stamp(path: Path) -> str | None:
    """Small files go by their contents. Hashing all of a large one would be too slow."""
    try:
        if path.stat().st_size > _MAX_HASHED_BYTES:
            return f"{file_state(path)} {sampled_sha256([path])}"
        return sha256(path.read_bytes()).hexdigest()
    except OSError:
        return None  # Whatever reads it will say what is wrong.


def _digest(*parts: Any) -> str:
    """The setting 1 from Python and 1.0 from the shell give the same."""
    values = json.loads(json.dumps(parts, default=str), parse_int=float)
    return sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
