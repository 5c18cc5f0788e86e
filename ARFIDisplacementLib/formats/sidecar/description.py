"""What the user says about a recording: TOML files and keyword options, merged."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...core.errors import ArfiError
from ...core.text import caseless
from ..paths import check_present, located, matching_files, naming
from ..text import read_text
from . import keys

VERSION = 1
FOLDER_SIDECAR = "arfi.toml"
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".log")
_OF_ONE_CASE = ("data", "bmode", "bmode_angle_deg", "bmode_angle_offset_deg", "bmode_scale")
_ANGLE_UNITS = {"angle_unit", "counts_per_turn"}
_OF_ONE_FORMAT = ("variable", "axes", "rf")


@dataclass(frozen=True)
class ReadOptions:
    """`--sidecar` and `--set`. Relative paths count from `working_folder`, in any process."""

    sidecar: str | Path | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    working_folder: Path = field(default_factory=Path.cwd)


@dataclass(frozen=True)
class Description:
    """Checked keys, in which file names have become paths.

    `sidecars` are the TOML files that were read, and `home` is where more lines belong. A phantom
    has two more kinds of keys from its case: the `inherited` ones are left out where they do not
    apply, and `defaults` are the angles of a sweep that states none.
    """

    options: dict[str, Any]
    sidecars: tuple[Path, ...]
    home: Path
    inherited: frozenset[str] = frozenset()
    defaults: dict[str, Any] = field(default_factory=dict)

    def missing(self, names: list[str], context: str = "") -> ArfiError:
        return ArfiError(
            f"{context}the file does not state {', '.join(names)}. Put these lines, with your "
            f"own values, in {self.home}, or pass each as --set KEY=VALUE:\n{keys.lines(names)}"
        )

    def refuse(self, reasons: Mapping[str, str]) -> None:
        """Raise if any of these keys, which would have no effect, was given."""
        if given := [key for key in self.options if key in reasons.keys() - self.inherited]:
            causes = "; ".join(f"{key} does not apply, as {reasons[key]}" for key in given)
            raise ArfiError(f"{causes}. Leave out {', '.join(given)}.")

    def with_options(self, options: Mapping[str, Any]) -> "Description":
        return replace(self, options={**self.options, **options})

    def inheriting(self, shared: "Description", same_format: bool) -> "Description":
        """With the keys of another case. Its files are not inherited, and its angles come last."""
        left_out = _OF_ONE_CASE + (() if same_format else _OF_ONE_FORMAT)
        options = {key: value for key, value in shared.options.items() if key not in left_out}
        defaults = {}
        if "angle_deg" in self.options:
            own = self.options.keys() & {"angle_deg", "angle_column"}
            own |= _ANGLE_UNITS if self.options.keys() & _ANGLE_UNITS else set()
            options = {key: value for key, value in options.items() if key not in own}
        elif not isinstance(options.get("angle_deg", ""), str):  # A variable is the phantom's own.
            defaults["angle_deg"] = options.pop("angle_deg")
        sidecars = self.sidecars + shared.sidecars
        return Description(
            self.options | options, sidecars, self.home, frozenset(options), defaults
        )


def describe(path: Path, home: Path, read_options: ReadOptions) -> Description:
    """The case's own TOML file `home`, overridden by the sidecar, overridden by the options."""
    sidecars = [home] if home.is_file() else []
    if read_options.sidecar:
        sidecars.append(read_options.working_folder / read_options.sidecar)
    options: dict[str, Any] = {}
    for file in sidecars:
        if caseless(file.name) != FOLDER_SIDECAR:  # That one may only mark a folder as a sweep.
            check_present(file)
        with naming(file):
            options |= _with_paths(_local(parse_options(read_text(file))), file.parent)
    with naming(path):
        folder = path if path.is_dir() else path.parent
        given = _of_this_version(keys.checked(read_options.options))
        options |= _with_paths(given, read_options.working_folder, folder)
    return Description(options, tuple(sidecars), home)


def parse_options(text: str) -> dict[str, Any]:
    """Options for `read`, from lines of TOML."""
    try:
        options = keys.checked(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise ArfiError(
            f"this is not valid TOML: {error}. Write one `key = value` a line, with "
            'text in "straight quotes", true or false in lower case, decimal points, and / in '
            "paths."
        ) from error
    return _of_this_version(options)


def _of_this_version(options: dict[str, Any]) -> dict[str, Any]:
    if options.pop("version", VERSION) > VERSION:
        raise ArfiError("it was written for a newer release. Update ARFIDisplacement.")
    return options


def _local(options: dict[str, Any]) -> dict[str, Any]:
    """A TOML file can come from anyone, and merely opening a share gives away a Windows login."""
    for value in options.values():
        for name in (str(item).replace("\\", "/") for item in keys.as_list(value)):
            if name.startswith(("//", "/??/")) or "://" in name:
                raise ArfiError(f"{name} is on a network. Name it by a local or relative path.")
    return options


def _with_paths(options: dict[str, Any], *folders: Path) -> dict[str, Any]:
    """Resolve file names against the one of `folders` that has them, or else the last."""

    def resolved(name: str) -> Path:
        path = Path(name.replace("\\", "/")).expanduser()
        paths = [located(folder / path) for folder in folders]
        found = {path.resolve(): path for path in paths if path.exists() or matching_files(path)}
        if len(found) > 1:
            raise ArfiError(f"{name} could be {' or '.join(map(str, found))}. Give its full path.")
        return next(iter(found.values()), paths[-1])

    result = dict(options)
    for key, value in options.items():
        is_table = key in keys.AXIS_KEYS and str(value).casefold().endswith(TABLE_SUFFIXES)
        if key == "data":
            result[key] = [resolved(name) for name in keys.as_list(value)]
        elif key == "bmode" or is_table:
            result[key] = resolved(value)
    return result
