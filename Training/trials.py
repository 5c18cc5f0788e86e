"""The held-out trials of the default CNN. Each makes one frame pair from a random generator."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ARFIDisplacementLib.arrays import Floats
from ARFIDisplacementLib.simulation.beam import Beam, Scan
from ARFIDisplacementLib.simulation.pairs import (
    PAPER_BEAM,
    PAPER_SNR_DB,
    Field,
    Pair,
    image_pair,
    paper_field,
    paper_pair,
)
from ARFIDisplacementLib.simulation.push import Push
from ARFIDisplacementLib.simulation.scatterers import Points
from ARFIDisplacementLib.simulation.shapes import Ellipsoid

Trial = Callable[[np.random.Generator], Pair]

_SCAN = Scan(lines=32)


def lesion_field(scan: Scan, lesion: Ellipsoid, compliance: float) -> Field:
    """The prostate sequence's pushes, on a uniform phantom with one lesion."""

    def field(points: Points, push: np.ndarray) -> Floats:
        pushed_um = Push().displacement_um(points, scan.push_lateral_mm[push])
        return pushed_um * (1 + (compliance - 1) * lesion.share(points))

    return field


def random_lesion_field(rng: np.random.Generator, scan: Scan) -> Field:
    depth_mm = rng.uniform(0.25, 0.75) * scan.depth_mm[-1]
    radius_mm = rng.uniform(1, 5)
    lesion = Ellipsoid((rng.uniform(-2, 2), 0, depth_mm), [radius_mm] * 3, rng.uniform(0.6, 1.6))
    return lesion_field(scan, lesion, rng.uniform(0.3, 0.7))


def _pair(
    rng: np.random.Generator,
    kind: str,
    scan: Scan = _SCAN,
    beam: Beam = PAPER_BEAM,
    snr_db: float | None = None,
    shift_um: float = 0.0,
) -> Pair:
    if kind == "ellipsoids":
        field, usual_snr_db = paper_field(rng, scan, beam), rng.uniform(*PAPER_SNR_DB)
    else:
        field, usual_snr_db = random_lesion_field(rng, scan), rng.uniform(14, 26)
    sign = rng.choice([-1, 1])

    def shifted(points: Points, push: np.ndarray) -> Floats:
        return field(points, push) + sign * shift_um

    return image_pair(rng, shifted, scan, beam, usual_snr_db if snr_db is None else snr_db)


def uniform_pair(rng: np.random.Generator, shift_um: float, snr_db: float, beam: Beam = PAPER_BEAM) -> Pair:
    return image_pair(rng, lambda points, push: np.array(shift_um), _SCAN, beam, snr_db)


def _at_carrier(carrier_hz: float) -> dict[str, object]:
    """The same probe in wavelengths."""
    scale = 5e6 / carrier_hz
    scan = replace(_SCAN, sampling_frequency_hz=carrier_hz, demodulation_frequency_hz=carrier_hz)
    return {"scan": scan, "beam": Beam(carrier_hz, 0.11 * scale, 0.2 * scale, 0.4 * scale)}


def _oversampled(times: float) -> dict[str, object]:
    return {"scan": replace(_SCAN, sampling_frequency_hz=times * 5e6, samples=int(times * 240))}


_CHANGES: dict[str, dict[str, object]] = {
    "3 MHz": _at_carrier(3e6),
    "10 MHz": _at_carrier(10e6),
    **{f"{times} samples per period": _oversampled(times) for times in (1.6, 2, 4, 8)},
    "Echo 15% low": {"beam": Beam(4.25e6)},
    "Echo 15% high": {"beam": Beam(5.75e6)},
    **{f"SNR {snr_db} dB": {"snr_db": snr_db} for snr_db in (5, 10, 50)},
    **{f"Lines {mm} mm apart": {"scan": replace(_SCAN, line_spacing_mm=mm, lines_per_push=1)} for mm in (0.1, 0.7)},
    "Beam 2.5 times as wide": {"beam": Beam(lateral_sigma_mm=0.5)},
    "Shifted 0.2 wavelength": {"shift_um": 61.6},
}

TRIALS: dict[str, Trial] = {
    "Paper's recipe, 32 lines": partial(paper_pair, lines=32),
    "Paper's recipe, single lines": paper_pair,
    "ARFI lesions, 64 lines": partial(_pair, kind="lesion", scan=Scan(lines=64)),
    **{
        f"{name}, {kind}": partial(_pair, kind=kind, **change)  # type: ignore[arg-type]
        for name, change in _CHANGES.items()
        for kind in ("ellipsoids", "lesion")
    },
    **{
        f"Uniform {shift_um} µm at {snr_db} dB": partial(uniform_pair, shift_um=shift_um, snr_db=snr_db)
        for shift_um, snr_db in ((3, 20), (60, 20), (60, 50))
    },
}
