"""From a path that a user gives, to the files and the description that make up one case."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import h5py

from ..core.acquisition import Sweep
from ..core.errors import ArfiError
from . import DATA_SUFFIXES, FOLDER_SIDECAR, registry
from .assemble import assemble
from .paths import check_order, check_present, folded, listing, located, matching_files, naming
from .readers import duke_bmode, native, plain, swif, uff
from .recording import Recording
from .sidecar.description import Description, describe
from .sweep import stack

_MAIN_FILE_OF = {
    r"(.*)_(IQimag\.bin|parameters\.mat)": r"\1_IQreal.bin",
    r"(.*)SWIF_ADataDims_(.*)\.txt": r"\1SWIF_AData_\2.bin",
    r"(.*)par_(.*)\.mat": r"\1SWIF_AData_\2.bin",
}


@dataclass(frozen=True)
class Source:
    """`data` is one file, or one file for each plane."""

    path: Path
    description: Description
    data: list[Path]

    @property
    def files(self) -> list[Path]:
        named = [value for value in self.description.settings.values() if isinstance(value, Path)]
        beside = [file for path in self.data for file in registry.companions(path)]
        return list(dict.fromkeys([*self.data, *beside, *self.description.sidecars, *named]))

    def read(self) -> Sweep:
        with naming(self.path):
            recording = stack(self.data, self._open) if self.data[1:] else self._open(self.data[0])
            if bmode_path := self.description.settings.get("bmode"):
                check_present(bmode_path)
                with naming(bmode_path):
                    bmode = duke_bmode.read(bmode_path, self.description)
                recording = replace(recording, bmode=bmode)
            return assemble(recording, self.description, self.path)

    def _open(self, path: Path) -> Recording:
        reader = registry.reader_of(path)
        if reader is None or ("variable" in self.description.settings and reader is not uff):
            reader = reader if reader is native else plain
        with naming(path):
            return reader.read(path, self.description)


def source_of(path: Path, sidecar: str | Path | None, options: dict[str, Any]) -> Source:
    check_present(path)
    check_present(path := main_file(path))
    description = describe(path, own_sidecar(path), sidecar, options)
    with naming(path):
        places = [path]
        if path.is_dir() or is_toml(path):
            places = description.settings.get("data") or [_described_by(path, description)]
        return Source(path, description, [file for place in places for file in _files_at(place)])


def is_toml(path: Path) -> bool:
    return path.suffix.casefold() == ".toml"


def main_file(path: Path) -> Path:
    """Any file of a SWIF or QIBA plane stands for the plane, even if its data is lost.

    A MAT file alone proves nothing, as users name their own files alike.
    """
    for pattern, main in _MAIN_FILE_OF.items():
        if match := re.fullmatch(pattern, path.name, re.IGNORECASE):
            candidate = located(path.with_name(match.expand(main)))
            return candidate if candidate.exists() or folded(path.suffix) != ".mat" else path
    return path


def own_sidecar(path: Path) -> Path:
    """The TOML file that describes `path`, or else the place for one."""
    if path.is_dir():
        return located(path / FOLDER_SIDECAR)
    by_name, by_stem = located(Path(f"{path}.toml")), located(path.with_suffix(".toml"))
    with naming(path):
        converted = by_stem.exists() and h5py.is_hdf5(path) and native.has_applied_sidecar(path)
    return by_name if by_name.exists() or converted else by_stem


def _planes_in(folder: Path) -> list[Path]:
    """The folder's one-plane files. Raw data comes before the results made from it."""
    entries = listing(folder)
    for file in entries:
        if (main := main_file(file)) != file and not main.exists():
            raise ArfiError(
                f"{file.name} has no {main.name}. Restore that file, or remove the plane's other "
                "files and its angle."
            )
    files = [f for f in entries if folded(f.suffix) in DATA_SUFFIXES and main_file(f) == f]
    if raw := [file for file in files if swif.recognises(file, frozenset())]:
        return raw
    readers = {}
    for file in files:
        with suppress(registry.NotACaseError):
            readers[file] = registry.reader_of(file)
    kind = next((kind for kind in registry.ONE_FILE_PER_PLANE if kind in readers.values()), False)
    return [file for file, reader in readers.items() if reader is kind]


def _described_by(path: Path, description: Description) -> Path:
    if path.is_dir():
        return path
    if folded(path.name) == FOLDER_SIDECAR:
        return path.parent
    for suffix in (*DATA_SUFFIXES, ""):
        candidate = located(path.with_name(path.stem + suffix))
        if candidate.exists():
            return candidate
    raise description.missing(["data"])


def _files_at(place: Path) -> list[Path]:
    if place.is_dir():
        files, absent = _planes_in(place), "no SWIF, QIBA, UFF or Duke result planes"
    elif place.exists() or not re.search(r"[*?]", place.name):
        return [main_file(place)]
    else:
        files, absent = matching_files(place), "no file that matches"
    if not files:
        raise ArfiError(
            f'{place}: it has {absent}. Name a file, or its planes as data = "plane_*.mat". '
            "For a cohort, use `arfi batch`."
        )
    check_order(files)
    return files
