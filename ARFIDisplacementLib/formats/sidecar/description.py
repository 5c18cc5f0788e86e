"""What the user says about a recording: TOML files and keyword options, merged."""

import codecs
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import ArfiError
from ..paths import check_present, located, matching_files, naming
from . import keys

VERSION = 1
MAX_TEXT_BYTES = 2**23
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".log")
_TABLE_KEYS = ("angle_deg", "bmode_angle_deg", "lateral_mm", "depth_mm", "time_ms")


@dataclass(frozen=True)
class Description:
    """Checked settings, in which file names have become paths.

    `sidecars` are the TOML files that were read, and `home` is where more lines belong.
    """

    settings: dict[str, Any]
    sidecars: tuple[Path, ...]
    home: Path

    def missing(self, names: list[str], context: str = "") -> ArfiError:
        return ArfiError(
            f"{context}the file does not state {', '.join(names)}. Put these lines, with your "
            f"own values, in {self.home}, or pass each as --set KEY=VALUE:\n{keys.lines(names)}"
        )

    def on_axis_beams(self, beams: int) -> list[int]:
        """The indices of those to keep, among the `beams` that track one push."""
        numbers = keys.as_list(self.settings.get("on_axis_beams", 1))
        if not numbers or max(numbers) > beams or len(set(numbers)) < len(numbers):
            raise ArfiError(f"on_axis_beams must name different beams from 1 to {beams} (nBeams).")
        return [number - 1 for number in numbers]


def describe(
    path: Path, home: Path, sidecar: str | Path | None, options: dict[str, Any]
) -> Description:
    """The case's own TOML file `home`, overridden by `sidecar`, overridden by `options`."""
    sidecars = [home] if home.is_file() else []
    if sidecar:
        sidecars.append(Path(sidecar))
    settings: dict[str, Any] = {}
    for file in sidecars:
        check_present(file)
        with naming(file):
            settings |= _with_paths(_local(parse_options(read_text(file))), file.parent)
    with naming(path):
        folder = path if path.is_dir() else path.parent
        settings |= _with_paths(keys.checked(options), Path.cwd(), folder)
    return Description(settings, tuple(sidecars), home)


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
    if options.pop("version", VERSION) > VERSION:
        raise ArfiError("it was written for a newer release. Update ARFIDisplacement.")
    return options


def read_text(path: Path) -> str:
    """UTF-8, or the UTF-16 that PowerShell and Excel's "Unicode Text" write."""
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise ArfiError(f"it is past the limit of {MAX_TEXT_BYTES >> 20} MB for a text file.")
    data = path.read_bytes()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    return data.decode("utf-8-sig", "replace")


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
        is_table = key in _TABLE_KEYS and str(value).casefold().endswith(TABLE_SUFFIXES)
        if key == "data":
            result[key] = [resolved(name) for name in keys.as_list(value)]
        elif key == "bmode" or is_table:
            result[key] = resolved(value)
    return result
