"""The library's Python packages, installed at first use if the user agrees."""

import re
from importlib import invalidate_caches
from importlib.metadata import distributions
from pathlib import Path
from subprocess import CalledProcessError
from tempfile import TemporaryDirectory
from typing import Any

import slicer
from slicer.i18n import tr as _

import ARFIDisplacementLib
from ARFIDisplacementLib.core.errors import ArfiError

_REQUIREMENTS = Path(ARFIDisplacementLib.__file__).with_name("requirements.txt")
_BUNDLED = ("numpy", "scipy", "SimpleITK", "vtk")


class DeclinedError(ArfiError):
    """The user has just said no, and needs no message about it."""


def installed() -> bool:
    from slicer import packaging

    return bool(packaging.pip_check(_requirements()))


def ensure() -> None:
    """Slicer's own packages are pinned, so pip fails rather than changes them."""
    from slicer import packaging

    if installed():
        return
    _dismissProgress()
    pins = [f"{name}=={found.version}" for name in _BUNDLED for found in distributions(name=name)]
    with TemporaryDirectory() as folder:
        constraints = Path(folder, "constraints.txt")
        constraints.write_text("\n".join(pins))
        try:
            packaging.pip_ensure(
                _requirements(),
                constraints=constraints,
                requester="ARFI Displacement",
            )
        except (RuntimeError, CalledProcessError) as error:
            kind = DeclinedError if str(error).startswith("User declined") else ArfiError
            raise kind(f"{_missing()}\n\n{error}") from error
    invalidate_caches()
    if not installed():
        raise ArfiError(_missing())


def _requirements() -> list[Any]:
    from slicer import packaging

    provided = {"onnxruntime"} if _hasOtherOnnxRuntime() else set()
    wanted = packaging.load_requirements(_REQUIREMENTS)
    return [requirement for requirement in wanted if requirement.name not in provided]


def _hasOtherOnnxRuntime() -> bool:
    """Builds such as onnxruntime-gpu use the same folder, so ours would overwrite them.

    Add-ons such as onnxruntime-extensions have a folder of their own.
    """
    return any(
        not each.files or any(file.parts[0] == "onnxruntime" for file in each.files)
        for each in distributions()
        if re.match(r"onnxruntime[-_.]", each.metadata["Name"] or "", re.IGNORECASE)
    )


def _dismissProgress() -> None:
    """Slicer's "Loading" box opens after a second, on top of the question whether to install."""
    for window in slicer.app.topLevelWidgets():
        if window.inherits("QProgressDialog"):
            window.reset()


def _missing() -> str:
    return _("ARFI Displacement cannot work until its Python packages are installed.")
