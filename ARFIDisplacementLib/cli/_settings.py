"""An option for each setting, made from its declaration."""

import runpy
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ..core.errors import ArfiError
from ..core.settings import DECLARATIONS, METHOD_SETS, MethodFunction, Settings
from ..estimators import METHODS

Command = Callable[..., None]

_METHODS_HELP = f" Choose from {', '.join(METHODS)}, and FILE.py:FUNCTION for your own." + "".join(
    f" '{name}' is {','.join(methods)}." for name, methods in METHOD_SETS.items()
)


threads_option = click.option(
    "--threads", type=click.IntRange(1), metavar="N", help="Cores to use.  [default: all]"
)


def settings_options(**defaults: Any) -> Callable[[Command], Command]:
    """Give a command an option for each setting. It receives them as one `settings`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_settings(**options: Any) -> None:
            from ..estimators.run import methods_of

            chosen = {name: options.pop(name) for name in DECLARATIONS}
            chosen["method"] = [_method(text.strip()) for text in chosen["method"].split(",")]
            settings = Settings(**chosen)
            methods_of(settings)  # Refuses a wrong name before any file is read.
            command(settings=settings, **options)

        decorated: Command = with_settings
        for name, default in reversed(Settings(**defaults).to_dict().items()):
            decorated = _option(name, default)(decorated)
        return decorated

    return decorate


def _option(name: str, default: Any) -> Callable[[Command], Command]:
    declaration, flag = DECLARATIONS[name], f"--{name.replace('_', '-')}"
    details: dict[str, Any] = {"metavar": declaration.metavar}
    if isinstance(default, bool):
        flag += f"/--no-{flag[2:]}" * default
        details = {"is_flag": True}
    elif declaration.choices:
        details = {"type": click.Choice(declaration.choices, case_sensitive=False)}
    elif declaration.range:
        details = {"type": float, "metavar": "N"}
    text = declaration.help + _METHODS_HELP * (name == "method")
    return click.option(flag, default=default, show_default=True, help=text, **details)


def _method(text: str) -> str | MethodFunction:
    file, _, name = text.rpartition(":")
    if not file:
        return name.lower()
    if not Path(file).is_file():
        raise ArfiError(f"{file}: there is no such file. Give a method as FILE.py:FUNCTION.")
    if not callable(function := runpy.run_path(file).get(name)):
        raise ArfiError(f"{file}: it defines no function {name!r}. Check the name.")
    return function
