"""The held-out trials of the default CNN. Each makes one frame pair from a random generator."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ARFIDisplacementLib.core.arrays import Floats
from ARFIDisplacementLib.simulation.beam import Beam, Scan
from ARFIDisplacementLib.simulation.pairs import (
    PAPER_BEAM,
    PAPER_SNR_DB,
    Field,
    SimulatedPair,
    image_pair,
    paper_field,
    paper_pair,
)
from ARFIDisplacementLib.simulation.push import Push
from ARFIDisplacementLib.simulation.scatterers import Points, line_points
from ARFIDisplacementLib.simulation.shapes import Ellipsoid

Trial = Callable[[np.random.Generator], SimulatedPair]

_LESION_SNR_DB = (14.0, 26.0)
_SMALL_SCAN = Scan(lines=48, samples=96)
_SMALL_LESION = Ellipsoid((0, 0, 7.4), [1.0] * 3, edge_mm=0.6)


def lesion_field(rng: np.random.Generator, scan: Scan) -> Field:
    """The prostate sequence's pushes, on a phantom with one soft-edged lesion of 2 to 10 mm."""
    depth_mm = rng.uniform(0.25, 0.75) * scan.depth_mm[-1]
    radius_mm = rng.uniform(1, 5)
    lesion = Ellipsoid((rng.uniform(-2, 2), 0, depth_mm), [radius_mm] * 3, rng.uniform(0.6, 1.6))
    compliance = rng.uniform(0.3, 0.7)

    def field(points: Points, push: np.ndarray) -> Floats:
        pushed_um = Push().displacement_um(points, scan.push_lateral_mm[push])
        return pushed_um * (1 + (compliance - 1) * lesion.share(points))

    return field


def small_lesion(rng: np.random.Generator, contrast: float) -> SimulatedPair:
    """A lesion of 2 mm at 20 dB, in tissue that moves by 7 µm."""

    def field(points: Points, push: np.ndarray) -> Floats:
        return 7 * (1 + contrast * _SMALL_LESION.share(points))

    return image_pair(rng, field, _SMALL_SCAN, PAPER_BEAM, snr_db=20)


def contrast_kept(estimate_um: Floats, truth_um: Floats) -> float:
    """Of the small lesion, over images as (image, line, sample)."""
    inside_mm = _SMALL_LESION.depth_inside_mm(line_points(_SMALL_SCAN))
    found_um, true_um = (
        values[:, inside_mm > 0.2].mean() - values[:, inside_mm < -1.5].mean()
        for values in (estimate_um, truth_um)
    )
    return float(found_um / true_um)


@dataclass(frozen=True)
class Setup:
    """A scanner and its conditions. The defaults are the paper's."""

    scan: Scan = Scan(lines=32)  # noqa: RUF009 (frozen)
    beam: Beam = PAPER_BEAM
    snr_db: float | None = None
    shift_um: float = 0.0
    gain: float = 1.0

    def ellipsoids(self, rng: np.random.Generator) -> SimulatedPair:
        return self._image(rng, paper_field(rng, self.scan, self.beam), PAPER_SNR_DB)

    def lesion(self, rng: np.random.Generator) -> SimulatedPair:
        return self._image(rng, lesion_field(rng, self.scan), _LESION_SNR_DB)

    def uniform(self, rng: np.random.Generator) -> SimulatedPair:
        return self._image(rng, lambda points, push: np.zeros(()), PAPER_SNR_DB)

    def _image(
        self, rng: np.random.Generator, field: Field, usual_snr_db: tuple[float, float]
    ) -> SimulatedPair:
        def shifted(points: Points, push: np.ndarray) -> Floats:
            return field(points, push) + self.shift_um

        snr_db = rng.uniform(*usual_snr_db) if self.snr_db is None else self.snr_db
        pair = image_pair(rng, shifted, self.scan, self.beam, snr_db)
        return replace(pair, reference=self.gain * pair.reference, tracked=self.gain * pair.tracked)


def _at_carrier(carrier_hz: float) -> Setup:
    """The same probe in wavelengths."""
    scale = 5e6 / carrier_hz
    scan = Scan(32, sampling_frequency_hz=carrier_hz, demodulation_frequency_hz=carrier_hz)
    return Setup(scan, Beam(carrier_hz, 0.11 * scale, 0.2 * scale, 0.4 * scale))


MAIN: dict[str, tuple[Trial, int]] = {
    "Paper's recipe, 24 lines": (partial(paper_pair, lines=24), 24),
    "Paper's recipe, 128 lines": (partial(paper_pair, lines=128), 128),
    "Paper's recipe, single lines": (paper_pair, 1),
    "ARFI lesions, 96 lines": (Setup(Scan(lines=96)).lesion, 96),
}
"""Each trial with the lines that one of its cases has."""

VARIATIONS = {
    "3 MHz": _at_carrier(3e6),
    "10 MHz": _at_carrier(10e6),
    **{
        f"{times} samples per period": Setup(
            Scan(32, int(times * 240), sampling_frequency_hz=times * 5e6)
        )
        for times in (1.6, 2, 4, 8)
    },
    "Echo 15% low": Setup(beam=Beam(4.25e6)),
    "Echo 15% high": Setup(beam=Beam(5.75e6)),
    **{f"SNR {snr_db} dB": Setup(snr_db=snr_db) for snr_db in (5, 10, 20, 35, 50)},
    **{f"Gain {gain:g}": Setup(gain=gain) for gain in (1e-9, 1e9)},
    **{
        f"Lines {spacing_mm} mm apart": Setup(
            Scan(32, line_spacing_mm=spacing_mm, lines_per_push=1)
        )
        for spacing_mm in (0.1, 0.7)
    },
    "Beam 2.5 times as wide": Setup(beam=Beam(lateral_sigma_mm=0.5)),
    "Shifted by 0.2 wavelength": Setup(shift_um=61.6),
}

UNIFORM = {
    f"{shift_um} µm at {snr_db} dB, echo at {echo_hz / 1e6:g} MHz": Setup(
        beam=Beam(echo_hz), snr_db=snr_db, shift_um=shift_um
    )
    for shift_um, snr_db, echo_hz in (
        (1, 20, 5e6),
        (5, 20, 5e6),
        (-5, 20, 4.25e6),
        (5, 50, 5.75e6),
        (60, 20, 5e6),
        (-60, 50, 4.5e6),
    )
}
