"""The time slider, and the plots of a line, a point and the segments."""

import threading
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ARFIDisplacementLib.core.errors import ArfiError
from ARFIDisplacementLib.result import Result
from ARFIDisplacementLib.scene.nodes.archive import Archive
from ARFIDisplacementLib.scene.presenter.panel_state import panel_state
from ARFIDisplacementLib.scene.views.plots import _axis_range

from . import phantom
from .phantom import HEALTHY_RAS, LESION_RAS, RECOVERY, pixel, table_of


def plotted(scene):
    """The series in each plot view, as (x, y) by name."""
    found = {}
    for view in filter(
        None, (scene.GetSingletonNode(f"PlotView{n}", "vtkMRMLPlotViewNode") for n in "123")
    ):
        chart = view.GetPlotChartNode()
        for index in range(chart.GetNumberOfPlotSeriesNodes() if chart else 0):
            series = chart.GetNthPlotSeriesNode(index)
            table = table_of(series.GetTableNode())
            columns = series.GetXColumnName(), series.GetYColumnName()
            found[series.GetName()] = tuple(np.array(table[name]) for name in columns)
    return found


def times_shown(presenter):
    """Each time that comes onto the screen, until there is no more work."""
    shown_ms = presenter.case.state.time_ms
    while presenter.step():
        if shown_ms != (shown_ms := presenter.case.state.time_ms):
            yield shown_ms


def test_a_time_step_converts_what_is_shown_at_once_and_the_rest_later(
    application, presenter, segmented_case
):
    case, nodes = segmented_case, phantom.node_ids(segmented_case.record.scene)
    before = pixel(application, "Red", HEALTHY_RAS)
    case.set_time(0.9)
    assert case.state.time_ms == 1.0
    assert pixel(application, "Red", HEALTHY_RAS).sum() < 0.6 * before.sum()
    assert "displacement_loupas" in case.layers.outdated()

    presenter.wait()
    table = table_of(case.get("table"))
    assert table["Time (ms)"] == [1.0]
    assert table["Background mean (µm) Loupas"] == [pytest.approx(0.25 * 9, abs=0.01)]
    assert not case.layers.outdated()
    assert phantom.node_ids(case.record.scene) == nodes
    with pytest.raises(ArfiError, match="outside the ensemble"):
        case.set_time(7)


def test_a_dragged_slider_skips_times_and_never_converts_on_the_gui_thread(
    presenter, segmented_case, monkeypatch
):
    threads, convert = set(), Result.volume
    monkeypatch.setattr(
        Result, "volume", lambda *given: threads.add(threading.current_thread()) or convert(*given)
    )
    for time_ms in (1.0, 0.5, 0.25):
        segmented_case.set_time(time_ms, wait=False)
    assert (segmented_case.state.time_ms, panel_state(presenter).time_index) == (0.5, 0)
    assert list(times_shown(presenter)) == [1.0, 0.25]
    (row,) = panel_state(presenter).measurements
    assert row.by_method["cnn"].background.mean == pytest.approx(0.5 * 8, abs=0.01)
    assert threads
    assert threading.main_thread() not in threads


def test_a_rerun_shows_nothing_that_was_prepared_from_the_former_result(presenter, case):
    archive, result = Archive(), phantom.known_result()
    replace(result, maps={key: 2 * each for key, each in result.maps.items()}).save(archive.path)
    doubled = Result.load(archive.path)
    case.set_result(archive, doubled, {name: doubled.volume(name) for name in case.layers.volumes})
    case.set_time(1.0)
    shown = phantom.bridge.volume_of(case.volume("cnn")).array
    np.testing.assert_array_equal(shown, doubled.volume("cnn", 1.0).array)


def test_playing_loops_over_the_times_and_shows_no_stale_cnr(presenter, segmented_case):
    presenter.play(True)
    assert list(islice(times_shown(presenter), 4)) == [1.0, 0.25, 0.5, 1.0]
    assert not panel_state(presenter).measurements
    presenter.play(False)
    presenter.wait()
    assert panel_state(presenter).measurements
    assert not presenter.step()


def test_a_click_plots_its_line_its_correlation_and_its_curve(presenter, case):
    case.pick_point()
    interaction = case.record.scene.GetFirstNodeByClass("vtkMRMLInteractionNode")
    assert interaction.GetCurrentInteractionMode() == interaction.Place
    for click in (HEALTHY_RAS, LESION_RAS):
        case.get("point").AddControlPointWorld(*click)
        presenter.wait()
    assert case.get("point").GetNumberOfControlPoints() == 1

    series = plotted(case.record.scene)
    depth_mm, cnn_um = series["CNN"]
    stiff_mm = depth_mm[cnn_um < 5]
    assert stiff_mm.mean() == pytest.approx(np.hypot(*LESION_RAS[:2]) - 10, abs=0.2)
    stored = {"abs": phantom.STORED_TO_UM}
    assert series["Loupas"][1] - cnn_um == pytest.approx(np.full(len(depth_mm), 1.6), **stored)
    assert series["Correlation"][1] == pytest.approx(1 - depth_mm / 200, abs=1e-4)
    assert series["Point, CNN"][1] == pytest.approx(RECOVERY * 3.3, **stored)

    case.set_time(0.25)
    presenter.wait()
    assert plotted(case.record.scene)["CNN"][1] == pytest.approx(cnn_um / 2, **stored)

    case.plot_line((0.0, -20.0, 0.0))
    assert {chart.GetTitle() for chart in case.record.with_prefix("chart.").values()} == {
        "No estimate here"
    }


def test_segments_plot_their_mean_against_time(segmented_case):
    segmented_case.add_lesion()
    segmented_case.plot_curves()
    series = plotted(segmented_case.record.scene)
    assert np.isnan(series["Lesion 2, CNN"][1]).all(), "nothing is painted yet"
    assert series["Lesion, CNN"][0] == pytest.approx(phantom.TIMES_MS)
    assert series["Lesion, CNN"][1] == pytest.approx(RECOVERY * phantom.LESION_UM, abs=0.02)
    assert series["Healthy, CNN"][1] == pytest.approx(RECOVERY * phantom.HEALTHY_UM, abs=0.02)


def test_closed_plots_leave_only_their_empty_views(segmented_case):
    scene = segmented_case.record.scene
    before = phantom.node_ids(scene)
    segmented_case.plot_line(LESION_RAS)
    segmented_case.plot_curves()
    segmented_case.plot_line(None)
    segmented_case.plot_curves(False)
    assert all(id_.startswith("vtkMRMLPlotViewNode") for id_ in phantom.node_ids(scene) - before)


def test_the_difference_follows_the_time_too(case):
    case.compare()
    case.set_time(1.0)
    shown = phantom.bridge.volume_of(case.layers.volumes["difference"]).array
    np.testing.assert_allclose(shown, case.result.volume("difference", 1.0).array, atol=1e-5)


@given(st.lists(st.integers(-(10**6), 10**6).map(lambda n: n / 1000) | st.just(np.nan), min_size=1))
def test_an_axis_encloses_its_values_and_is_never_empty(values):
    low, high = _axis_range(np.array(values))
    assert low < high
    assert all(low - 1e-9 <= value <= high + 1e-9 for value in values if np.isfinite(value))
