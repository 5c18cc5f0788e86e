"""Every clean frame of a plane, moved back to where the references have the tissue.

The motion that is taken out need only be near the truth: what it misses stays in the frames,
where it is small enough to be linear. Each frame starts from the motion of the one before, so
the phase does not wrap.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import EPSILON, Complexes, Floats, Mask
from ...core.causes import Cause
from ...estimators.loupas import angle
from ...estimators.shift import change_per_um, phasor
from .plane import PlaneEnsemble
from .unwrapping import nearest_turn
from .windows import box_mean, level_lines, lines_across

_WIDTH_MM, _MIN_LINES, _DEPTH_CELLS = 0.8, 3, 2
_NOISE_COHERENCE = 0.35
_MAX_LEFT_RAD = 0.12  # RMS over a line. The sine of three times this is still linear to 2%.
_MAX_LINEAR_SHIFT_RAD = 0.6  # A twentieth of a wavelength, which changes the envelope by a tenth.


class AlignedFrame(NamedTuple):
    """`iq` is (line, sample), and has the references' echo where the frame is not usable.

    The others are (line, cell): the push's displacement that was taken out, the displacement
    that is left, and where the frame is usable.
    """

    frame: int
    iq: Complexes
    push_um: Floats
    left_um: Floats
    is_usable: Mask


def aligned_frames(ensemble: PlaneEnsemble, frames: Sequence[int]) -> Iterator[AlignedFrame]:
    """Those of the frames that are clean in this plane, the references first."""
    inspection, cells, rest = ensemble.inspection, ensemble.inspection.cells, ensemble.reference
    anchor, wanted = inspection.references[-1], set(frames)
    carrier, um_per_rad = cells.carrier(anchor), cells.um_per_rad(anchor)
    envelope_per_um = change_per_um(rest, cells.sampling) - rest * (1j / carrier.um_per_rad)
    is_measured = cells.at_centres(ensemble.causes) == Cause.MEASURED
    per_amplitude = is_measured / (np.sqrt(cells.cross(rest, rest).real) + EPSILON)
    lines = lines_across(_WIDTH_MM, cells.sampling, _MIN_LINES)

    def moved_back(iq: Complexes, shift_um: Floats, some: slice | Mask) -> Complexes:
        """A small shift is a turn of the phase, and a change in proportion to the envelope's."""
        iq, shift_um = iq[some], shift_um[some]
        turn_rad = shift_um * (-1 / carrier.um_per_rad)
        moved = _small_turn(turn_rad)
        moved *= iq
        moved -= envelope_per_um[some] * shift_um
        if (is_far := np.abs(turn_rad).max(axis=1) > _MAX_LINEAR_SHIFT_RAD).any():
            moved[is_far] = carrier.undo(iq[is_far], shift_um[is_far])
        return moved

    def finished(frame: int, iq: Complexes, push_um: Floats, cross: Complexes) -> AlignedFrame:
        if (is_unusable := inspection.unusable_cells(frame)).any():
            iq = np.where(cells.samples_in(is_unusable), rest, iq)
        return AlignedFrame(frame, iq, push_um, angle(cross) * um_per_rad, ~is_unusable)

    push_um = np.zeros((cells.lines, cells.count), np.float32)
    for frame in sorted(wanted.intersection(inspection.references)):
        iq = moved_back(cells.frames[frame], ensemble.reference_motion_um(frame), np.s_[:])
        yield finished(frame, iq, push_um, cells.cross(rest, iq))

    removed_um, sampled_um = push_um, cells.at_samples(push_um)
    for frame in ensemble.route(set(inspection.tracked), wanted):
        if removed_um is not push_um:
            removed_um, sampled_um = push_um, cells.at_samples(push_um)
        background_um = ensemble.background_um(frame)
        iq = moved_back(cells.frames[frame], background_um + sampled_um, np.s_[:])
        cross = cells.cross(rest, iq)
        weights = per_amplitude * ~inspection.unusable_cells(frame)
        correlation = cross * (weights / (cells.amplitude(frame) + EPSILON))
        # Between the frames of the path the tissue seldom moves enough to be followed anew.
        if frame in inspection.path.frames or _has_jerked(correlation):
            left_rad = _left_rad(correlation, push_um / um_per_rad, lines)
            push_um = push_um + left_rad * um_per_rad
            if (again := (left_rad**2).mean(axis=1) > _MAX_LEFT_RAD**2).any():
                removed_um = np.where(again[:, None], push_um, removed_um)
                shift_um = background_um + cells.at_samples(removed_um)
                iq[again] = moved_back(cells.frames[frame], shift_um, again)
                cross = cells.cross(rest, iq)
        if frame in wanted:
            yield finished(frame, iq, removed_um, cross)


def _small_turn(turn_rad: Floats) -> Complexes:
    """`phasor` in half the time. Up to `_MAX_LINEAR_SHIFT_RAD` it is right to 0.0001."""
    squared, turned = turn_rad * turn_rad, np.empty(turn_rad.shape, np.complex64)
    turned.real = (squared * (1 / 24) - 1 / 2) * squared + 1
    turned.imag = ((squared * (1 / 120) - 1 / 6) * squared + 1) * turn_rad
    return turned


def _has_jerked(correlation: Complexes) -> bool:
    """Whether a line with an echo has turned as a whole."""
    by_line = correlation.mean(axis=1)
    return bool(
        np.abs(angle(by_line)[np.abs(by_line) > _NOISE_COHERENCE]).max(initial=0)
        > 2 * _MAX_LEFT_RAD
    )


def _left_rad(correlation: Complexes, removed_rad: Floats, lines: float) -> Floats:
    """From the phase that was removed to the whole phase, smoothed over about a millimetre.

    Smoothing only the part that is left would let ripples grow from frame to frame. A cell
    without an echo follows its line.
    """
    levelled, line_rad = level_lines(correlation * phasor(removed_rad))
    smooth = box_mean(levelled, lines, _DEPTH_CELLS)
    has_echo = np.abs(smooth) > _NOISE_COHERENCE
    is_known = (has_echo & (correlation != 0)).any(axis=1, keepdims=True)
    return nearest_turn(angle(smooth) * has_echo + line_rad - removed_rad) * is_known
