"""Whole rotational cases with known truth."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..core.acquisition import Acquisition, BMode
from ..core.arrays import Complexes, Floats
from ..core.fan import Fan
from ..core.files.outputs import replacing_files
from ..core.progress import Progress, silent
from ..formats.readers import native
from ..formats.segmentation import Segment, write_segmentation
from .beam import Beam, Scan
from .cloud import Cloud, speckle_rms, to_ras
from .imaging import Imager, complex_noise
from .scatterers import Points, line_points
from .sequence import Sequence
from .tissue import PROBE_RADIUS_MM, Tissue, prostate, sphere_phantom, with_dropouts

_BMODE_BEAM = Beam(7e6, axial_sigma_mm=0.08, lateral_sigma_mm=0.16, elevation_sigma_mm=0.35)
_BMODE_SNR_DB = 35.0
_ECHO_RMS = 1000.0


class SimulatedCase:
    """A tissue under a sequence. Planes are simulated when they are read."""

    def __init__(self, tissue: Tissue, sequence: Sequence) -> None:
        self.tissue, self.sequence = tissue, sequence
        scan, rng = sequence.scan, self._rng(1)
        self._cloud = Cloud(tissue, scan, sequence.beam, sequence.seed)
        self._plane = lru_cache(maxsize=2)(self._prepare_plane)
        fan = _fan(scan, sequence.angles_deg(rng))
        self._bmode_fan = _fan(sequence.bmode_scan, sequence.angles_deg(rng)[::-1])
        self.acquisition = Acquisition(
            fan=fan,
            time_ms=sequence.time_ms,
            usable=(sequence.interference == 0) | (not sequence.flag_unusable),
            demodulation_frequency_hz=scan.demodulation_frequency_hz,
            sound_speed_m_s=scan.sound_speed_m_s,
            read_iq=self._read_iq,
            bmode=BMode(self._bmode_fan, self._read_envelope) if sequence.bmode else None,
            lines_per_push=scan.lines_per_push,
            notes={"simulated": tissue.name},
        )

    def truth_um(self, plane: int, time_ms: float) -> Floats:
        """The push's displacement on each line's axis, (line, sample), without drift."""
        scan = self.sequence.scan
        reach_um, compliance = self._push(plane, line_points(scan), scan.push_of_line[:, None])
        return (reach_um * self.sequence.response(time_ms, compliance)).astype(np.float32)

    def segments(self, spacing_mm: float = 0.4) -> list[Segment]:
        """The tissue's bodies, on a RAS grid that holds them all."""
        bodies = [body for body, _ in self.tissue.bodies.values()]
        low_mm = np.min([np.subtract(body.centre_mm, body.semi_axes_mm) for body in bodies], axis=0)
        high_mm = np.max([np.add(body.centre_mm, body.semi_axes_mm) for body in bodies], axis=0)
        first, last = np.floor(low_mm / spacing_mm), np.ceil(high_mm / spacing_mm)
        axes_mm = [np.arange(a, b + 1) * spacing_mm for a, b in zip(first, last, strict=True)]
        position = np.meshgrid(*axes_mm[::-1], indexing="ij", sparse=True)[::-1]
        ijk_to_ras = np.diag([spacing_mm] * 3 + [1.0])
        ijk_to_ras[:3, 3] = first * spacing_mm
        return [
            Segment(name, body.depth_inside_mm(position) > 0, ijk_to_ras, colour)
            for name, (body, colour) in self.tissue.bodies.items()
        ]

    def _rng(self, *stream: int) -> np.random.Generator:
        """Each plane and frame has its own stream, so the order of reading changes nothing."""
        return np.random.default_rng([self.sequence.seed, *stream])

    def _push(self, plane: int, points: Points, push: np.ndarray) -> tuple[Floats, Floats]:
        """The peak displacement that ordinary tissue would have here, and the compliance."""
        push_lateral_mm = self.sequence.scan.push_lateral_mm.astype(np.float32)[push]
        position = to_ras(points, self.acquisition.fan.angle_deg[plane])
        compliance = self.tissue.properties(position).compliance
        return self.sequence.push.displacement_um(points, push_lateral_mm), compliance

    def _prepare_plane(self, plane: int) -> tuple[Imager, Floats, Floats, Floats]:
        sequence = self.sequence
        scatterers = self._cloud.around(self.acquisition.fan.angle_deg[plane], sequence.beam)
        imager = Imager(sequence.scan, sequence.beam, *scatterers)
        draws = self._rng(2, plane).standard_normal(len(sequence.scan.push_lateral_mm), np.float32)
        drift_um_per_ms = sequence.drift_um_per_ms * 0.5**0.5 * (1 + draws)
        return imager, *self._push(plane, imager.points, imager.push), drift_um_per_ms[imager.push]

    def _read_iq(self, plane: int, frames: Iterable[int]) -> Complexes:
        sequence = self.sequence
        imager, reach_um, compliance, drift_um_per_ms = self._plane(plane)
        images = []
        for frame in frames:
            time_ms = float(sequence.time_ms[frame])
            moved_um = reach_um * sequence.response(time_ms, compliance) + drift_um_per_ms * time_ms
            iq = imager.echo(moved_um) * (_ECHO_RMS / speckle_rms(sequence.beam))
            noise = np.hypot(10 ** (-sequence.snr_db / 20), sequence.interference[frame])
            images.append(
                iq + complex_noise(self._rng(3, plane, frame), iq.shape, _ECHO_RMS * noise)
            )
        return np.stack(images).round()  # A digitiser gives whole counts.

    def _read_envelope(self, plane: int) -> Floats:
        scatterers = self._cloud.around(self._bmode_fan.angle_deg[plane], _BMODE_BEAM)
        iq = Imager(self.sequence.bmode_scan, _BMODE_BEAM, *scatterers).echo()
        noise_rms = speckle_rms(_BMODE_BEAM) * 10 ** (-_BMODE_SNR_DB / 20)
        return np.abs(iq + complex_noise(self._rng(4, plane), iq.shape, noise_rms))


def _fan(scan: Scan, angle_deg: Floats) -> Fan:
    return Fan(angle_deg, scan.lateral_mm, scan.depth_mm, PROBE_RADIUS_MM)


def prostate_case(
    *, lesion: bool = True, cyst: bool = False, shadow: bool = False, **sequence: Any
) -> SimulatedCase:
    """A prostate with a stiff peripheral lesion. Other keywords are fields of `Sequence`."""
    tissue = with_dropouts(prostate(lesion=lesion), cyst=cyst, shadow=shadow)
    return SimulatedCase(tissue, Sequence(**sequence))


def sphere_case(
    *, lesion: bool = True, diameter_mm: float = 10.0, **sequence: Any
) -> SimulatedCase:
    """The paper's stiff sphere. Other keywords are fields of `Sequence`."""
    tissue = sphere_phantom(lesion=lesion, diameter_mm=diameter_mm)
    return SimulatedCase(tissue, replace(Sequence(planes=31, sweep_deg=36.0), **sequence))


def write_case(case: SimulatedCase, path: Path | str, progress: Progress = silent) -> Path:
    """Write the native file, and beside it the segmentation, whose path is returned."""
    segmentation_path = Path(path).with_suffix(".seg.nrrd")
    with replacing_files(Path(path).parent, named=[Path(path).name]) as draft:
        native.write(case.acquisition, draft / Path(path).name, progress)
        write_segmentation(case.segments(), draft / segmentation_path.name)
    return segmentation_path
