"""What was recorded: I/Q, its axes and its geometry, read a plane at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from .arrays import Complexes, Floats, Mask
from .fan import Fan
from .sampling import Sampling


@dataclass(frozen=True, eq=False)
class BMode:
    """A B-mode sweep. `read_envelope(plane)` gives linear amplitude, (line, sample)."""

    fan: Fan
    read_envelope: Callable[[int], Floats]


@dataclass(frozen=True, eq=False)
class OffAxisBeams:
    """The beams of each push that are not in the image. They see its shear wave.

    Beam `b` of push `p` lies at `push_lateral_mm[p] + offset_mm[p, b]`. `read(plane, frames)`
    gives (frame, push, beam, sample): I/Q or displacement, as the sweep's image has.
    """

    push_lateral_mm: Floats
    offset_mm: Floats
    read: Callable[[int, Sequence[int]], NDArray[Any]]


class Origin(Protocol):
    """The files and the read options that a sweep came from."""

    @property
    def files(self) -> list[Path]: ...

    @property
    def fingerprint(self) -> str: ...

    def read_phantom(self, path: Path) -> "Sweep": ...


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Opened:
    """A sweep that may hold files open. `close()`, or the end of a `with` block, closes them."""

    origin: Origin | None = None
    close: Callable[[], None] = lambda: None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


@dataclass(frozen=True, eq=False, repr=False)
class Acquisition(_Opened):
    """One ARFI sweep.

    `read_iq(plane, frames)` gives baseband complex64 of shape (frame, line, sample) for
    ascending frame indices, and may be called from several threads. Samples that are not known
    are NaN. Frames at negative times are references, of which there may be none.
    `push_lateral_mm` has a value for each `lines_per_push` lines. `notes` records how the file
    was read.
    """

    fan: Fan
    time_ms: Floats
    usable: Mask
    demodulation_frequency_hz: float | Floats
    sound_speed_m_s: float
    read_iq: Callable[[int, Sequence[int]], Complexes]
    bmode: BMode | None = None
    lines_per_push: int | None = None
    source: Path | None = None
    notes: Mapping[str, str] = field(default_factory=dict)
    push_lateral_mm: Floats | None = None
    off_axis: OffAxisBeams | None = None

    def __repr__(self) -> str:
        return _short_repr(self, f"I/Q at {self.sampling.carrier_hz / 1e6:.3g} MHz")

    @property
    def sampling(self) -> Sampling:
        depth_mm, lateral_mm = self.fan.depth_mm, self.fan.lateral_mm
        sample_spacing_mm = float(depth_mm[-1] - depth_mm[0]) / (len(depth_mm) - 1)
        line_steps_mm = np.abs(np.diff(lateral_mm))
        return Sampling(
            sampling_frequency_hz=1e3 * self.sound_speed_m_s / (2 * sample_spacing_mm),
            demodulation_frequency_hz=self.demodulation_frequency_hz,
            sound_speed_m_s=self.sound_speed_m_s,
            line_spacing_mm=float(np.median(line_steps_mm)) if len(line_steps_mm) else None,
        )


class ReadMaps(Protocol):
    """One plane as float32 (time, line, sample), at ascending time indices or else at all."""

    def __call__(self, plane: int, times: Sequence[int] | None = None, /) -> Floats: ...


@dataclass(frozen=True, eq=False, repr=False)
class Precomputed(_Opened):
    """A sweep whose displacement another program estimated, or a B-mode sweep alone.

    `read_displacement` gives µm, positive away from the probe, and `read_correlation` 0 to 1.
    For B-mode alone both are None, `time_ms` is empty and `fan` is the B-mode's.
    """

    fan: Fan
    time_ms: Floats
    read_displacement: ReadMaps | None
    read_correlation: ReadMaps | None = None
    bmode: BMode | None = None
    source: Path | None = None
    notes: Mapping[str, str] = field(default_factory=dict)
    lines_per_push: int | None = None
    push_lateral_mm: Floats | None = None
    off_axis: OffAxisBeams | None = None

    def __repr__(self) -> str:
        return _short_repr(self, "displacement" if self.read_displacement else "B-mode")


Sweep = Acquisition | Precomputed


def _short_repr(sweep: Sweep, content: str) -> str:
    planes, lines, samples = sweep.fan.shape
    name = f" {sweep.source.name}" if sweep.source else ""
    return (
        f"<{type(sweep).__name__}{name}: {content}, {planes} plane(s), "
        f"{len(sweep.time_ms)} frames, {lines} lines, {samples} samples>"
    )
