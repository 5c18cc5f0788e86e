"""One sweep over one tissue: its scatterers, mechanics and troubles, joined plane by plane."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..core.arrays import Floats
from ..core.fan import Fan
from ..executors.threads import available_cores
from .acoustics import Acoustics, Levels, still_echoes
from .background_motion import background_motion
from .beam import Beam, Scan
from .cloud import Cloud, speckle_rms, to_ras
from .ensemble import EnsembleImager
from .imaging import Imager, complex_noise
from .mechanics.field import on_lines
from .mechanics.prescribed import prescribed_field
from .mechanics.solver import solved_field
from .mechanics.waves import wave_field
from .recorder import Recorder
from .scatterers import Points, line_points
from .sequence import Sequence
from .tissue import Position, Tissue

_MECHANICS = {"waves": wave_field, "solver": solved_field, "prescribed": prescribed_field}
_BMODE_BEAM = Beam(7e6, axial_sigma_mm=0.08, lateral_sigma_mm=0.16, elevation_sigma_mm=0.35)
_BMODE_SNR_DB = 35.0


class Scanner:
    """Keeps the last few planes that it prepared."""

    def __init__(self, tissue: Tissue, sequence: Sequence, fan: Fan) -> None:
        self.tissue, self.sequence, self.fan = tissue, sequence, fan
        self.acoustics = Acoustics(sequence, fan)
        self._cloud = Cloud(tissue, sequence.scan, sequence.beam, sequence.seed)
        mechanics = _MECHANICS[sequence.chosen_mechanics]
        kept_planes = available_cores() + 1  # Each thread reads a plane of its own.
        self.field = lru_cache(maxsize=kept_planes)(
            lambda plane: mechanics(tissue, sequence, float(fan.angle_deg[plane]))
        )
        self.image_lines = lru_cache(maxsize=kept_planes)(self._image_lines)

    def positions(self, plane: int, elevation_mm: float = 0.0) -> Position:
        """R, A and S of the image's samples, which broadcast to (line, sample)."""
        points = line_points(self.sequence.scan)._replace(elevation_mm=np.array(elevation_mm))
        return to_ras(points, self.fan.angle_deg[plane])

    def truth_um(self, plane: int, time_ms: float) -> Floats:
        scan = self.sequence.scan
        moved_um = on_lines(self.field(plane)(float(time_ms), 0.0), scan.line_offset_mm)
        return moved_um.reshape(-1, scan.samples)[: scan.lines]

    def levels(self, plane: int, lateral_mm: Floats) -> Levels:
        sequence, acoustics = self.sequence, self.acoustics
        return acoustics.levels(
            self.fan.angle_deg[plane],
            lateral_mm,
            self.fan.depth_mm,
            sequence.beam,
            sequence.snr_db,
            touching=plane not in acoustics.planes_without_contact,
        )

    def recorder(
        self,
        scan: Scan,
        scatterers: tuple[Points, Floats],
        offset_mm: float,
        stream: tuple[int, ...],
    ) -> Recorder:
        """For lines around this distance from each push. `stream` starts with the plane."""
        sequence, plane, field = self.sequence, stream[0], self.field(stream[0])
        # This scan is centred, but the pushes need not be.
        push_mm = sequence.scan.push_lateral_mm + offset_mm
        shift_mm = float(push_mm[0] - scan.push_lateral_mm[0])
        points, amplitude = scatterers
        points = points._replace(lateral_mm=points.lateral_mm - shift_mm)
        background_um = background_motion(sequence, self.fan, plane, push_mm)
        levels = self.levels(plane, scan.lateral_mm + shift_mm)
        return Recorder(
            sequence,
            EnsembleImager(scan, sequence.beam, points, amplitude),
            lambda time_ms: field(time_ms, offset_mm) + background_um(time_ms),
            levels,
            still_echoes(self._rng(9, *stream), levels, sequence.beam, scan),
            np.zeros(scan.lines, bool),
            stream,
        )

    def envelope(self, plane: int, fan: Fan) -> Floats:
        """A plane of the B-mode sweep."""
        scan, angle_deg, rng = self.sequence.bmode_scan, fan.angle_deg[plane], self._rng(4, plane)
        iq = Imager(scan, _BMODE_BEAM, *self._cloud.around(angle_deg, _BMODE_BEAM)).echo()
        levels = self.acoustics.levels(
            angle_deg, fan.lateral_mm, fan.depth_mm, _BMODE_BEAM, _BMODE_SNR_DB
        )
        added = complex_noise(rng, iq.shape, 1.0) * levels.noise
        added += still_echoes(rng, levels, _BMODE_BEAM, scan)
        return np.abs(iq * levels.gain + speckle_rms(_BMODE_BEAM) * added)

    def _image_lines(self, plane: int) -> Recorder:
        scatterers = self._cloud.around(self.fan.angle_deg[plane], self.sequence.beam)
        recorder = self.recorder(self.sequence.scan, scatterers, 0.0, (plane,))
        return replace(recorder, dead_lines=self.acoustics.dead_lines)

    def _rng(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self.sequence.seed, *stream])
