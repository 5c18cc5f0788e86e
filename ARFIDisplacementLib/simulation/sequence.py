"""How a simulated case is acquired."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from ..core.arrays import Floats
from ..core.errors import ArfiError
from .beam import Beam, Scan
from .push import Push
from .troubles import Troubles

Mechanics = Literal["waves", "solver", "prescribed"]

REFERENCE_TIMES_MS = (-0.85, -0.725)
PUSH_TIMES_MS = (-0.6, -0.4, -0.2)
OFF_AXIS_MM = (-4.8, -4.0, -3.2, -2.4, -1.6, -0.8, 0.8, 1.6, 2.4, 3.2, 4.0, 4.8)
FULL_SIZE = {
    "planes": 125,
    "sweep_deg": 124.0,
    "lines": 328,
    "track_times_ms": tuple(0.125 * frame for frame in range(45)),
    "push_frames": True,
    "reverberation_frames": 2,
}
"""The scanner's own size: 125 planes of 50 frames."""
SHEAR_WAVES = {
    "keep_off_axis": True,
    "track_times_ms": (*(0.125 * frame for frame in range(1, 29)), 4.5, 5.0, 5.5),
}
"""The beams beside each push, tracked at 8 kHz until the waves have passed."""


@dataclass(frozen=True)
class Sequence:
    """The defaults give a case that simulates in seconds."""

    planes: int = 61
    sweep_deg: float = 108.0
    lines: int = 240
    samples: int = 240
    reference_times_ms: tuple[float, ...] = REFERENCE_TIMES_MS
    track_times_ms: tuple[float, ...] = (0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 1.25, 2.5, 5, 5.5)
    push_frames: bool = False
    reverberation_frames: int = 0
    flag_unusable: bool = True
    snr_db: float = 22.0
    drift_um_per_ms: float = 0.0  # RMS; each push has its own velocity
    recovery_ms: float | None = None  # the time constant of a prescribed field, which it selects
    push: Push = Push()  # noqa: RUF009 (frozen)
    beam: Beam = Beam(downshift_hz_per_mm=8e3)  # noqa: RUF009 (frozen)
    bmode: bool = True
    seed: int = 0
    mechanics: Mechanics | None = None  # "waves", unless `recovery_ms` is given
    troubles: Troubles = Troubles()  # noqa: RUF009 (frozen)
    centre_deg: float = 0.0  # the middle of the sweep
    off_axis_mm: tuple[float, ...] = OFF_AXIS_MM
    keep_off_axis: bool = False  # in the acquisition, and so in its file

    def __post_init__(self) -> None:
        if self.mechanics not in (None, *get_args(Mechanics)):
            names = ", ".join(get_args(Mechanics))
            raise ArfiError(f'There are no mechanics "{self.mechanics}". Choose from {names}.')
        if self.recovery_ms is not None and self.mechanics not in (None, "prescribed"):
            raise ArfiError(
                "With waves, the tissue decides how fast it recovers. "
                'Leave out recovery_ms, or choose mechanics="prescribed".'
            )

    @property
    def chosen_mechanics(self) -> Mechanics:
        return self.mechanics or ("waves" if self.recovery_ms is None else "prescribed")

    @property
    def scan(self) -> Scan:
        return Scan(self.lines, self.samples)

    @property
    def bmode_scan(self) -> Scan:
        """B-mode has a higher carrier, and its own lines and depths."""
        return Scan(max(1, self.lines * 4 // 5), self.samples * 7 // 5, 0.2, 7e6, 7e6)

    @property
    def time_ms(self) -> Floats:
        pushes_ms = PUSH_TIMES_MS if self.push_frames else ()
        return np.array([*self.reference_times_ms, *pushes_ms, *self.track_times_ms], float)

    @property
    def interference(self) -> Floats:
        """The amplitude of what the push leaves in each frame, relative to the echo's."""
        pushes = [8.0] * len(PUSH_TIMES_MS) if self.push_frames else []
        tracks = np.zeros(len(self.track_times_ms))
        tracks[: self.reverberation_frames] = 3 * 0.5 ** np.arange(self.reverberation_frames)
        return np.array([*np.zeros(len(self.reference_times_ms)), *pushes, *tracks])

    def angles_deg(self, rng: np.random.Generator) -> Floats:
        """Ascending, and uneven as an encoder's are."""
        if self.planes == 1:
            return np.full(1, self.centre_deg, float)
        even_deg, step_deg = np.linspace(-0.5, 0.5, self.planes, retstep=True)
        uneven_deg = even_deg + step_deg * rng.uniform(-0.2, 0.2, self.planes)
        return self.centre_deg + self.sweep_deg * uneven_deg
