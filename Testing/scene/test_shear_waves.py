"""Shear-wave speed beside the displacement, its ratio, and the wave under a click."""

from dataclasses import replace

import numpy as np
import pytest

from ARFIDisplacementLib.core.quantities import SHEAR_WAVE_QUALITY, SHEAR_WAVE_SPEED
from ARFIDisplacementLib.result import ShearWaves
from ARFIDisplacementLib.scene.views import slices, waves

from .phantom import FAN, HEALTHY_RAS, both_balls, known_result, table_of
from .test_time_and_plots import plotted


def write_result_with_waves(path):
    """The ball has 4.5 m/s in 3, and every stored wave runs at 3."""
    result = known_result()
    um = result.samples("cnn")
    speed_m_s = np.where(um < (np.nanmin(um) + np.nanmax(um)) / 2, 4.5, 3).astype(np.float32)
    push_mm, offset_mm = np.arange(-10, 11, 2.5), np.array([-4.0, -3, -2, 2, 3, 4])
    time_ms = np.arange(0.1, 2, 0.05)
    pulses = np.exp(-(((time_ms - np.abs(offset_mm[:, None]) / 3) / 0.2) ** 2))
    shape = FAN.shape[0], len(push_mm), len(offset_mm), 2, len(time_ms)
    velocity = np.broadcast_to(pulses[:, None], shape).astype(np.float16)
    stored = ShearWaves(push_mm, np.tile(offset_mm, (9, 1)), np.array([5, 15]), time_ms, velocity)
    maps = {SHEAR_WAVE_SPEED: speed_m_s, SHEAR_WAVE_QUALITY: np.full_like(speed_m_s, 0.8)}
    replace(result, maps=result.maps | maps, waves=stored).save(path)
    return path


@pytest.fixture
def wave_case(presenter, tmp_path):
    presenter.open(write_result_with_waves(tmp_path / "result.h5"), {})
    presenter.wait()
    return presenter.case


def test_the_speed_lies_beside_the_displacement_and_has_a_ratio(scene, presenter, wave_case):
    wave_case.show_shear_waves("Coronal")
    views = [slices.composite_node(scene, view) for view in ("Red", "Green", "Yellow")]
    expected = [wave_case.volume(name) for name in ("cnn", SHEAR_WAVE_SPEED, SHEAR_WAVE_QUALITY)]
    assert [view.GetForegroundVolumeID() for view in views] == [each.GetID() for each in expected]

    wave_case.add_segments(both_balls())
    wave_case.measure_quantity("shear_wave_speed")
    presenter.wait()
    assert table_of(wave_case.get("table"))["Ratio"] == pytest.approx([1.5], rel=0.01)


def test_a_click_plots_the_wave_and_a_line_through_its_crests(scene, wave_case):
    wave_case.plot_line(HEALTHY_RAS)
    series = plotted(scene)
    time_ms, line_mm = series[waves.FITTED]
    tracks = [name for name in series if name.endswith(" mm")]
    assert len(tracks) == 3
    for name in tracks:
        crest = series[name][1].argmax()
        assert line_mm[crest] == pytest.approx(float(name.split()[0]), abs=0.2)
    assert np.nanmedian(np.abs(np.diff(line_mm) / np.diff(time_ms))) == pytest.approx(3)
    assert wave_case.get("chart.2").GetTitle() == "Shear wave: 3.00 m/s"
