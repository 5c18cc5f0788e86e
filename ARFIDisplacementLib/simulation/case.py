"""Whole rotational cases with known truth."""

from functools import cached_property
from pathlib import Path

import numpy as np

from ..core.acquisition import Acquisition, BMode
from ..core.arrays import Floats, Mask
from ..core.fan import Fan
from ..core.files.outputs import replacing_files
from ..core.progress import Progress, silent
from ..formats.readers import native
from ..formats.segmentation import Segment, write_segmentation
from .beam import Scan
from .off_axis import Beams
from .outlines import segments_of
from .scanner import Scanner
from .sequence import Sequence
from .tissue import PROBE_RADIUS_MM, Tissue
from .usable import usable_echo


class SimulatedCase:
    """A tissue under a sequence. Planes are simulated when they are read."""

    def __init__(self, tissue: Tissue, sequence: Sequence) -> None:
        self.tissue, self.sequence = tissue, sequence
        scan, rng = sequence.scan, np.random.default_rng([sequence.seed, 1])
        fan = _fan(scan, sequence.angles_deg(rng))
        bmode_fan = _fan(sequence.bmode_scan, sequence.angles_deg(rng)[::-1])
        self._scanner = scanner = Scanner(tissue, sequence, fan)
        bmode = BMode(bmode_fan, lambda plane: scanner.envelope(plane, bmode_fan))
        self.acquisition = Acquisition(
            fan=fan,
            time_ms=sequence.time_ms,
            usable=(sequence.interference == 0) | (not sequence.flag_unusable),
            demodulation_frequency_hz=scan.demodulation_frequency_hz,
            sound_speed_m_s=scan.sound_speed_m_s,
            read_iq=lambda plane, frames: scanner.image_lines(plane).frames(frames),
            bmode=bmode if sequence.bmode else None,
            lines_per_push=scan.lines_per_push,
            notes={"simulated": tissue.name},
            push_lateral_mm=scan.push_lateral_mm if sequence.keep_off_axis else None,
            off_axis=self.beams.off_axis if sequence.keep_off_axis else None,
        )

    def truth_um(self, plane: int, time_ms: float) -> Floats:
        """The push's displacement on each line's axis, (line, sample), without other motion."""
        return self._scanner.truth_um(plane, time_ms)

    def usable_echo(self, plane: int, margin_db: float = 10.0) -> Mask:
        """Where the physics allows a measurement, as (line, sample).

        The expected echo of moving tissue is `margin_db` above noise plus still echoes, the
        signal is not clipped, and the line is not dead. No estimate and no I/Q is consulted.
        """
        return usable_echo(self._scanner, plane, margin_db)

    def shear_speed_m_s(self, plane: int) -> Floats:
        """The square root of shear modulus over density, as (line, sample)."""
        return self.tissue.shear_speed_m_s(self._scanner.positions(plane))

    @cached_property
    def beams(self) -> Beams:
        """Every beam of every push, with those off its axis that the acquisition leaves out."""
        return Beams(self._scanner)

    def segments(self, spacing_mm: float = 0.4) -> list[Segment]:
        """The tissue's bodies, on a RAS grid that holds them all."""
        return segments_of(self.tissue, spacing_mm)


def _fan(scan: Scan, angle_deg: Floats) -> Fan:
    return Fan(angle_deg, scan.lateral_mm, scan.depth_mm, PROBE_RADIUS_MM)


def write_case(case: SimulatedCase, path: Path | str, progress: Progress = silent) -> Path:
    """Write the native file, and beside it the segmentation, whose path is returned."""
    segmentation_path = Path(path).with_suffix(".seg.nrrd")
    with replacing_files(Path(path).parent, named=[Path(path).name]) as draft:
        native.write(case.acquisition, draft / Path(path).name, progress)
        write_segmentation(case.segments(), draft / segmentation_path.name)
    return segmentation_path
