"""The profile of the push across its own lines, which draws stripes and makes beams read low.

Early on, the lines near a push's axis move more than its outer lines. A little later the shear
wave has left, and they move less. That is a few percent, far below the noise of any one place, so
it is fitted once for the case. It is taken out before an estimator runs, and put back afterwards.

A beam also covers tissue beside its line, where the same profile holds. So it reads low while the
profile is peaked (McAleavey et al., IEEE Trans. UFFC 50(6), 2003), and that is corrected.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.arrays import EPSILON, Floats
from ...core.sampling import Sampling

_MIN_LINES_PER_PUSH = 3  # Two lines are equally far from the axis.
# The RMS distance of a beam's echo from its line, as for F/2 in the plane and F/3 across it. That
# of a real probe is not known. On simulated probes, this share of the correction is its error.
_BEAM_WAVELENGTHS, _UNCERTAIN_SHARE = 0.8, 0.15
_CHANCE_SIGMAS = 2.5
_USUAL_CORRECTION = 0.03  # Of the first component. Where noise is larger, little is corrected.


def stripe_pattern_mm2(lines: int, lines_per_push: int | None, sampling: Sampling) -> Floats:
    """As (line, 1): the squared distance from the push, less its mean. Zero if that is unknown."""
    per_push = lines_per_push or lines
    if not (_MIN_LINES_PER_PUSH <= per_push <= lines / 2 and sampling.line_spacing_mm):
        return np.zeros((lines, 1), np.float32)
    squares_mm2 = ((np.arange(per_push) - (per_push - 1) / 2) * sampling.line_spacing_mm) ** 2
    return np.resize(squares_mm2 - squares_mm2.mean(), (lines, 1)).astype(np.float32)


class Stripes(NamedTuple):
    """One plane's sums for a least-squares fit. The matrices are (frame, frame)."""

    seen: Floats
    expected: Floats
    noise: Floats
    weight: float
    pattern_mm2: Floats
    beam_mm2: float

    @classmethod
    def of(
        cls,
        moved_um: Floats,
        local_um: Floats,
        weights: Floats,
        pattern_mm2: Floats,
        sampling: Sampling,
    ) -> "Stripes":
        """From the cells, as (frame, line, cell), and their means over whole pushes."""
        seen = (moved_um - local_um) * (weights * pattern_mm2)
        by_line = seen.sum(axis=-1)  # The error of the motion filter is the same along a line.
        flat_um, shares = local_um.reshape(len(seen), -1), (weights * pattern_mm2**2).ravel()
        return cls(
            seen=seen.reshape(flat_um.shape) @ flat_um.T,
            expected=flat_um * shares @ flat_um.T,
            noise=by_line @ by_line.T,
            weight=float(shares.sum()),
            pattern_mm2=pattern_mm2,
            beam_mm2=(_BEAM_WAVELENGTHS * sampling.wavelength_mm) ** 2,
        )


@dataclass(frozen=True, eq=False)
class PushProfile:
    """At x mm from the axis, component k has changed by its curvature times x² times the first."""

    curvatures_per_mm2: Floats
    pattern_mm2: Floats
    beam_mm2: float

    @classmethod
    def fit(cls, planes: Sequence[Stripes], weights: Floats) -> "PushProfile":
        """`weights` is (component, frame), over the frames of the `planes`."""
        seen, expected, noise, weight = map(sum, zip(*(each[:4] for each in planes), strict=True))
        first, pattern_mm2, beam_mm2 = weights[0], planes[0].pattern_mm2, planes[0].beam_mm2
        power = first @ expected @ first + EPSILON
        found = weights @ seen @ first / power
        variance = np.diag(weights @ noise @ weights.T) / (weight * power + EPSILON)
        signal = np.clip(
            found**2 - _CHANCE_SIGMAS**2 * variance, 0, (_USUAL_CORRECTION / beam_mm2) ** 2
        )
        found *= signal / (signal + variance + EPSILON)
        return cls(found.astype(np.float32), pattern_mm2, beam_mm2)

    def stripes_um(self, first_um: Floats) -> Floats:
        """As (component, line, depth), given the first component."""
        return self.curvatures_per_mm2[:, None, None] * (self.pattern_mm2 * first_um)

    def restored_um(self, components_um: Floats) -> Floats:
        """On each line's axis, from components that had no stripes."""
        profile_mm2 = self.pattern_mm2 - np.float32(self.beam_mm2)
        return components_um + self.curvatures_per_mm2[:, None, None] * (
            profile_mm2 * components_um[0]
        )

    def uncertain_share(self, curve: Floats) -> float:
        """The likely error over the first component, at one time's value of each curve."""
        return _UNCERTAIN_SHARE * self.beam_mm2 * abs(float(curve @ self.curvatures_per_mm2))
