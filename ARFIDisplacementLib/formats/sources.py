"""From a path that a user gives, to the files and the description that make up one case."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..core.acquisition import Sweep
from ..core.errors import ArfiError
from ..core.text import caseless
from . import plane_names, registry
from .file_state import sampled_sha256
from .opening import open_case
from .paths import check_present, listing, located, matching_files, naming
from .readers import native
from .sidecar.description import FOLDER_SIDECAR, Description, ReadOptions, describe


@dataclass(frozen=True, eq=False)
class Source:
    """A case whose files have been found. `data` is one file, or one file for each plane."""

    path: Path
    read_options: ReadOptions
    description: Description
    data: list[Path]

    @cached_property
    def plane_files(self) -> list[list[Path]]:
        """Each data file, with the files that it needs."""
        return [[path, *registry.companions(path)] for path in self.data]

    @cached_property
    def files(self) -> list[Path]:
        """Every existing file that is read."""
        values = (self.description.defaults | self.description.options).values()
        named = [value for value in values if isinstance(value, Path)]
        of_planes = [file for files in self.plane_files for file in files]
        files = dict.fromkeys([*of_planes, *self.description.sidecars, *named])
        return [file for file in files if file.is_file()]

    @cached_property
    def fingerprint(self) -> str:
        """Identifies the data, wherever it is copied to."""
        return sampled_sha256(self.data)

    def read(self) -> Sweep:
        return open_case(self)

    def phantom(self, path: Path) -> "Source":
        """A phantom, described by the same sidecar and options as this case."""
        path = _checked(path.absolute())
        if native.is_converted(path) and not native.is_converted(self.data[0]):
            return _source(path, ReadOptions())  # The options were applied to it in converting.
        folder = path if path.is_dir() else path.parent
        shared = describe(path, folder, self.read_options)
        # A pattern such as --set data=plane_*.mat also finds the planes in the phantom's folder.
        places = shared.options.get("data", [])
        is_inside = places and all(place.parent == path for place in places)
        own = _source(path, ReadOptions(options={"data": places} if is_inside else {}))
        same_format = registry.reader_of(own.data[0]) is registry.reader_of(self.data[0])
        description = own.description.inheriting(shared, same_format)
        return Source(path, self.read_options, description, own.data)

    def read_phantom(self, path: Path) -> Sweep:
        return self.phantom(path).read()


def source_of(path: Path, /, sidecar: str | Path | None = None, **options: Any) -> Source:
    """Find a case's files and read its TOML files. The arguments are those of `read`."""
    return _source(_checked(path), ReadOptions(sidecar, options))


def is_toml(path: Path) -> bool:
    return path.suffix.casefold() == ".toml"


def own_sidecar(path: Path) -> Path:
    """The TOML file that describes `path`, or else the place for one."""
    if path.is_dir():
        return located(path / FOLDER_SIDECAR)
    by_name, by_stem = located(Path(f"{path}.toml")), located(path.with_suffix(".toml"))
    converted = by_stem.exists() and native.attribute(path, "sidecar_applied")
    return by_name if by_name.exists() or converted else by_stem


def _checked(path: Path) -> Path:
    check_present(path)
    check_present(path := registry.main_file(path))
    return path


def _source(path: Path, read_options: ReadOptions) -> Source:
    description = describe(path, own_sidecar(path), read_options)
    with naming(path):
        places = description.options.get("data")
        if path.is_dir() or is_toml(path):
            places = places or [_described_by(path, description)]
        elif places and [place.resolve() for place in places] != [path.resolve()]:
            raise ArfiError("data names other files. Give the TOML file or a folder as the case.")
        data = [file for place in places or [path] for file in _files_at(place, description)]
        return Source(path, read_options, description, data)


def _described_by(path: Path, description: Description) -> Path:
    if path.is_dir():
        return path
    if caseless(path.name) == FOLDER_SIDECAR:
        return path.parent
    candidates = (located(path.with_name(path.stem + s)) for s in (*registry.DATA_SUFFIXES, ""))
    for candidate in candidates:
        if candidate.exists() and not native.attribute(candidate, "sidecar_applied"):
            return candidate
    raise description.missing(["data"])


def _files_at(place: Path, description: Description) -> list[Path]:
    if place.is_dir():
        files, absent = _planes_in(place), "no SWIF, QIBA, UFF or Duke result planes"
    elif place.exists() or not re.search(r"[*?]", place.name):
        return [registry.main_file(place)]
    else:
        files, absent = matching_files(place), "no file that matches"
    if not files:
        raise ArfiError(
            f'{place}: it has {absent}. Name a file, or its planes as data = "plane_*.mat". '
            "For a cohort, use `arfi batch`."
        )
    plane_names.check_order(files)
    if isinstance(description.options.get("angle_deg"), dict):
        plane_names.check_none_missing(files)
    return files


def _planes_in(folder: Path) -> list[Path]:
    """The folder's one-plane files, of one format."""
    mains = {file: registry.main_file(file) for file in listing(folder)}
    for file, main in mains.items():
        if main != file and not main.exists():
            raise ArfiError(
                f"{file.name} has no {main.name}. Restore that file, or remove the plane's other "
                "files and its angle."
            )
    files = [f for f in mains if caseless(f.suffix) in registry.DATA_SUFFIXES and mains[f] == f]
    readers = {file: reader for file in files if (reader := registry.raw_reader_of(file))}
    for file in () if readers else files:
        with suppress(registry.NotACaseError):
            readers[file] = registry.reader_of(file)
    found = (r for r in registry.READERS if r.one_file_per_plane and r in readers.values())
    chosen = next(found, None)
    return [file for file, reader in readers.items() if reader is chosen]
