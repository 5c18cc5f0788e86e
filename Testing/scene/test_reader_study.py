"""A reader at work on real MRML, and what `arfi batch` then finds."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import slicer

from ARFIDisplacementLib import ArfiError, read_segmentation
from ARFIDisplacementLib.batch.cases import cases_in_folder
from ARFIDisplacementLib.batch.outlines import centre_mm, open_outlines
from ARFIDisplacementLib.batch.worklist import write_worklist
from ARFIDisplacementLib.formats.segmentation import write_segmentation
from ARFIDisplacementLib.scene.nodes.record import nodes_of
from ARFIDisplacementLib.scene.nodes.segments import segment_names
from ARFIDisplacementLib.scene.presenter.presenter import Presenter
from Testing.batch.running import write_tiny_case

from . import phantom
from .phantom import HEALTHY_RAS, LESION_RAS, paint


@pytest.fixture(scope="module")
def prepared(tmp_path_factory, known_result_file):
    """Three cases with their results, which the reader CD has read."""
    folder = tmp_path_factory.mktemp("prepared")
    write_tiny_case(folder / "scan.h5")
    for name in ("p1", "p2", "p3"):
        (folder / "study/results" / name).mkdir(parents=True)
        shutil.copy(folder / "scan.h5", folder / f"study/{name}.h5")
        shutil.copy(known_result_file, folder / "study/results" / name)
        shutil.copy(folder / "scan.seg.nrrd", folder / f"study/{name}.CD.seg.nrrd")
    results = folder / "study/results"
    write_worklist(cases_in_folder(folder / "study", results, {}), results, results)
    return folder / "study"


@pytest.fixture
def folder(prepared, tmp_path):
    return shutil.copytree(prepared, tmp_path / "moved")


@pytest.fixture
def study(presenter, folder):
    presenter.study.open(folder, "AB")
    presenter.wait()
    return presenter.study


def reads(folder):
    """AB's lesions by case, as a cohort's run gets them."""
    cases = cases_in_folder(folder, folder / "results", {})
    found = {c.name: open_outlines([r for r in c.readings if r.reader == "AB"]) for c in cases}
    assert all(each[0].lesions or each[0].has_no_lesion for each in found.values() if each)
    return {name: list(each[0].lesions) for name, each in found.items() if each}


def settle(presenter):
    while presenter.step():
        pass


def test_each_read_is_saved_where_the_cohort_finds_it(study, presenter, scene, folder):
    paint(presenter.case.get("segmentation"), "Lesion", LESION_RAS, 2)
    study.set_score("Lesion", 4)
    (painted,) = study.read.outlines.lesions
    for _ in range(2):
        study.next()
        presenter.wait()
    study.set_no_lesion()
    found = reads(folder)
    assert list(found) == ["p1", "p3"]  # p2 was only looked at.
    assert (found["p1"][0].score, found["p3"]) == (4, [])
    np.testing.assert_allclose(centre_mm(found["p1"][0]), LESION_RAS, atol=0.1)

    (node,) = nodes_of(scene, "vtkMRMLSegmentationNode")
    assert list(segment_names(node).values()) == ["Lesion", "Healthy"]
    assert (len(presenter.cases), study.read.outlines.lesions) == (1, ())

    before = (folder / "p1.AB.seg.nrrd").stat().st_mtime_ns
    study.go_to(0)
    presenter.wait()
    assert (folder / "p1.AB.seg.nrrd").stat().st_mtime_ns == before
    study.set_score("Lesion", 5)
    (again,) = reads(folder)["p1"]
    assert again.score == 5
    np.testing.assert_array_equal(again.mask, painted.mask)
    np.testing.assert_allclose(again.ijk_to_ras, painted.ijk_to_ras, atol=1e-6)


def test_work_survives_a_crash_and_half_a_read_is_no_negative_read(study, presenter, scene, folder):
    paint(presenter.case.get("segmentation"), "Lesion", LESION_RAS, 2)
    study.next()
    presenter.wait()
    paint(presenter.case.get("segmentation"), "Healthy", HEALTHY_RAS, 2)
    settle(presenter)
    after_crash = shutil.copytree(folder, folder.with_name("after"))
    assert list(reads(after_crash)) == ["p1"]

    scene.Clear()
    restarted = Presenter(scene, phantom.inline_job)
    restarted.study.open(after_crash / "results", "ab")
    restarted.wait()
    assert (restarted.study.index, restarted.study.done) == (1, {0})
    restarted.study.set_no_lesion()
    restarted.close()
    assert read_segmentation(after_crash / "p2.AB.seg.nrrd").find("Healthy").mask.any()


@pytest.mark.parametrize("closing", ["case", "scene", "application"])
def test_closing_saves_the_last_stroke(study, presenter, scene, folder, closing):
    paint(presenter.case.get("segmentation"), "Lesion", LESION_RAS, 2)
    close = {"case": lambda: presenter.remove(presenter.case), "scene": scene.Clear}
    close.get(closing, presenter.close)()
    settle(presenter)
    assert len(reads(folder)["p1"]) == 1


def test_a_lesion_ends_no_lesion_and_erasing_it_leaves_the_case_unread(study, presenter, folder):
    study.set_no_lesion()
    paint(presenter.case.get("segmentation"), "Lesion", LESION_RAS, 2)
    with pytest.raises(ArfiError, match="Erase it first"):
        study.set_no_lesion()
    segmentation = presenter.case.get("segmentation").GetSegmentation()
    segmentation.RemoveSegment(segmentation.GetSegmentIdBySegmentName("Lesion"))
    settle(presenter)
    assert (reads(folder), study.done) == ({}, set())


def test_a_read_under_a_transform_is_saved_in_the_scans_frame(study, presenter, scene, folder):
    presenter.case.add_segments([replace(phantom.both_balls()[0], name="Lesion 2")])
    presenter.case.set_transform(phantom.rigid(scene))
    presenter.wait()
    np.testing.assert_allclose(centre_mm(reads(folder)["p1"][0]), LESION_RAS, atol=0.1)


def test_a_case_that_cannot_be_saved_stays_open(study, presenter, folder):
    paint(presenter.case.get("segmentation"), "Lesion", LESION_RAS, 2)
    (folder / "p1.AB.seg.nrrd").mkdir()
    with pytest.raises(ArfiError, match=r"p1\.AB\.seg\.nrrd"):
        study.next()
    settle(presenter)
    assert (study.index, presenter.case.name, bool(study.save_error)) == (0, "p1", True)
    (folder / "p1.AB.seg.nrrd").rmdir()
    study.next()
    assert list(reads(folder)) == ["p1"]


def test_a_damaged_read_is_never_replaced_and_can_be_passed(study, presenter, folder):
    (folder / "p2.AB.seg.nrrd").write_text("damaged")
    study.next()
    with pytest.raises(ArfiError, match=r"p2\.AB\.seg\.nrrd"):
        presenter.wait()
    study.next()
    presenter.wait()
    assert (presenter.case.name, (folder / "p2.AB.seg.nrrd").read_text()) == ("p3", "damaged")


def test_outlines_that_were_open_before_are_hidden_and_not_saved(presenter, folder):
    presenter.open(folder / "results/p1", {})
    presenter.wait()
    presenter.case.add_segments(phantom.both_balls())
    theirs = presenter.case.get("segmentation")
    presenter.study.open(folder, "AB")
    presenter.wait()
    assert (theirs.GetDisplayVisibility(), reads(folder)) == (0, {})


@pytest.mark.parametrize("name", ["", "../AB", "A.B", "my-label"])
def test_a_name_that_a_file_cannot_carry_is_refused(presenter, tmp_path, name):
    with pytest.raises(ArfiError, match="reader's name"):
        presenter.study.open(tmp_path, name)


def test_slicer_keeps_a_score_in_the_files_that_it_reads_and_writes(scene, tmp_path):
    path = tmp_path / "read.seg.nrrd"
    write_segmentation([replace(phantom.both_balls()[0], score=3.5)], path)
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode")
    storage = scene.AddNode(slicer.vtkMRMLSegmentationStorageNode())
    storage.SetFileName(str(path))
    assert storage.ReadData(node)
    path.unlink()
    assert storage.WriteData(node)
    assert read_segmentation(path).segments[0].score == 3.5
