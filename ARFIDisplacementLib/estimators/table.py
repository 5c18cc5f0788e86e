"""The table of methods."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from ..core.settings import MATCHED_LOUPAS

IMPORTED = "imported"
"""The method of displacement that another program estimated."""


@dataclass(frozen=True)
class Method:
    """What the rest of the library must know about an estimator.

    Attributes
    ----------
    name, title : str
        In settings and files' names, and on screens and pages.
    module : str or None
        The module of this folder whose `prepare(sampling, settings, threads)` gives the
        estimator. It is imported on first use. None for a user's function.
    networks : tuple of str
        The kinds of ONNX model that it runs.
    has_kernel : bool
        Whether `kernel_wavelengths` and `kernel_lines` set its smoothing.
    gives_std : bool
        Whether it also estimates its own standard deviation.
    is_denoised : bool
        Whether the setting `denoise` applies to it.
    max_displacement_um : float
        Past this, at a wavelength of 0.308 mm, its estimates are wrong.
    """

    name: str
    title: str
    module: str | None = None
    networks: tuple[str, ...] = ()
    has_kernel: bool = False
    gives_std: bool = False
    is_denoised: bool = False
    max_displacement_um: float = math.inf


METHODS = {
    method.name: method
    for method in [
        Method(
            "cnn",
            "CNN",
            "cnn",
            ("cnn_ensemble", "cnn_image", "cnn_line"),
            gives_std=True,
            is_denoised=True,
        ),
        Method("loupas", "Loupas", "loupas", has_kernel=True),
        Method("ncc", "NCC", "ncc", has_kernel=True),
        Method("chan2021", "Chan 2021", "chan2021", ("chan2021",), max_displacement_um=10),
        Method(MATCHED_LOUPAS, "Matched Loupas", "loupas", has_kernel=True),
    ]
}


def method_named(name: str) -> Method:
    """A user's function and imported displacement have no line in the table."""
    return METHODS.get(name) or Method(name, "Imported" if name == IMPORTED else name)


def method_title(name: str) -> str:
    return method_named(name).title


def matched_to(names: Iterable[str]) -> str | None:
    """The method whose edge width matched Loupas is given: the first that has no kernel."""
    return next((name for name in names if not method_named(name).has_kernel), None)
