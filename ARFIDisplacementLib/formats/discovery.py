"""Telling cases from other files."""

from pathlib import Path
from typing import Any

from ..core.errors import ArfiError
from ..core.text import caseless
from . import registry
from .paths import listing
from .readers import duke_result, plain, swif
from .sidecar.description import FOLDER_SIDECAR, ReadOptions, describe
from .sources import Source, is_toml, own_sidecar, source_of
from .text import read_text


def is_case(path: Path, described: bool = False) -> bool:
    """Raises ArfiError for a file that could be a case, but is damaged."""
    if path.is_dir():
        return _is_sweep(path)
    if is_toml(path):
        return all(file.exists() for file in source_of(path).data)
    path = registry.main_file(path)
    if path.suffix.casefold() not in registry.DATA_SUFFIXES:
        return False
    return registry.reader_of(path) is not plain.READER or described or own_sidecar(path).is_file()


def find_cases(
    folder: Path, sidecar: str | Path | None = None, **options: Any
) -> dict[Path, Source | ArfiError]:
    """The cases in and below a folder, each with its source or the reason why it has none.

    A plain array is a case if its own TOML file describes it, or else `sidecar` or `options` do.
    """
    described = "axes" in describe(folder, folder, ReadOptions(sidecar, options)).options
    cases = {path: resolved(path, sidecar, **options) for path in _candidates(folder, described)}
    parts = {file for path in cases for file in _parts(path, cases[path]) - {path.resolve()}}
    return {path: source for path, source in cases.items() if path.resolve() not in parts}


def resolved(path: Path, sidecar: str | Path | None = None, **options: Any) -> Source | ArfiError:
    try:
        return source_of(path, sidecar, **options)
    except ArfiError as error:
        return error


def _candidates(folder: Path, described: bool) -> list[Path]:
    entries, is_sweep = listing(folder), _is_sweep(folder)
    cases = [folder] if is_sweep else []
    cases += [p for p in entries if p.is_file() and _is_case_or_damaged(p, is_sweep, described)]
    for entry in entries:
        if entry.is_dir() and not (entry.is_symlink() and _leads_back(entry)):
            cases += _candidates(entry, described)
    return cases


def _leads_back(link: Path) -> bool:
    return any(above.resolve().is_relative_to(link.resolve()) for above in link.absolute().parents)


def _is_sweep(folder: Path) -> bool:
    """Other than SWIF, one-plane files are separate cases unless `arfi.toml` joins them."""
    if own_sidecar(folder).is_file():
        return True
    return any(registry.raw_reader_of(file) is swif.READER for file in folder.iterdir())


def _is_case_or_damaged(path: Path, in_sweep: bool, described: bool) -> bool:
    """A damaged file counts, so that a cohort reports it rather than losing it."""
    if (main := registry.main_file(path)) != path:
        return not in_sweep and not main.exists()
    try:
        if is_toml(path):
            names_data = any(_sets_data(line) for line in read_text(path).splitlines())
            return names_data and caseless(path.name) != FOLDER_SIDECAR
        if not in_sweep:
            return is_case(path, described)
        # Duke's scripts leave each plane's result beside it.
        return is_case(path) and registry.reader_of(path) is not duke_result.READER
    except ArfiError as error:
        return not isinstance(error, registry.NotACaseError)


def _sets_data(line: str) -> bool:
    return line.partition("=")[0].strip().casefold() == "data"


def _parts(path: Path, source: Source | ArfiError) -> set[Path]:
    """The files of a case, and the folders of a sweep that a TOML file names."""
    if isinstance(source, ArfiError):
        return {file.resolve() for file in path.glob("*.bin")}
    named = source.description.options.get("data", []) if is_toml(path) else []
    files = [file for file in source.files if not is_toml(file)]
    return {each.resolve() for each in (*files, *named)}
