"""The shear waves that a result keeps, and the one that passes a place."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FITTED_REACH_MM = 2.0  # Further from the place, the tissue may have another speed.
_BEST_DISTANCE_MM = 3.5  # Nearer to the push, a fast wave passes before the first frame.


@dataclass(frozen=True, eq=False, repr=False)
class Wave:
    """One push's wave, on one side of it and at one depth.

    Attributes
    ----------
    push_lateral_mm, depth_mm : float
    lateral_mm : ndarray, shape (track,)
    time_ms : ndarray, shape (time,)
    velocity_um_per_ms : ndarray, shape (track, time)
        Particle velocity, positive away from the probe. It is a mean over a few mm around.
    speed_m_s : float
        The map's value at the place, which comes from all the waves that cross it. It may be NaN.
    arrival_ms : ndarray, shape (track,)
        The straight line of that speed, laid on the wave where it passes the place.
    """

    push_lateral_mm: float
    depth_mm: float
    lateral_mm: Floats
    time_ms: Floats
    velocity_um_per_ms: Floats
    speed_m_s: float
    arrival_ms: Floats

    def __repr__(self) -> str:
        return f"<Wave: {self.title}>"

    @property
    def title(self) -> str:
        is_known = np.isfinite(self.speed_m_s)
        return f"{self.speed_m_s:.2f} m/s" if is_known else "no speed here"

    def draw(self, axes: "Axes") -> None:
        """The particle velocity in space and time, with the fitted line."""
        top = float(np.abs(self.velocity_um_per_ms).max())
        mesh = axes.pcolormesh(
            self.time_ms,
            self.lateral_mm,
            self.velocity_um_per_ms,
            cmap="RdBu_r",
            vmin=-top,
            vmax=top,
        )
        limits_ms = axes.get_xlim()
        axes.plot(self.arrival_ms, self.lateral_mm, "k", label=self.title)
        axes.set(xlabel="Time after the push (ms)", ylabel="Lateral position (mm)", xlim=limits_ms)
        axes.legend()
        axes.figure.colorbar(mesh, label="Particle velocity (µm/ms)")


@dataclass(frozen=True, eq=False)
class ShearWaves:
    """Particle velocity as float16 (plane, push, track, depth, time), for some pushes and depths.

    Track `t` of push `p` lies at `push_lateral_mm[p] + offset_mm[p, t]`.
    """

    push_lateral_mm: Floats
    offset_mm: Floats
    depth_mm: Floats
    time_ms: Floats
    velocity_um_per_ms: Floats

    def passing(self, plane: int, lateral_mm: float, depth_mm: float, speed_m_s: float) -> Wave:
        """The wave whose tracks best cover this place."""
        from_place_mm = np.abs(self.push_lateral_mm[:, None] + self.offset_mm - lateral_mm)
        cost = from_place_mm + 0.5 * np.abs(np.abs(self.offset_mm) - _BEST_DISTANCE_MM)
        push, track = np.unravel_index(cost.argmin(), cost.shape)
        side = np.sign(self.offset_mm[push]) == np.sign(self.offset_mm[push, track])
        depth = np.abs(self.depth_mm - depth_mm).argmin()
        velocity = self.velocity_um_per_ms[plane, push, side, depth].astype(np.float32)

        arrival_ms, from_place_mm = (
            np.abs(self.offset_mm[push, side]) / speed_m_s,
            from_place_mm[push, side],
        )
        if np.isfinite(speed_m_s):  # A Radon sum along lines of this speed.
            near = np.flatnonzero(from_place_mm <= from_place_mm.min() + _FITTED_REACH_MM)
            starts_ms = np.arange(self.time_ms[0], self.time_ms[-1], 0.01) - arrival_ms[near].mean()
            sums = sum(
                np.interp(starts_ms + arrival_ms[n], self.time_ms, velocity[n]) for n in near
            )
            arrival_ms += starts_ms[np.argmax(sums)]
        push_mm = float(self.push_lateral_mm[push])
        lateral = push_mm + self.offset_mm[push, side]
        return Wave(
            push_mm,
            float(self.depth_mm[depth]),
            lateral,
            self.time_ms,
            velocity,
            speed_m_s,
            arrival_ms,
        )
