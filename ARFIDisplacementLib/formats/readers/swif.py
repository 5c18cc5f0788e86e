"""One plane from the Siemens SC2000's analytic pipeline (SWIF), with Duke's parameter file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...core.arrays import Complexes
from ...core.errors import ArfiError
from ...core.text import caseless
from .. import validation
from ..containers.stored import Lines, Planes, RawFile
from ..containers.variables import Variables
from ..paths import check_present, located, naming, renamed
from ..recording import Reader, ReadFrames, Recording
from ..sidecar.description import Description
from ..sidecar.keys import as_list
from ..text import read_text
from .swif_sequence import PUSH, SwifSequence, read_sequence

_NAMES = ("*SWIF_AData_*.bin", "*SWIF_ADataDims_*.txt", "*par_*.mat")
_SHARED_PARAMETERS = "parameters.mat"


def _companions(path: Path) -> list[Path]:
    """The dimensions file and the parameter file."""
    dimensions, own = (renamed(path, _NAMES[0], name) for name in _NAMES[1:])
    if not (dimensions and own):
        return []
    folder = path.absolute().parent
    shared = (located(place / _SHARED_PARAMETERS) for place in (folder, folder.parent))
    return [dimensions, own if own.exists() else next(filter(Path.exists, shared), own)]


def _read(path: Path, par: Variables, description: Description) -> Recording:
    dimensions_path, parameters_path = _companions(path)
    frames, lines, samples = _dimensions(dimensions_path)
    with naming(parameters_path):
        sequence = read_sequence(par, frames, samples)
    mismatch = ArfiError(
        f"FrameCount is {frames}, but nref, npush, pushFocalDepth and ntrack in "
        f"{parameters_path.name} add up to {len(sequence.time_ms) - sequence.nref_lowered} frames."
    )
    if len(sequence.time_ms) != frames:
        raise mismatch
    if path.stat().st_size == 4 * frames * sequence.beams * sequence.pushes * samples:
        lines = sequence.beams * sequence.pushes
    validation.check_size((1, frames, lines, samples))
    raw = RawFile(path, np.dtype("<i2"), (frames, lines, samples, 2))
    if path.stat().st_size != 4 * frames * lines * samples or lines % sequence.beams:
        raise ArfiError(
            f"its size does not agree with {dimensions_path.name} ({frames} frames, {lines} "
            f"lines, {samples} samples) and nBeams ({sequence.beams})."
        )
    read_frames: ReadFrames = Planes([raw], ("frame", "line", "sample", "iq")).read

    time_ms, kinds, notes = sequence.time_ms, sequence.kinds.copy(), {}
    beams = as_list(description.options.get("on_axis_beams", 1))
    on_axis = np.isin(np.arange(lines) % sequence.beams + 1, beams)
    is_early = _push_is_early(read_frames, sequence, np.flatnonzero(on_axis))
    if sequence.nref_lowered and caseless(parameters_path.name) != _SHARED_PARAMETERS:
        if not (is_early or par.has("ref_idx")):  # procArfi.m saves that with the lowered nref.
            raise mismatch
        is_early = True
    if is_early:
        read_frames, kinds[0] = _delayed(read_frames), PUSH
        notes["early_push"] = "planes whose push came a frame early were realigned"
    usable = kinds != PUSH
    if sequence.harmonic:
        read_frames = _pulses_summed(read_frames)
        time_ms, usable = (time_ms[1:] + time_ms[:-1]) / 2, usable[1:] & (kinds[1:] == kinds[:-1])
        notes["harmonic"] = "inverted pulses were summed in neighbouring pairs"
    return Recording(
        "Siemens SWIF",
        "echoes",
        (1, len(time_ms), lines, samples),
        read_frames,
        sequence.stated | {"time_ms": time_ms, "conjugate": True},
        needs=("on_axis_beams",) if sequence.beams > 1 else (),
        beams_per_push=sequence.beams,
        usable=usable,
        notes=notes,
    )


def _dimensions(path: Path) -> tuple[int, int, int]:
    """Lines read `Samples Per Line = 240`. Of a repeated key, the first value counts."""
    check_present(path)
    with naming(path):
        rows = [line.split() for line in read_text(path).splitlines()]
        values = {"".join(row[:-2]).casefold(): row[-1] for row in reversed(rows) if row}
        counts = []
        for key in ("FrameCount", "LinesPerSlice", "SamplesPerLine"):
            if not values.get(key.casefold(), "").isdecimal():
                raise ArfiError(f"the field {key} is missing, or is not a whole number.")
            counts.append(int(values[key.casefold()]))
        frames, lines, samples = counts
        validation.check_size((1, frames, lines, samples))
    return frames, lines, samples


def _push_is_early(read: ReadFrames, sequence: SwifSequence, lines: Lines) -> bool:
    """The scanner's buffer can lose the first frame, so that the last reference is a push.

    Two late tracks set the standard, so that a plane of noise is not taken for this.
    """
    references, frames = sequence.references, len(sequence.time_ms)
    if references < 2 or frames - references < 4:
        return False
    early, late = (
        validation.line_correlation(*read(0, [frame - 1, frame], lines))
        for frame in (references - 1, frames - 2)
    )
    return early < 0.5 * late and late > 0.5


def _delayed(read: ReadFrames) -> ReadFrames:
    return lambda plane, frames, lines: read(plane, [max(f - 1, 0) for f in frames], lines)


def _pulses_summed(read: ReadFrames) -> ReadFrames:
    def read_sums(plane: int, frames: Sequence[int], lines: Lines) -> Complexes:
        return read(plane, frames, lines) + read(plane, [frame + 1 for frame in frames], lines)

    return read_sums


READER = Reader(_read, (".bin",), raw_names=_NAMES, companions=_companions, one_file_per_plane=True)
