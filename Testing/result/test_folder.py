import errno
import os
import shutil
from pathlib import Path

import pytest

from ARFIDisplacementLib import ArfiError, Result, process, write_folder
from Testing.pipeline.ensemble.echoes import acquire

OF_LOUPAS = {
    "result.h5",
    "bmode.nrrd",
    "confidence.nrrd",
    "correlation.nrrd",
    "cause.nrrd",
    "displacement_loupas.nrrd",
}


@pytest.fixture(scope="module")
def results():
    return {method: process(acquire(), method=method) for method in ("both", "loupas")}


@pytest.fixture
def folder(results, tmp_path):
    """It holds a run of both methods."""
    write_folder(results["both"], tmp_path / "out")
    return tmp_path / "out"


def listing(folder):
    return {path.name for path in folder.iterdir()} - {".arfi-run.json"}


def contents(folder):
    return {path: path.is_dir() or path.read_bytes() for path in folder.rglob("*")}


def test_a_new_run_leaves_nothing_of_the_old_one_and_keeps_the_users_files(results, folder):
    own = {"lesion.seg.nrrd", "displacement_cnn_registered.nrrd", "notes.txt"}
    for name in own:
        (folder / name).write_text("mine")
    write_folder(results["loupas"], folder)
    assert listing(folder) == OF_LOUPAS | own
    assert Result.load(folder).methods == ("loupas",)


def test_what_was_changed_or_made_from_the_old_run_is_set_aside(results, folder):
    for name in ("scene.mrb", "report.html", "difference.nrrd"):
        (folder / name).write_text("an afternoon's work")
    write_folder(results["loupas"], folder)
    assert listing(folder) == OF_LOUPAS | {"earlier-1"}
    assert listing(folder / "earlier-1") == {"scene.mrb", "report.html", "difference.nrrd"}


def test_a_copied_folder_that_lost_its_manifest_is_not_mixed_either(results, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns(".*"))
    write_folder(results["loupas"], copy)
    assert listing(copy) == OF_LOUPAS | {"earlier-1"}
    assert listing(copy / "earlier-1") == listing(folder)


def test_a_cancelled_run_leaves_the_folder_as_it_was(results, folder):
    def cancel(fraction, step):
        if fraction > 0.5:
            raise KeyboardInterrupt

    before = contents(folder)
    with pytest.raises(KeyboardInterrupt):
        write_folder(results["loupas"], folder, cancel)
    assert contents(folder) == before


@pytest.mark.parametrize("failing_move", [1, 5, 12, 14])
def test_a_failure_while_files_are_swapped_is_undone(results, folder, monkeypatch, failing_move):
    moves = []

    def rename(source, target):
        moves.append(source)
        if len(moves) == failing_move:
            raise PermissionError(errno.EACCES, "Permission denied")
        os.rename(source, target)  # noqa: PTH104

    before = contents(folder)
    monkeypatch.setattr(Path, "rename", rename)
    with pytest.raises(ArfiError, match="permission is denied"):
        write_folder(results["loupas"], folder)
    assert contents(folder) == before


def test_the_draft_of_a_killed_run_is_cleared_up_a_day_later(results, folder):
    for name in ("0a1b2c", "draft-x_1y2z3w", "notes", "ffffff"):
        (folder / f".arfi-{name}").mkdir()
        if name != "ffffff":
            os.utime(folder / f".arfi-{name}", (0, 0))
    write_folder(results["loupas"], folder)
    assert listing(folder) == OF_LOUPAS | {".arfi-ffffff", ".arfi-notes"}


def test_a_loaded_result_can_be_written_over_its_own_folder(small_result_folder, tmp_path):
    copy = shutil.copytree(small_result_folder, tmp_path / "copy")
    write_folder(Result.load(copy), copy)
    visible = {name for name in listing(copy) if os.name != "nt" or not name.startswith(".")}
    assert visible == listing(small_result_folder)
