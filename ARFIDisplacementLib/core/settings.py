"""Every choice that shapes a result. The panel, the console and the shell share it."""

import json
import math
import os
from dataclasses import asdict, dataclass, fields, replace
from numbers import Real
from pathlib import PurePath
from typing import Any

from .errors import ArfiError

METHOD_CHOICES = ("cnn", "loupas", "chan2021", "both")
TRACKING_CHOICES = ("anchored", "progressive")
MOTION_ORDERS = (1, 2)
DEFAULT_TIME_MS = 0.5
MAX_SPACING_MM = 5
NORMALIZE_BY_CASE = "self"


@dataclass(frozen=True)
class Settings:
    """How to process an acquisition.

    Attributes:
        method: The estimator; "both" is the CNN and Loupas together.
        time_ms: The time to show. The nearest usable frame is taken; None asks for 0.5 ms.
        all_times: Keep every tracked frame, and add peak displacement and time to peak.
        spacing_mm: The voxel size of the volumes.
        kernel_wavelengths, kernel_lines: Loupas' kernel.
        model: An ONNX file to run in place of the shipped CNN.
        tracking: Compare each frame with the references, or with the frame before it.
        motion_filter: Remove background motion, if the ensemble runs past `recovery_ms`.
        motion_order: 1 fits that motion with a line, 2 with a parabola.
        recovery_ms: The fit uses the references and the frames from this time on.
            None takes the latest frames that the ensemble has.
        denoise: Let the CNN draw on neighbouring times and planes, as far as they differ
            by noise alone.
        mask: Leave shadowed and echo-free regions without an estimate.
        normalize: Add a volume divided by the mean depth profile of "self" (the case),
            or of the uniform phantom acquisition at this path.
        sign_check: Stop if the push seems to move tissue towards the probe.
    """

    method: str = "cnn"
    time_ms: float | None = None
    all_times: bool = False
    spacing_mm: float = 0.2
    kernel_wavelengths: float = 1.5
    kernel_lines: int = 1
    model: str | None = None
    tracking: str = "anchored"
    motion_filter: bool = True
    motion_order: int = 1
    recovery_ms: float | None = None
    denoise: bool = True
    mask: bool = True
    normalize: str | None = None
    sign_check: bool = True

    def __post_init__(self) -> None:
        for name, choices in [
            ("method", METHOD_CHOICES),
            ("tracking", TRACKING_CHOICES),
            ("motion_order", MOTION_ORDERS),
            ("all_times", (True, False)),
            ("motion_filter", (True, False)),
            ("denoise", (True, False)),
            ("mask", (True, False)),
            ("sign_check", (True, False)),
        ]:
            if getattr(self, name) not in choices:
                self._refuse(name, f"one of {', '.join(map(str, choices))}")
            self._store(name, choices[choices.index(getattr(self, name))])
        for name in ("spacing_mm", "kernel_wavelengths", "kernel_lines"):
            self._store_number(name, positive=True)
        if self.spacing_mm > MAX_SPACING_MM:
            self._refuse("spacing_mm", f"in millimetres, and at most {MAX_SPACING_MM}")
        if self.kernel_lines % 1:
            self._refuse("kernel_lines", "a whole number")
        self._store("kernel_lines", int(self.kernel_lines))
        if self.time_ms is not None:
            self._store_number("time_ms", positive=False)
        if self.recovery_ms is not None:
            self._store_number("recovery_ms", positive=True)
        for name in ("model", "normalize"):
            if getattr(self, name) is not None:
                self._store_path(name)
        if self.model is not None and "cnn" not in self.methods:
            self._refuse("method", "cnn or both when a model file is given")

    @property
    def methods(self) -> tuple[str, ...]:
        """The estimators to run."""
        return ("cnn", "loupas") if self.method == "both" else (self.method,)

    @property
    def is_denoised(self) -> bool:
        """Summed steps have no trustworthy deviation to weigh neighbours by."""
        return self.denoise and "cnn" in self.methods and self.tracking == "anchored"

    def changed(self, **values: Any) -> "Settings":
        """A copy with some settings changed."""
        if unknown := sorted(values.keys() - {field.name for field in fields(self)}):
            raise ArfiError(
                f"Unknown settings: {', '.join(unknown)}. Check their spelling, or update "
                "ARFIDisplacement if a newer release wrote them."
            )
        return replace(self, **values)

    def without_folders(self) -> "Settings":
        """With file names in place of local paths, for files that are passed on."""
        model, normalize = (path and PurePath(path).name for path in (self.model, self.normalize))
        return replace(self, model=model, normalize=normalize)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Settings":
        return cls().changed(**json.loads(text))

    def _store_number(self, name: str, *, positive: bool) -> None:
        value = getattr(self, name)
        if not isinstance(value, Real) or not math.isfinite(value) or (positive and value <= 0):
            self._refuse(name, "a positive number" if positive else "a finite number")
        self._store(name, float(value))

    def _store_path(self, name: str) -> None:
        value = getattr(self, name)
        if not value or not isinstance(value, str | os.PathLike):
            self._refuse(name, "a path" + f' or "{NORMALIZE_BY_CASE}"' * (name == "normalize"))
        self._store(name, os.fspath(value))

    def _store(self, name: str, plain_value: object) -> None:
        """NumPy scalars and paths become the plain values that JSON can hold."""
        object.__setattr__(self, name, plain_value)

    def _refuse(self, name: str, expected: str) -> None:
        raise ArfiError(f"The setting {name} must be {expected}, not {getattr(self, name)!r}.")
