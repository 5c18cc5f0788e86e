"""The peers that are written here do the same job as we do."""

import numpy as np
import pytest

from ARFIDisplacementLib.core.fan import Fan
from ARFIDisplacementLib.core.sampling import Sampling
from ARFIDisplacementLib.scan_conversion import Grid, scan_convert
from Testing.benchmarks.speed import plain_scipy
from Testing.formats import truth


@pytest.mark.parametrize("peer", [plain_scipy.loupas, plain_scipy.lean_loupas, plain_scipy.ncc])
def test_each_finds_a_known_shift_of_an_echo_below_the_demodulation_frequency(peer):
    iq = (truth.analytic_echoes(echo_hz=4.5e6) / truth.carrier())[truth.TARGET_PLANE]
    found_um = peer(iq[1], iq[-1], Sampling(10e6, truth.CARRIER_HZ))
    assert np.median(found_um[truth.TARGET_LINE]) == pytest.approx(truth.SHIFT_UM, rel=0.02)


def test_map_coordinates_gives_our_volume():
    fan = Fan(truth.ANGLE_DEG, truth.LATERAL_MM, truth.DEPTH_MM, truth.RADIUS_MM)
    values = np.random.default_rng(0).random(fan.shape, np.float32)
    theirs = plain_scipy.scan_convert(values, fan, Grid.around([fan], 0.2))
    inside = np.isfinite(theirs)
    assert inside.mean() > 0.5
    np.testing.assert_allclose(scan_convert(values, fan).array[inside], theirs[inside], atol=1e-3)
