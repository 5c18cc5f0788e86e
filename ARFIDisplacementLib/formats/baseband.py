"""From stored echoes to baseband I/Q in our convention, checked against the data's spectrum."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.acquisition import Acquisition
from ..core.arrays import Complexes
from ..core.errors import ArfiError
from . import validation
from .clipping import mark_clipped

# Distances of the spectrum's centre from 0 Hz, as fractions of the demodulation frequency.
# Attenuation alone takes an echo some 15% below it.
_NEAR, _FAR, _IMPOSSIBLE = 0.15, 0.3, 0.45
_SAFE_GAIN_BITS = range(-10, 21)


@dataclass(frozen=True)
class Convention:
    """How the echoes are stored. `confirmed`: the user set `carrier_kept` or `rf` themselves."""

    conjugate: bool
    carrier_kept: bool
    rf: bool
    unsigned: bool
    confirmed: bool


def to_baseband(stored: Acquisition, convention: Convention) -> Acquisition:
    """`stored.read_iq` gives the samples as they are in the file."""
    probe = _frames_with_echoes(stored)
    _check_real_or_complex(probe, convention.rf)
    if not convention.rf:
        validation.check_iq_depths(stored.fan.depth_mm, stored.sampling)
        _check_has_q(probe[0], stored)
    offset = _zero_level(probe[0], convention.unsigned)
    gain = _safe_gain(probe[0] - offset)
    band = None
    if convention.rf:
        from .rf import Band

        band = Band((probe[0] - offset) * gain, stored.sampling)
    thinned = _thinned(stored, band.step if band else 1)
    carrier_rad = np.broadcast_to(thinned.sampling.carrier_rad_per_sample, thinned.fan.shape[2])
    phase_rad = np.cumsum(carrier_rad, dtype=float) - carrier_rad[0]
    demodulation = np.exp(-1j * phase_rad).astype(np.complex64)

    def centred(block: NDArray[Any]) -> NDArray[Any]:
        return (block - offset) * gain if offset or gain != 1 else block

    def complex_samples(block: NDArray[Any]) -> Complexes:
        return band.analytic(block) if band else block.astype(np.complex64, copy=False)

    def baseband(block: NDArray[Any]) -> Complexes:
        block = centred(block)
        if convention.carrier_kept:  # In baseband, the pipeline sees the limits itself.
            mark_clipped(block)
        iq = complex_samples(block)
        if convention.conjugate:
            np.conjugate(iq, out=iq)
        if convention.carrier_kept:
            iq *= demodulation
        return iq

    def converted(read: Callable[..., NDArray[Any]]) -> Callable[[int, Sequence[int]], Complexes]:
        return lambda plane, frames: baseband(read(plane, frames))

    probe = complex_samples(centred(probe))
    _check_spectrum(probe[0], thinned, convention)
    validation.check_line_spacing(probe, thinned.fan, thinned.sampling)
    off_axis = stored.off_axis and replace(stored.off_axis, read=converted(stored.off_axis.read))
    return replace(thinned, read_iq=converted(stored.read_iq), off_axis=off_axis)


def _frames_with_echoes(stored: Acquisition) -> NDArray[Any]:
    """Two frames at rest from the middle plane or, where that is blank, from another.

    The first is the last reference. Without references it is the last frame.
    """
    usable = np.flatnonzero(stored.usable)
    references = usable[stored.time_ms[usable] < 0]
    at_rest = references if len(references) else usable
    chosen = np.union1d(at_rest[-2:], usable[-1:] if len(at_rest) == 1 else at_rest[-1:])
    for share in (0.5, 0.25, 0.75):
        frames = stored.read_iq(int(share * stored.fan.shape[0]), chosen.tolist())
        frames = frames if len(at_rest) == 1 else frames[::-1]
        frames[~np.isfinite(frames)] = 0
        if frames[0].any():
            break
    return frames.astype(np.result_type(frames, np.float64))


def _check_real_or_complex(frames: NDArray[Any], rf: bool) -> None:
    if np.iscomplexobj(frames) == rf:
        raise ArfiError(
            "rf = true, but the data is complex. Remove that line."
            if rf
            else 'the data is real. For RF, set rf = true. For I/Q, name an "iq" axis in axes, '
            'or two arrays: variable = ["I", "Q"].'
        )


def _check_has_q(reference: Complexes, stored: Acquisition) -> None:
    """Casting I/Q to a real type keeps the speckle, and so gives a plausible, wrong picture."""
    if reference.imag.any() or np.mean(reference.real < 0) < 0.25:
        return
    if not stored.read_iq(stored.fan.shape[0] // 2, [len(stored.time_ms) - 1]).imag.any():
        raise ArfiError(
            "Q is zero throughout. Export the I/Q again with its imaginary part. If this is RF, "
            "save it as a real array, and set rf = true."
        )


def _zero_level(frame: NDArray[Any], unsigned: bool) -> float | complex:
    """Unsigned samples ride on an offset, usually the middle of a converter's range.

    They keep it when MATLAB saves them as doubles, and then none is negative.
    """
    parts = np.array([frame.real, frame.imag] if np.iscomplexobj(frame) else [frame])
    if parts.min() < 0:
        return 0
    mid_scale = 2.0 ** round(np.log2(max(parts.mean(), 1)))
    is_centred = np.abs(parts.mean(axis=(1, 2)) - mid_scale).max() < 0.25 * frame.std()
    if not unsigned and not (is_centred and mid_scale >= 128):
        return 0
    level = mid_scale if is_centred else round(parts.mean())
    return complex(level, level) if np.iscomplexobj(frame) else level


def _safe_gain(frame: NDArray[Any]) -> float:
    """A power of two, which changes no digit, that keeps products of samples within float32."""
    bits = int(np.frexp(np.abs(frame).max())[1])
    return 1.0 if bits in _SAFE_GAIN_BITS else 2.0 ** (10 - bits)


def _thinned(acquisition: Acquisition, step: int) -> Acquisition:
    frequency_hz = acquisition.demodulation_frequency_hz
    return replace(
        acquisition,
        fan=replace(acquisition.fan, depth_mm=acquisition.fan.depth_mm[::step]),
        demodulation_frequency_hz=(
            frequency_hz[::step] if isinstance(frequency_hz, np.ndarray) else frequency_hz
        ),
    )


def _check_spectrum(frame: Complexes, stored: Acquisition, convention: Convention) -> None:
    """The phase of the axial lag-one autocorrelation is the centre of the spectrum."""
    sampling = stored.sampling
    lag_one = (frame[:, 1:] * frame[:, :-1].conj()).sum(axis=0, dtype=complex)
    power = np.sum(np.abs(frame) ** 2, dtype=float)
    if abs(lag_one.sum()) <= power * max(0.1, 4 / np.sqrt(frame.size)):
        return  # Noise has no centre.
    carrier_rad = np.broadcast_to(sampling.carrier_rad_per_sample, frame.shape[1])[1:]

    def distance(conjugate: bool, carrier_kept: bool) -> float:
        turned = (lag_one.conj() if conjugate else lag_one) * np.exp(
            -1j * carrier_rad * carrier_kept
        )
        return float(abs(np.angle(turned.sum())) * sampling.samples_per_period / (2 * np.pi))

    conjugate, kept = convention.conjugate, convention.carrier_kept
    others = [] if convention.rf else [(conjugate, not kept), (not conjugate, True)]
    fitting = [other for other in others if distance(*other) < _NEAR]
    found = distance(conjugate, kept)
    if found <= (_IMPOSSIBLE if convention.confirmed and not fitting else _FAR):
        return
    if fitting:
        changes = zip(("conjugate", "carrier_kept"), fitting[0], (conjugate, kept), strict=True)
        lines = (f"{key} = {str(new).lower()}" for key, new, old in changes if new != old)
        cure = f"The data fits {' and '.join(lines)}: put that in its TOML file, or use --set."
    else:
        cure = "Check demodulation_frequency_hz, depth_mm, axes, conjugate and carrier_kept."
    raise ArfiError(
        f"the spectrum is far from baseband: with carrier_kept = {str(kept).lower()}, its centre "
        f"is {found * sampling.carrier_hz / 1e6:.1f} MHz from 0, for a demodulation frequency of "
        f"{sampling.carrier_hz / 1e6:.3g} MHz. {cure}"
    )
