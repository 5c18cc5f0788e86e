import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError
from ARFIDisplacementLib.simulation import sphere_case
from ARFIDisplacementLib.simulation.beam import Beam, Scan
from ARFIDisplacementLib.simulation.ensemble import EnsembleImager
from ARFIDisplacementLib.simulation.imaging import Imager, rms
from ARFIDisplacementLib.simulation.mechanics.field import NODE_ELEVATION_MM, NODE_LATERAL_MM
from ARFIDisplacementLib.simulation.scatterers import scatter


@pytest.mark.parametrize(("lines", "bulk_um"), [(12, 0), (10, -25), (12, 310)])
def test_a_frame_is_the_echo_of_scatterers_that_each_move(lines, bulk_um):
    scan, beam = Scan(lines=lines, samples=60), Beam(downshift_hz_per_mm=8e3)
    points = scatter(np.random.default_rng(0), scan, beam, 40)

    def moved_um(x, y, depth_mm):
        return bulk_um + 8 + 0.2 * depth_mm + 3 * x - 6 * x**2 + y - 3 * y**2

    exact = Imager(scan, beam, points, 1.0)
    lateral_mm, elevation_mm, depth_mm = exact.points
    expected = exact.echo(
        moved_um(lateral_mm - scan.push_lateral_mm[exact.push], elevation_mm, depth_mm)
    )
    nodes_um = moved_um(NODE_LATERAL_MM[:, None], NODE_ELEVATION_MM[:, None], scan.depth_mm)
    quick = EnsembleImager(scan, beam, points, np.ones_like(points.depth_mm))
    found = quick.echo(np.repeat(nodes_um[:, None], 3, axis=1))
    assert rms(found - expected) < 0.01 * rms(expected)


def test_every_beams_echo_moves_as_its_truth_says():
    case = sphere_case(planes=1, lines=32, snr_db=50, track_times_ms=(0.5, 1.0, 2.0))
    iq, truth_um = case.beams.read_iq(0), case.beams.truth_um(0)
    assert iq.shape == truth_um.shape == (5, 8, 16, 240)
    focus = np.s_[..., 100:180]
    turned = (iq * iq[1].conj())[focus].sum(axis=(1, 3))
    found_um = -np.angle(turned) * 1540e6 / (4 * np.pi * (5e6 - 8e3 * 21.5))
    np.testing.assert_allclose(found_um, truth_um[focus].mean(axis=(1, 3)), atol=0.3)


def test_beams_at_one_place_share_their_speckle_and_hold_the_images_lines():
    case = sphere_case(planes=1, lines=40, samples=64, snr_db=60)
    beams, iq = case.beams, case.beams.read_iq(0, [0])[0]
    image = case.acquisition.read_iq(0, [0])[0]
    np.testing.assert_array_equal(iq[:, beams.on_axis_beams].reshape(40, 64), image)
    lateral_mm = beams.push_lateral_mm[:, None] + beams.beam_offset_mm
    np.testing.assert_allclose(
        lateral_mm[:, beams.on_axis_beams].ravel(), case.acquisition.fan.lateral_mm, atol=1e-9
    )
    assert lateral_mm[4, 15] == pytest.approx(lateral_mm[9, 11])  # Beyond the image's last line.
    assert rms(iq[4, 15] - iq[9, 11]) < 0.01 * rms(iq)
    assert rms(iq[4, 15]) == pytest.approx(1000, rel=0.25)


def test_a_push_without_all_its_lines_has_no_beams():
    with pytest.raises(ArfiError, match="multiple of 4"):
        _ = sphere_case(lines=6).beams
