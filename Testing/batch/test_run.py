import csv
import json
import os
import pickle
import shutil
from dataclasses import replace

import h5py
import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError, read_segmentation
from ARFIDisplacementLib.batch.cases import CohortCase
from ARFIDisplacementLib.batch.options import ReviewOptions
from ARFIDisplacementLib.batch.plan import Plan
from ARFIDisplacementLib.formats.segmentation import write_segmentation
from Testing.batch.running import QUICK, table_of
from Testing.review.pages import Page


def test_the_command_measures_good_cases_and_names_the_bad(make_cohort, tmp_path, run_arfi):
    cohort, out = make_cohort("bad", "good"), tmp_path / "out"
    (cohort / "bad.h5").write_bytes((cohort / "bad.h5").read_bytes()[:5000])
    shutil.copy(cohort / "good.seg.nrrd", cohort / "good.AB.seg.nrrd")
    (cohort / "good.CD.seg.nrrd").write_text("damaged")
    (cohort / "stray.seg.nrrd").touch()
    done = run_arfi("batch", cohort, "--out", out, "--spacing-mm", 0.6, "--workers", 1)
    assert done.exit_code == 1
    assert all(name in done.stderr for name in ("bad.h5", "good.CD.seg.nrrd", "stray.seg.nrrd"))

    rows = table_of(out)
    methods = ["cnn", "loupas", "loupas_matched"]
    assert [(row["case"], row["reader"], row["method"], row["status"]) for row in rows] == [
        ("bad", "", "", "failed"),
        *[("good", reader, method, "ok") for reader in ("AB", "") for method in methods],
        ("good", "CD", "", "failed"),
    ]
    assert "truncated" in rows[0]["error"]
    alone = run_arfi(
        *("cnr", out / "good" / "displacement_cnn.nrrd", cohort / "good.seg.nrrd", "--json"),
        *("--lesion", "Lesion", "--background", "Healthy"),
    )
    assert float(rows[1]["cnr"]) == pytest.approx(json.loads(alone.stdout)["cnr"])
    assert float(rows[1]["contrast"]) == pytest.approx(-0.5, abs=0.1)
    for file in out / "cohort.csv", out / "summary.html", out / rows[1]["report"]:
        assert tmp_path.name not in file.read_text(encoding="utf-8")
    assert "Not measured (CD)" in Page(out / rows[1]["report"]).text


def test_a_rerun_redoes_exactly_what_changed(make_cohort, run, tmp_path):
    cohort = make_cohort("a", "b")
    first, _ = run()
    again, work = run()
    assert (work, again.skipped, again.rows) == ([], 2, first.rows)

    lesion, healthy, *_ = read_segmentation(cohort / "a.seg.nrrd").segments
    swapped = [replace(lesion, name="Healthy"), replace(healthy, name="Lesion")]
    write_segmentation(swapped, cohort / "a.seg.nrrd")
    batch, work = run()
    assert work == ["review a"]
    assert batch.rows[0].lesion_mean_um == first.rows[0].background_mean_um

    with h5py.File(cohort / "b.h5", "r+") as file:
        file.attrs["probe_radius_mm"] = 10.5
    assert run()[1] == ["process b", "review b"]
    (tmp_path / "out/a/displacement_loupas.nrrd").unlink()
    (tmp_path / "out/b/report.html").unlink()
    assert run()[1] == ["process a", "review a", "review b"]
    assert run(range_um=(0, 5))[1] == ["review a", "review b"]
    for options in {"settings": QUICK.changed(time_ms=0.75)}, {"read_options": {"midline_deg": 0}}:
        assert len(run(**options)[1]) == 4
    assert not list(tmp_path.glob("out/*/earlier-*"))


def test_a_result_replaced_by_hand_is_not_taken_for_the_batchs(
    make_cohort, run, tmp_path, run_arfi
):
    cohort = make_cohort("a")
    first, _ = run()
    options = "--method", "loupas", "--spacing-mm", 0.6, "--kernel-wavelengths", 7.5
    run_arfi("process", cohort / "a.h5", "--out", tmp_path / "out/a", *options)
    assert run()[0].rows == first.rows


def test_a_case_that_breaks_loses_its_old_numbers_and_is_tried_again(make_cohort, run):
    cohort = make_cohort("a")
    first, _ = run()
    (cohort / "a.h5").write_bytes(b"")
    assert [(row.status, row.cnr) for row in run()[0].rows] == [("failed", None)]
    make_cohort("a")
    assert run()[0].rows == first.rows


def test_a_case_without_a_segmentation_still_has_its_row(make_cohort, run):
    (make_cohort("a") / "a.seg.nrrd").unlink()
    batch, _ = run()
    assert [(row.case, row.status) for row in batch.rows] == [("a", "no segmentation")]
    assert not batch.failures


@pytest.mark.parametrize("out", ["cohort", "cohort/results"])
def test_results_inside_the_cohort_are_never_taken_for_cases(make_cohort, run, out):
    make_cohort("a")
    run(out=out)
    batch, work = run(out=out)
    assert (work, [row.case for row in batch.rows], batch.unused) == ([], ["a"], [])


def test_files_that_might_have_been_meant_are_listed(make_cohort, run):
    cohort = make_cohort("a")
    (cohort / "more").mkdir()
    (cohort / "notes.txt").touch()
    (cohort / "a-mri.nrrd").touch()
    np.save(cohort / "more/undescribed.npy", np.ones((2, 2)))
    assert [file.name for file in run()[0].unused] == ["a-mri.nrrd", "undescribed.npy"]


def test_a_worker_elsewhere_finds_the_files_that_options_name(make_cohort, tmp_path, monkeypatch):
    case = CohortCase("a", make_cohort("a") / "a.h5")
    monkeypatch.chdir(tmp_path)
    np.savetxt("angles.csv", np.arange(7))
    planned = Plan(tmp_path / "out", QUICK, {"angle_deg": "angles.csv"}, ReviewOptions()).task(case)
    monkeypatch.chdir(tmp_path.parent)
    assert pickle.loads(pickle.dumps(planned)).source.read().fan.angle_deg.tolist() == list(
        range(7)
    )


def test_a_case_in_a_subfolder_keeps_its_result_when_a_namesake_joins(make_cohort, run):
    make_cohort("p1/scan")
    run()
    make_cohort("p2/scan")
    assert run()[1] == ["process p2/scan", "review scan"]


def test_cases_that_took_another_frame_are_not_pooled(make_cohort, run):
    with h5py.File(make_cohort("a", "b", "c") / "b.h5", "r+") as file:
        file["arfi/time_ms"][2] = 0.54
    batch, _ = run()
    a, b, c = (row.settings_id for row in batch.rows)
    assert a == c != b
    assert "These differ in: time_ms." in Page(batch.summary).text


def test_names_stay_text_and_results_stay_in_their_folder(make_cohort, run, tmp_path):
    names = ["=1+1", "../up", '<script>"é', "cohort.csv", "007", "@x", "NUL"]
    with (make_cohort("a") / "list.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [(name, "a.h5", "-2+3", "a.seg.nrrd") for name in names]
        csv.writer(file).writerows([("case", "path", "reader", "segmentation"), *rows])
    batch, _ = run(cohort="cohort/list.csv")
    assert [(row["case"], row["reader"]) for row in table_of(tmp_path / "out")] == [
        ("'" * (name[0] in "=@") + name, "'-2+3") for name in names
    ]
    assert {path.name for path in tmp_path.iterdir()} == {"cohort", "out"}
    assert [(tmp_path / "out" / row.report).read_text() for row in batch.rows] == names
    page = Page(batch.summary)
    assert [row[0] for row in page.rows[-len(names) :]] == names
    assert "script" not in page.tags


def test_the_cohorts_own_table_is_never_replaced(make_cohort, run):
    table = make_cohort("a") / "cohort.csv"
    table.write_text("case\na.h5\n")
    with pytest.raises(ArfiError, match="part of the input"):
        run(cohort="cohort/cohort.csv", out="cohort")
    assert table.read_text() == "case\na.h5\n"


@pytest.mark.parametrize("name", ["cohort.csv", "summary.html", "a/report.html"])
def test_a_file_that_the_user_edited_survives_a_rerun(make_cohort, run, tmp_path, name):
    make_cohort("a")
    run()
    edited = tmp_path / "out" / name
    edited.write_bytes(text := edited.read_bytes() + b"biopsy")
    for time_ms in (0.75, 0.5):
        assert not run(QUICK.changed(time_ms=time_ms))[0].failures
    kept = list((tmp_path / "out").rglob("earlier-*/*"))
    assert [(file.name, file.read_bytes()) for file in kept] == [(edited.name, text)]


@pytest.mark.parametrize("by_renaming", [True, False])
def test_large_files_of_equal_size_and_time_are_told_apart(make_cohort, run, by_renaming):
    a, b = (make_cohort(name) / f"{name}.h5" for name in "ab")
    for path, gain in ((a, 1), (b, -1)):
        with h5py.File(path, "r+") as file:
            file["arfi/iq"][...] = gain * file["arfi/iq"][()]
            file["padding"] = np.zeros(5_000_000, "u1")
        os.utime(path, (1e9, 1e9))
    run()
    if by_renaming:
        spare = a.rename(a.with_name("spare"))
        b.rename(a)
        spare.rename(b)
    else:
        for path, content in ((a, b.read_bytes()), (b, a.read_bytes())):
            path.write_bytes(content)
            os.utime(path, (1e9, 1e9))
    assert {"process a", "process b"} <= set(run()[1])


def test_no_report_is_headed_with_a_folders_name(make_cohort, run, tmp_path):
    cohort = make_cohort("Doe_Jane/scan", "Roe_Rick/planes")
    (cohort / "Roe_Rick/arfi.toml").write_text('data = "planes.h5"')
    (cohort / "list.csv").write_text("case\nDoe_Jane/scan.h5\nRoe_Rick")
    for given in ("cohort", "cohort/list.csv"):
        batch, _ = run(cohort=given)
        assert [(tmp_path / "out" / row.report).read_text() for row in batch.rows] == ["scan", ""]


def test_a_converted_case_counts_once_with_the_segmentations_of_both(make_cohort, run, run_arfi):
    cohort = make_cohort("a")
    run_arfi("convert", cohort / "a.h5", "--out", cohort / "native/b.h5")
    shutil.copy(cohort / "a.seg.nrrd", cohort / "native/b.XY.seg.nrrd")
    batch, _ = run()
    assert sorted((row.case, row.reader) for row in batch.rows) == [
        ("native/b", ""),
        ("native/b", "XY"),
    ]
    assert batch.unused == [cohort / "a.h5"]


def test_the_phantom_gets_the_cohorts_options_and_a_new_one_redoes_the_cases(make_cohort, run):
    cohort = make_cohort("a", "../phantom")
    for path in (cohort / "a.h5", phantom := cohort.with_name("phantom.h5")):
        with h5py.File(path, "r+") as file:
            del file.attrs["sound_speed_m_s"]
    options = {"read_options": {"sound_speed_m_s": 1540}}
    settings = QUICK.changed(normalize=str(phantom))
    assert not run(settings, **options)[0].failures
    assert run(settings, **options)[1] == []
    phantom.with_suffix(".toml").write_text("probe_radius_mm = 11")
    assert run(settings, **options)[1] == ["process a", "review a"]
