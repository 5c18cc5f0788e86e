"""Opening, applying, cancelling and closing."""

import shutil
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from ARFIDisplacementLib import read_segmentation
from ARFIDisplacementLib.core.errors import ArfiError
from ARFIDisplacementLib.scene.presenter.presenter import Presenter
from ARFIDisplacementLib.scene.views import slices

from . import phantom

QUICK = {"method": "loupas", "spacing_mm": 0.8}


def snapshot(scene):
    scene.SetSaveToXMLString(True)
    scene.Commit()
    return scene.GetSceneXMLString()


@pytest.fixture
def applied(presenter, small_case_file):
    presenter.open(small_case_file, {})
    presenter.wait()
    presenter.apply(**QUICK)
    presenter.wait()
    return presenter.case


@pytest.fixture
def endless(scene, applied):
    """A second presenter, in the middle of a job that never ends, and that job."""
    job = SimpleNamespace(running=True, progress=(0.5, "Estimating"), stopped=False)

    @contextmanager
    def start(*_):
        try:
            yield job
        finally:
            job.stopped = True

    presenter = Presenter(scene, start)
    presenter.apply()
    assert presenter.step()
    yield presenter, job
    presenter.close()


def test_running_again_updates_the_same_nodes_and_keeps_the_users_work(
    presenter, applied, small_case_file
):
    applied.add_segments(read_segmentation(small_case_file.with_suffix(".seg.nrrd")).segments)
    applied.set_transform(phantom.rigid(applied.record.scene))
    applied.show("correlation")
    presenter.wait()
    red = slices.slice_node(applied.record.scene, "Red")
    red.SetSliceOffset(3.0)
    nodes, noisy = (
        phantom.node_ids(applied.record.scene),
        applied.updater.measurements[0].by_method["loupas"],
    )
    assert noisy.contrast < -0.3, "the simulated lesion is stiff"

    presenter.apply(kernel_wavelengths=6, spacing_mm=0.6)
    presenter.wait()
    assert phantom.node_ids(applied.record.scene) == nodes
    assert applied.volume("loupas").GetSpacing() == pytest.approx((0.6,) * 3)
    assert applied.updater.measurements[0].by_method["loupas"].cnr > noisy.cnr
    assert (applied.state.overlay, red.GetSliceOffset()) == ("correlation", pytest.approx(3.0))


def test_a_failure_leaves_the_scene_as_it_was(presenter, applied, tmp_path):
    before = snapshot(applied.record.scene)
    presenter.apply(time_ms=99)
    with pytest.raises(ArfiError, match="outside the ensemble"):
        presenter.wait()
    (tmp_path / "empty.h5").touch()
    presenter.open(tmp_path / "empty.h5", {})
    with pytest.raises(ArfiError, match=r"empty\.h5"):
        presenter.wait()
    with pytest.raises(ArfiError, match="Unknown settings: methd"):
        presenter.apply(methd="cnn")
    assert snapshot(applied.record.scene) == before
    assert not presenter.busy


def test_a_cancel_stops_the_job_and_leaves_the_scene_as_it_was(endless):
    presenter, job = endless
    before = snapshot(presenter.scene)
    assert presenter.work.progress == (pytest.approx(0.5, abs=0.05), "Estimating")
    with pytest.raises(ArfiError, match="still running"):
        presenter.apply()
    with pytest.raises(ArfiError, match="Cancelled"):
        presenter.wait(idle=presenter.cancel)
    assert job.stopped
    assert snapshot(presenter.scene) == before


def test_closing_the_scene_stops_the_job(endless):
    presenter, job = endless
    presenter.scene.Clear()
    assert job.stopped
    assert not presenter.step()
    assert presenter.cases == []


def test_a_result_whose_case_was_closed_meanwhile_is_dropped(presenter, applied):
    presenter.apply()
    presenter.step()
    presenter.remove(applied)
    presenter.wait()
    assert presenter.scene.GetNumberOfNodesByClass("vtkMRMLVolumeNode") == 0


def test_two_cases_take_turns_in_the_views(presenter, segmented_case, small_case_file):
    presenter.open(small_case_file, {})
    presenter.wait()
    presenter.apply(**QUICK)
    presenter.wait()
    first, second = presenter.cases
    outlines = first.get("segmentation")
    assert (slices.is_shown(first.layers), slices.is_shown(second.layers)) == (False, True)
    assert not outlines.GetDisplayVisibility()

    presenter.remove(second)
    assert slices.is_shown(first.layers)
    assert outlines.GetDisplayVisibility()
    presenter.remove(first)
    assert outlines.GetScene(), "segments are the user's work"
    assert presenter.scene.GetNumberOfNodesByClass("vtkMRMLVolumeDisplayNode") == 0


def test_reading_with_other_options_never_moves_tissue_under_the_segments(presenter, applied):
    presenter.open(applied.state.source, {})
    presenter.wait()
    assert presenter.cases == [applied]
    presenter.open(applied.state.source, {"probe_radius_mm": 15})
    presenter.wait()
    assert presenter.case != applied
    assert applied.state.read_options == {}


def test_a_stored_result_needs_its_file_no_longer(presenter, known_result_file, tmp_path):
    shutil.copy(known_result_file, tmp_path)
    presenter.open(tmp_path, {})
    presenter.wait()
    (tmp_path / "result.h5").unlink()
    presenter.case.set_time(1.0)
    assert presenter.case.name == tmp_path.name
    presenter.apply()
    with pytest.raises(ArfiError, match="stored result"):
        presenter.wait()


def test_volumes_that_the_user_deletes_do_no_harm(presenter, segmented_case):
    for node in segmented_case.layers.volumes.values():
        presenter.scene.RemoveNode(node)
    presenter.wait()
    assert not segmented_case.layers.has_result
    assert segmented_case.updater.measurements == []


def test_the_report_has_the_tables_numbers_wherever_the_case_was_moved(
    presenter, segmented_case, tmp_path
):
    segmented_case.set_transform(phantom.rigid(presenter.scene))
    segmented_case.layers.anchor.HardenTransform()
    segmented_case.mirror()
    segmented_case.add_lesion()  # still empty
    presenter.write_report(tmp_path / "report.html")
    presenter.wait()
    page = (tmp_path / "report.html").read_text()
    assert "Mirror of Lesion" in page
    for found in segmented_case.updater.measurements[0].by_method.values():
        assert f"{found.cnr:.2f}" in page


def test_a_closed_case_leaves_no_outline_over_the_next_one(presenter, segmented_case):
    segments = segmented_case.get("segmentation")
    presenter.remove(segmented_case)
    assert segments.GetScene()
    assert not segments.GetDisplayVisibility()
