"""One plane from the Siemens SC2000's analytic pipeline (SWIF), with Duke's parameter file."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...core.arrays import Complexes, Integers
from ...core.errors import ArfiError
from .. import validation
from ..containers.stored import Index, Planes, RawFile
from ..paths import check_present, located, naming
from ..recording import ReadFrames, Recording
from ..sidecar.description import Description, read_text
from .swif_sequence import PUSH, SwifSequence, read_sequence

_NAME = re.compile(r"(.*)SWIF_AData_(.*)\.bin", re.IGNORECASE)


def recognises(path: Path, contents: frozenset[str]) -> bool:
    return bool(_NAME.fullmatch(path.name))


def companions(path: Path) -> list[Path]:
    """The dimensions file and the parameter file."""
    dimensions, own = (
        located(path.with_name(_NAME.sub(pattern, path.name)))
        for pattern in (r"\1SWIF_ADataDims_\2.txt", r"\1par_\2.mat")
    )
    folder = path.absolute().parent
    shared = (located(place / "parameters.mat") for place in (folder, folder.parent))
    return [dimensions, next((file for file in (own, *shared) if file.exists()), own)]


def read(path: Path, description: Description) -> Recording:
    dimensions_path, parameters_path = companions(path)
    frames, lines, samples = _dimensions(dimensions_path)
    sequence = read_sequence(parameters_path, samples)
    if len(sequence.time_ms) != frames:
        raise ArfiError(
            f"FrameCount is {frames}, but nref, npush, pushFocalDepth and ntrack in "
            f"{parameters_path.name} add up to {len(sequence.time_ms)} frames."
        )
    if path.stat().st_size == 4 * frames * sequence.beams * sequence.pushes * samples:
        lines = sequence.beams * sequence.pushes
    validation.check_size((1, frames, lines, samples))
    raw = RawFile(path, np.dtype("<i2"), (frames, lines, samples, 2))
    if path.stat().st_size != 4 * frames * lines * samples or lines % sequence.beams:
        raise ArfiError(
            f"its size does not agree with {dimensions_path.name} ({frames} frames, {lines} "
            f"lines, {samples} samples) and nBeams ({sequence.beams})."
        )
    beams = description.on_axis_beams(sequence.beams)
    kept = (np.arange(0, lines, sequence.beams)[:, None] + beams).ravel()
    read_frames: ReadFrames = Planes([_Lines(raw, kept)], ("frame", "line", "sample", "iq")).read

    time_ms, kinds, notes = sequence.time_ms, sequence.kinds.copy(), {}
    if _push_is_early(read_frames, sequence):
        read_frames, kinds[0] = _delayed(read_frames), PUSH
        notes["early_push"] = "planes whose push came a frame early were realigned"
    usable = kinds != PUSH
    if sequence.harmonic:
        read_frames = _pulses_summed(read_frames)
        time_ms, usable = (time_ms[1:] + time_ms[:-1]) / 2, usable[1:] & (kinds[1:] == kinds[:-1])
        notes["harmonic"] = "inverted pulses were summed in neighbouring pairs"
    stated = {"time_ms": time_ms, "conjugate": True, "lines_per_push": len(beams)}
    return Recording(
        "Siemens SWIF",
        "echoes",
        (1, len(time_ms), len(kept), samples),
        read_frames,
        sequence.stated | stated,
        needs=("on_axis_beams",) if sequence.beams > 1 else (),
        usable=usable,
        notes=notes,
    )


class _Lines:
    """Only some lines of a raw file, so that the rest are never read."""

    def __init__(self, raw: RawFile, lines: Integers) -> None:
        self._raw, self._lines = raw, lines
        self.shape = (raw.shape[0], len(lines), *raw.shape[2:])

    def __getitem__(self, index: Index) -> Integers:
        return self._raw[index[:1]].take(self._lines, axis=1)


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


def _push_is_early(read: ReadFrames, sequence: SwifSequence) -> bool:
    """The scanner's buffer can lose the first frame, so that the last reference is a push.

    Two late tracks set the standard, so that a plane of noise is not taken for this.
    """
    references, frames = sequence.references, len(sequence.time_ms)
    if references < 2 or frames - references < 4:
        return False
    early, late = (_correlation(*read(0, [f - 1, f])) for f in (references - 1, frames - 2))
    return early < 0.5 * late and late > 0.5


def _correlation(one: Complexes, other: Complexes) -> float:
    """Line by line, as each push has its own background motion."""
    one, other = one.astype(complex), other.astype(complex)
    energy = np.linalg.norm(one, axis=1) @ np.linalg.norm(other, axis=1)
    return float(np.abs(np.vecdot(one, other)).sum() / energy) if energy else 0.0


def _delayed(read: ReadFrames) -> ReadFrames:
    return lambda plane, frames: read(plane, [max(frame - 1, 0) for frame in frames])


def _pulses_summed(read: ReadFrames) -> ReadFrames:
    def read_sums(plane: int, frames: Sequence[int]) -> Complexes:
        return read(plane, frames) + read(plane, [frame + 1 for frame in frames])

    return read_sums
