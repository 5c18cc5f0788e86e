import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ARFIDisplacementLib.simulation.beam import Beam, Scan
from ARFIDisplacementLib.simulation.imaging import Imager
from ARFIDisplacementLib.simulation.pairs import image_pair, paper_pair
from ARFIDisplacementLib.simulation.scatterers import Points
from Training.yardsticks import rms_um, stacked


@given(st.floats(-0.5, 0.5), st.floats(-0.5, 0.5), st.floats(2, 4), st.floats(-80, 80))
def test_one_scatterer_gives_the_demodulated_pulse(lateral_mm, elevation_mm, depth_mm, moved_um):
    scan, beam = Scan(lines=12, samples=40), Beam(frequency_hz=4.5e6)
    point = Points(*np.float32([[lateral_mm], [elevation_mm], [depth_mm]]))
    delay_mm = scan.depth_mm - depth_mm - moved_um / 1e3
    across = (scan.lateral_mm[:, None] - lateral_mm) / 0.2
    envelope = np.exp(-0.5 * (across**2 + (elevation_mm / 0.4) ** 2 + (delay_mm / 0.11) ** 2))
    rf = envelope * np.exp(2j * np.pi * 4.5e6 * 2e-3 * delay_mm / 1540)
    expected = rf * np.exp(-2j * np.pi * 5e6 * 2e-3 * scan.depth_mm / 1540)
    np.testing.assert_allclose(Imager(scan, beam, point, 1.0).echo(moved_um), expected, atol=0.01)


@pytest.fixture(scope="module")
def still():
    return image_pair(np.random.default_rng(0), lambda *_: 0.0, Scan(lines=96), Beam(), snr_db=20)


def test_speckle_has_rayleighs_ratio_of_mean_to_deviation(still):
    envelope = np.abs(still.reference)
    assert envelope.mean() / envelope.std() == pytest.approx(1.913, rel=0.05)


def test_speckle_is_as_wide_as_the_beam(still):
    iq = still.reference
    for axis, step_mm, sigma_mm in (0, 0.16, 0.2), (1, 0.154, 0.11):
        alike = np.vdot(iq, np.roll(iq, 1, axis)) / np.vdot(iq, iq)
        assert abs(alike) == pytest.approx(np.exp(-((step_mm / sigma_mm) ** 2) / 4), abs=0.03)


def test_noise_has_the_stated_level(still):
    assert np.std(still.tracked - still.reference) == pytest.approx(0.1 * np.sqrt(2), rel=0.02)


def test_shear_across_the_beam_decorrelates_as_theory_says():
    rad_per_um, slope_um_per_mm, sigma_mm = 4 * np.pi / 308, 60, 0.4

    def sheared(points, push):
        return slope_um_per_mm * points.elevation_mm

    pair = image_pair(np.random.default_rng(1), sheared, Scan(lines=48), Beam(), snr_db=80)
    alike = np.vdot(pair.reference, pair.tracked) / np.vdot(pair.reference, pair.reference)
    spread_rad = rad_per_um * slope_um_per_mm * sigma_mm / np.sqrt(2)
    assert abs(alike) == pytest.approx(np.exp(-(spread_rad**2) / 2), abs=0.02)


def test_the_papers_recipe_has_its_observables():
    rng = np.random.default_rng(2)
    lines = stacked([paper_pair(rng) for _ in range(100)])
    assert 2 < lines.truth_um.std() < 5
    assert rms_um("loupas", lines) == pytest.approx(0.75, abs=0.12)
