"""The options that say what a data file does not state, for every command that reads one."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ..core.errors import ArfiError
from ..formats import parse_options


def with_read_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Pass `read_options`, the keyword arguments for `formats.read`."""

    @click.option(
        "--sidecar",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="A TOML file with what the data does not state. CASE.toml beside a file, and "
        "arfi.toml in a sweep's folder, are found without this.",
    )
    @click.option(
        "--set",
        "assignments",
        multiple=True,
        metavar="KEY=VALUE",
        help="One line of such a file, as in --set probe_radius_mm=10 --set conjugate=true. "
        "`arfi info --keys` lists them.",
    )
    @wraps(command)
    def wrapper(*args: Any, sidecar: Path | None, assignments: list[str], **kw: Any) -> Any:
        read_options: dict[str, Any] = {"sidecar": str(sidecar.absolute())} if sidecar else {}
        for assignment in assignments:
            read_options |= _parsed(assignment)
        return command(*args, read_options=read_options, **kw)

    return wrapper


def _parsed(assignment: str) -> dict[str, Any]:
    key, equals, value = (part.strip() for part in assignment.partition("="))
    if not equals:
        raise click.BadParameter(f"write {key}=VALUE.", param_hint="--set")
    try:
        return parse_options(f"{key} = {_quoted(value)}")
    except ArfiError as error:
        raise click.BadParameter(f"{assignment}: {error}", param_hint="--set") from error


def _quoted(value: str) -> str:
    """As TOML. A shell takes the quotes off text, and people leave the brackets off lists."""
    if value.casefold() in ("true", "false"):
        return value.casefold()
    if value.startswith(("{", '"', "'", '["', "['")):
        return value
    if value.startswith("[") or re.fullmatch(r"[-+.\w]+(, ?[-+.\w]+)+", value):
        items = value.strip("[]").split(",")
        return f"[{', '.join(_quoted(item.strip()) for item in items if item.strip())}]"
    for number in (int, float):
        with suppress(ValueError):
            return repr(number(value.replace("−", "-")))
    return json.dumps(value, ensure_ascii=False)
