"""Telling cases from other files."""

from pathlib import Path
from typing import Any

from ..core.errors import ArfiError
from . import DATA_SUFFIXES, FOLDER_SIDECAR, registry
from .paths import folded, listing
from .readers import duke_result, swif
from .sidecar.description import describe, read_text
from .sources import is_toml, main_file, own_sidecar, source_of


def is_case(path: Path, described: bool = False) -> bool:
    """Raises ArfiError for a file that could be a case, but is damaged."""
    if path.is_dir():
        return _is_sweep(path)
    if is_toml(path):
        return all(file.exists() for file in source_of(path, None, {}).data)
    path = main_file(path)
    if path.suffix.casefold() not in DATA_SUFFIXES:
        return False
    return registry.reader_of(path) is not None or described or own_sidecar(path).is_file()


def find_cases(folder: Path, sidecar: str | Path | None, options: dict[str, Any]) -> list[Path]:
    described = "axes" in describe(folder, folder, sidecar, options).settings
    cases = _candidates(folder, described)
    parts = {file for case in cases for file in _parts(case, sidecar, options) - {case.resolve()}}
    return [case for case in cases if case.resolve() not in parts]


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
    return any(swif.recognises(file, frozenset()) for file in folder.iterdir())


def _is_case_or_damaged(path: Path, in_sweep: bool, described: bool) -> bool:
    """A damaged file counts, so that a cohort reports it rather than losing it."""
    if is_toml(path):
        names_data = any(_sets_data(line) for line in read_text(path).splitlines())
        return names_data and folded(path.name) != FOLDER_SIDECAR
    if main_file(path) != path:
        return not in_sweep and not main_file(path).exists()
    try:
        if not in_sweep:
            return is_case(path, described)
        # Duke's scripts leave each plane's result beside it.
        return is_case(path) and registry.reader_of(path) is not duke_result
    except ArfiError as error:
        return not isinstance(error, registry.NotACaseError)


def _sets_data(line: str) -> bool:
    return line.partition("=")[0].strip().casefold() == "data"


def _parts(case: Path, sidecar: str | Path | None, options: dict[str, Any]) -> set[Path]:
    """The files of a case, and the folders of a sweep that a TOML file names."""
    try:
        source = source_of(case, sidecar, options)
    except ArfiError:
        return {file.resolve() for file in case.glob("*.bin")}
    named = source.description.settings.get("data", []) if is_toml(case) else []
    files = [file for file in source.files if not is_toml(file)]
    return {path.resolve() for path in (*files, *named)}
