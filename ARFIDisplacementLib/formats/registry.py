"""Which reader a file belongs to. A new format is one module and one entry in READERS."""

from contextlib import closing
from pathlib import Path

from ..core.errors import ArfiError
from ..core.text import caseless
from .containers import hdf5
from .containers.variables import Variables, open_variables
from .paths import check_present, naming, renamed
from .readers import duke_bmode, duke_result, native, plain, qiba, swif, uff
from .recording import Reader

# In a folder with several formats the first wins, so raw data comes before its results.
READERS = tuple(
    module.READER for module in (swif, qiba, native, duke_result, uff, duke_bmode, plain)
)
DATA_SUFFIXES = tuple(dict.fromkeys(suffix for reader in READERS for suffix in reader.suffixes))


class NotACaseError(ArfiError):
    """A valid file of ours that holds something else, such as a result."""


def reader_of(path: Path) -> Reader:
    """The reader of plain arrays, if no other knows the file."""
    check_present(path)
    if reader := raw_reader_of(path):
        return reader
    with naming(path):
        if path.suffix.casefold() == ".bin":
            return plain.READER
        try:
            with closing(open_variables(path)) as variables:
                return reader_of_variables(path, variables)
        except ImportError:  # A file is dropped on Slicer before h5py is installed.
            return _recognising(path, hdf5.words_at_start(path))


def raw_reader_of(path: Path) -> Reader | None:
    """For data without a header."""
    named = (r for r in READERS if r.raw_names and renamed(path, r.raw_names[0], r.raw_names[0]))
    return next(named, None)


def reader_of_variables(path: Path, variables: Variables) -> Reader:
    """By the names in a file, the `format` of an HDF5 file and the `class` of its groups."""
    names: list[str | None] = [*variables.container.names]
    if (file := variables.file) and not variables.from_matlab:
        declared = hdf5.text_attribute(file, "format") or ""
        if declared.startswith("arfi-") and not native.READER.recognises(frozenset([declared])):
            raise NotACaseError(f"it is an {declared} file, not an acquisition.")
        groups = filter(hdf5.is_group, file.values())
        names += [declared, *(hdf5.text_attribute(group, "class") for group in groups)]
    else:
        names = [name for name in names if caseless(name or "") != "arfi"]
    return _recognising(path, frozenset(caseless(name) for name in names if name))


def companions(path: Path) -> list[Path]:
    """The other files that a data file needs. Each reader knows its own files by their names."""
    return [file for reader in READERS for file in reader.companions(path)]


def main_file(path: Path) -> Path:
    """Any file of a raw plane stands for the plane's data file, even if that is lost.

    A MAT file alone proves nothing, as users give their own files similar names.
    """
    for reader in READERS:
        for pattern in reader.raw_names[1:]:
            if main := renamed(path, pattern, reader.raw_names[0]):
                return main if main.exists() or caseless(path.suffix) != ".mat" else path
    return path


def _recognising(path: Path, names: frozenset[str]) -> Reader:
    """By content, or else by a suffix that only one format has."""
    by_suffix = [reader for reader in READERS if caseless(path.suffix) in reader.suffixes]
    default = by_suffix[0] if len(by_suffix) == 1 else plain.READER
    return next((reader for reader in READERS if reader.recognises(names)), default)
