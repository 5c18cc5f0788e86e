"""Dark regions that pass the tests on two frames, and still cannot be measured.

Still clutter can hold their estimate back. The test is that of `clutter`: a still share of the
echo reshapes the speckle, and the ratio of that energy to the square of the displacement is the
relative error. The first component shows it where two frames cannot, and the last show the noise.

Or their echo is so weak that the network would guess, from their darkness and their surroundings.
"""

import numpy as np

from ...core.arrays import EPSILON, Mask
from ...core.causes import Cause
from ...core.sampling import Sampling
from ...estimators.components import Components
from ...estimators.features import window_sum
from .windows import dilate, lines_across, odd, weighted_mean

_MIN_COMPONENTS = 3
_REGION_MM, _WIDE_SCALE = 2.0, 2.5
_DARK_SHARE = 0.3  # Of the usual power. Brighter tissue is judged well enough from two frames.
_MAX_RATIO, _MIN_SIGMAS, _MIN_WINDOW_SHARE = 0.2, 3.0, 0.4
_MIN_SNR = 3.0  # 4.8 dB. At 3 dB, a simulated dark lesion of 3 µm in 6 µm reads 4 µm.
# Of a region's displacement. With a smaller standard error than this, nothing need be guessed.
_MAX_ERROR_SHARE = 0.08


def dark_causes(plane: Components, noise_gain: float, sampling: Sampling) -> np.ndarray:
    """As (line, sample). `noise_gain` is a component's noise power over that of one frame."""
    is_used, causes = plane.echo != 0, np.zeros(plane.echo.shape, np.uint8)
    if len(plane.changes) < _MIN_COMPONENTS or not is_used.any():
        return causes
    box = odd(lines_across(_REGION_MM, sampling, 1)), odd(_REGION_MM / sampling.sample_spacing_mm)
    margin = box[0] // 4, box[1] // 4
    echo_power = np.abs(plane.echo) ** 2
    local_power = weighted_mean(echo_power, is_used.astype(np.float32), *box)[0]
    is_dark = is_used & (local_power < _DARK_SHARE * np.median(local_power[is_used]))
    # At its edge a dark lesion mixes with the echo of brighter tissue, which moves further.
    inner = (is_dark & ~dilate(is_used & ~is_dark, *margin)).astype(np.float32)
    if not inner.any():
        return causes

    some = [0, -2, -1]
    plane = Components(plane.echo, plane.aligned_um[some], plane.changes[some])
    per_um, power, weighted_um = plane.by_sample(sampling)
    coarse_um = window_sum(weighted_um) / (window_sum(power) + EPSILON)
    energy = np.abs(plane.changes - per_um * (coarse_um - plane.aligned_um)) ** 2
    terms = np.stack([energy[0], energy[1:].mean(axis=0), power * coarse_um[0] ** 2, echo_power])

    def still_and_weak(scale: float) -> tuple[Mask, Mask]:
        means, count = weighted_mean(terms, inner, odd(scale * box[0]), odd(scale * box[1]))
        reshaped, noise, moved, echo = means
        noise_error = noise * np.sqrt(1.5 * max(sampling.samples_per_period, 1) / (count + EPSILON))
        is_still = reshaped - noise > np.maximum(_MAX_RATIO * moved, _MIN_SIGMAS * noise_error)
        # A few dark speckles are no region, and shear reshapes them by more than this.
        is_region = count > _MIN_WINDOW_SHARE * scale * box[0] * box[1]
        is_noisy = echo * noise_gain < _MIN_SNR * (noise - noise_error)
        is_unsure = noise > 2 * count * moved * _MAX_ERROR_SHARE**2
        return is_still & is_region, is_noisy & is_unsure

    is_still, is_weak = still_and_weak(1)
    # Noise hides clutter in some parts of a large dark region. A wider mean shows it there too.
    is_still |= still_and_weak(_WIDE_SCALE)[0]
    for cause, is_found in (Cause.STILL_ECHO, is_still), (Cause.WEAK_ECHO, is_weak):
        causes[dilate(is_found & is_dark, *margin) & is_used] = cause
    return causes
