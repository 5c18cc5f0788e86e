"""Every choice that shapes a result. The panel, the console and the shell share it.

A setting is declared once, here. Its checks and its command-line option come from that.
"""

import math
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from .errors import ArfiError

if TYPE_CHECKING:  # `arfi --help` needs the settings, and no NumPy.
    from .arrays import Complexes, Floats
    from .sampling import Sampling

DEFAULT_TIME_MS = 0.5
NORMALIZE_BY_CASE = "self"
MATCHED_LOUPAS = "loupas_matched"
METHOD_SETS = {"both": ("cnn", "loupas", MATCHED_LOUPAS)}

MethodFunction = Callable[["Complexes", "Complexes", "Sampling"], "Floats"]
"""A user's estimator. It takes reference and tracked I/Q as (line, sample), and gives µm."""


@dataclass(frozen=True)
class Declaration:
    """What a setting means, and what it may be: one of `choices`, a number in `range`, or text."""

    help: str
    choices: tuple[Any, ...] = ()
    range: tuple[float, float] | None = None
    metavar: str | None = None
    is_for_estimation: bool = True
    """False if it also applies to displacement that is read from a file."""

    def checked(self, name: str, value: Any) -> Any:
        """The value as a plain one that JSON can hold."""
        if self.choices:
            if value in self.choices:
                return self.choices[self.choices.index(value)]
            expected = f"one of {', '.join(map(str, self.choices))}"
        elif self.range:
            low, high = self.range
            if isinstance(value, Real) and math.isfinite(value) and low <= float(value) <= high:
                return value if type(value) is int else float(value)
            expected = f"a number from {low:g} to {high:g}"
        elif value and isinstance(value, str | os.PathLike):
            return os.fspath(value)
        else:
            expected = f"given as {self.metavar}"
        raise ArfiError(f"The setting {name} must be {expected}, not {value!r}.")


def _setting(default: Any, help: str, **details: Any) -> Any:
    if isinstance(default, bool):
        details["choices"] = (True, False)
    return field(default=default, metadata={"declaration": Declaration(help, **details)})


@dataclass(frozen=True, repr=False)
class Settings:
    """How to process an acquisition. `arfi process --help` explains each field.

    Examples
    --------
    >>> Settings(method=["cnn", "ncc"], spacing_mm=0.5)
    Settings(method='cnn,ncc', spacing_mm=0.5)
    >>> Settings(method="both").methods
    ('cnn', 'loupas', 'loupas_matched')
    """

    method: str | MethodFunction | Iterable[str | MethodFunction] = _setting(
        "cnn", "The estimators to run and compare, separated by commas.", metavar="LIST"
    )
    time_ms: float | None = _setting(
        None,
        f"Time after the push; the nearest usable frame is taken.  [default: {DEFAULT_TIME_MS}]",
        range=(-1e5, 1e5),
        is_for_estimation=False,
    )
    all_times: bool = _setting(
        False,
        "Keep every time in result.h5, and add peak displacement and time to peak.",
        is_for_estimation=False,
    )
    spacing_mm: float = _setting(0.2, "Voxel size.", range=(0.001, 5), is_for_estimation=False)
    kernel_wavelengths: float = _setting(
        1.5, "Depth of the kernel of Loupas, NCC and the correlation volume.", range=(0.1, 100)
    )
    kernel_lines: float = _setting(1, "Width of that kernel.", range=(1, 101))
    model: str | None = _setting(
        None, "A retrained ONNX network, to run in place of the shipped one.", metavar="FILE"
    )
    tracking: str = _setting(
        "anchored",
        "Compare each frame with the references, or with the frame before it.",
        choices=("anchored", "progressive"),
    )
    motion_filter: bool = _setting(True, "Remove background motion.")
    motion_order: int = _setting(
        1, "Fit background motion with a line (1) or a parabola (2).", choices=(1, 2)
    )
    recovery_ms: float | None = _setting(
        None,
        "Fit background motion to the frames from this time on.  "
        "[default: as late as the ensemble allows]",
        range=(0.001, 1e5),
    )
    denoise: bool = _setting(True, "Let the CNN use all frames and the neighbouring planes.")
    mask: bool = _setting(True, "Give no estimate where the echoes cannot be tracked.")
    normalize: str | None = _setting(
        None,
        "Add a unitless volume, divided by the mean depth profile of the case itself or of a "
        "uniform phantom's acquisition.",
        metavar=f"{NORMALIZE_BY_CASE}|PHANTOM",
        is_for_estimation=False,
    )
    sign_check: bool = _setting(
        True, "Stop if the push seems to move tissue towards the probe: the I/Q is conjugated."
    )
    shear_wave: bool = _setting(
        False,
        "Add shear-wave speed in m/s, its quality and Young's modulus, from the beams beside "
        "each push.",
        is_for_estimation=False,
    )

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            if each.name == "method":
                value = _checked_methods(value)
            elif value is not None or each.default is not None:
                value = DECLARATIONS[each.name].checked(each.name, value)
            object.__setattr__(self, each.name, value)

    def __repr__(self) -> str:
        defaults = Settings().to_dict()
        changed = (f"{k}={v!r}" for k, v in self.to_dict().items() if v != defaults[k])
        return f"Settings({', '.join(changed)})"

    @property
    def methods(self) -> tuple[str, ...]:
        """The names of the estimators, in the order given. Matched Loupas comes last."""
        given = map(_name_of, _listed(self.method))
        names = dict.fromkeys(each for name in given for each in METHOD_SETS.get(name, [name]))
        return tuple(sorted(names, key=lambda name: name == MATCHED_LOUPAS))

    @property
    def functions(self) -> dict[str, MethodFunction]:
        """The user's own estimators, by name. Stored settings keep only the names."""
        return {_name_of(each): each for each in _listed(self.method) if callable(each)}

    def changed(self, **values: Any) -> "Settings":
        """A copy with some settings changed."""
        if unknown := sorted(values.keys() - DECLARATIONS.keys()):
            raise ArfiError(
                f"Unknown settings: {', '.join(unknown)}. Check their spelling, or update "
                "ARFIDisplacement if a newer release wrote them."
            )
        return replace(self, **values)

    def to_dict(self, *, include_paths: bool = True) -> dict[str, Any]:
        """Plain values, for JSON. Without `include_paths`, files keep only their names."""
        values = {name: getattr(self, name) for name in DECLARATIONS}
        values["method"] = ",".join(map(_name_of, _listed(self.method)))
        if not include_paths:
            values |= {key: PurePath(values[key]).name for key in _PATHS if values[key]}
        return values


DECLARATIONS: dict[str, Declaration] = {f.name: f.metadata["declaration"] for f in fields(Settings)}
_PATHS = ("model", "normalize")


def _listed(method: Any) -> list[Any]:
    """Names and functions, from one, from several, or from names with commas between them."""
    if isinstance(method, str):
        return [name.strip() for name in method.split(",")]
    return [part for each in method for part in _listed(each)] if _is_list(method) else [method]


def _is_list(method: Any) -> bool:
    return isinstance(method, Iterable) and not callable(method)


def _name_of(method: Any) -> str:
    return method if isinstance(method, str) else getattr(method, "__name__", "")


def _checked_methods(method: Any) -> Any:
    """Text, unless there are functions. A method's name becomes part of its files' names."""
    listed = list(dict.fromkeys(_listed(method)))
    names = [_name_of(each) for each in listed]
    if not names or not all(name.isidentifier() for name in names):
        raise ArfiError(
            "The setting method must be a list of methods' names, or of functions that were "
            f"defined with `def`, not {method!r}."
        )
    if len({name.casefold() for name in names}) < len(names):
        raise ArfiError(f"Two methods have the same name in {', '.join(names)}. Rename one.")
    return tuple(listed) if any(map(callable, listed)) else ",".join(names)
