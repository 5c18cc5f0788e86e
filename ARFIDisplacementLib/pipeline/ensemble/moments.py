"""What the frames of one plane have in common, from which the case's time basis is fitted.

The covariance is taken between cells that are neighbours in depth. Their noise is independent, so
it adds nothing on average.
"""

from typing import NamedTuple

import numpy as np

from ...core.arrays import EPSILON, Floats
from ...core.causes import Cause
from .aligning import aligned_frames
from .plane import PlaneEnsemble
from .push_profile import Stripes, stripe_pattern_mm2
from .windows import box_mean, lines_across

_AVERAGED_MM, _MIN_LINES_AVERAGED = 2.5, 4
_SAMPLES_FOR_NOISE = 20_000


class Moments(NamedTuple):
    """Matrices are (frame, frame).

    Attributes:
        signal_um2: The covariance of the displacement, about zero.
        noise: That of the echo's amplitude, which a displacement does not change.
        coherence: Of each frame with the references.
        noise_um: The noise of one sample in one frame.
        mean_noise_um: The noise that is left in one frame's mean over the plane.
        cells: How many the plane has to offer.
        stripes: None unless the lines of a push are known, and show its profile.
    """

    signal_um2: Floats
    noise: Floats
    coherence: Floats
    noise_um: float
    mean_noise_um: float
    cells: int
    stripes: Stripes | None


def moments(ensemble: PlaneEnsemble, frames: list[int]) -> Moments | None:
    """None if the plane has no usable echo, or lacks one of the frames."""
    inspection, cells, rest = ensemble.inspection, ensemble.inspection.cells, ensemble.reference
    weights = inspection.fit_weights * (cells.at_centres(ensemble.causes) == Cause.MEASURED)
    if not weights.any():
        return None
    um_per_rad, power = cells.um_per_rad(inspection.references[-1]), cells.cross(rest, rest).real
    some = np.flatnonzero(cells.samples_in(weights > 0) & (rest != 0))
    some = some[:: len(some) // _SAMPLES_FOR_NOISE + 1]
    level = np.sqrt(cells.samples_in(box_mean(power, 5, 3)).take(some) / cells.length)
    direction = rest.take(some).conj() / (np.abs(rest.take(some)) * level + EPSILON)

    moved_um = np.full((len(frames), *weights.shape), np.nan, np.float32)
    amplitudes = np.full((len(frames), len(some)), np.nan, np.float32)
    coherence = np.full(len(frames), np.nan)
    for frame, iq, push_um, left_um, is_usable in aligned_frames(ensemble, frames):
        at, cross = frames.index(frame), cells.cross(rest, iq)
        moved_um[at] = np.where(is_usable, push_um + left_um, np.nan)
        amplitudes[at] = (iq.take(some) * direction).real
        both = np.sqrt(power * cells.cross(iq, iq).real) + EPSILON
        coherence[at] = np.average(np.abs(cross) / both, weights=weights)
    if np.isnan(coherence).any():
        return None
    amplitudes -= amplitudes.mean(axis=0)
    noise = amplitudes.astype(float) @ amplitudes.T / len(some)
    noise_um = float(np.sqrt(np.median(np.diag(noise))) * np.abs(um_per_rad).mean())

    weights = np.minimum(weights, np.median(weights[weights > 0])) * np.isfinite(moved_um).all(0)
    moved_um, per_push = np.nan_to_num(moved_um), ensemble.schedule.lines_per_push
    pattern_mm2 = stripe_pattern_mm2(cells.lines, per_push, cells.sampling)
    lines = lines_across(_AVERAGED_MM, cells.sampling, _MIN_LINES_AVERAGED)
    if per_push and pattern_mm2.any():  # A mean over whole pushes has no stripes.
        lines = per_push * max(round(lines / per_push), 1)
    weight, summed_um = (box_mean(each, lines, 1) for each in (weights, moved_um * weights))
    (above_um, above), (below_um, below) = (
        (summed_um[..., part].reshape(len(frames), -1).astype(float), weight[:, part].ravel())
        for part in (slice(-1), slice(1, None))
    )
    if not (total := float(above @ below)):
        return None
    # From cell to cell and from frame to frame, little differs but four independent noises.
    steps_um = np.diff(above_um * below - below_um * above, axis=0)
    squares_um2 = np.median((steps_um**2).sum(axis=1)) / 4 * min(lines, cells.lines)
    local_um = summed_um / (weight + EPSILON)
    return Moments(
        above_um @ below_um.T / total,
        noise,
        coherence,
        noise_um,
        float(np.sqrt(squares_um2)) / total,
        int(np.count_nonzero(above * below)),
        Stripes.of(moved_um, local_um, weights, pattern_mm2, cells.sampling)
        if pattern_mm2.any()
        else None,
    )
