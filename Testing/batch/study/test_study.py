"""A simulated study whose answers are known, from its files to its tables and page."""

import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError, run_batch
from ARFIDisplacementLib.batch import case_review
from ARFIDisplacementLib.core.region import Segment
from ARFIDisplacementLib.formats.segmentation import write_segmentation
from Testing.batch.running import QUICK, InProcess, table_of
from Testing.review.pages import Page

GRID = np.array([[0.5, 0, 0, -15], [0, 0.5, 0, 14], [0, 0, 0.5, -6], [0, 0, 0, 1]])
RIGHT, MIDDLE, LEFT = (7, 21, 2), (0, 22, -2), (-7, 21, 2)


def ball(name, centre, score=None, radius_mm=2.0):
    points = np.indices((24, 28, 60))[::-1].T @ GRID[:3, :3] + GRID[:3, 3]
    mask = radius_mm > np.linalg.norm(points - centre, axis=-1).T
    return Segment(name, mask, GRID, score=score)


HEALTHY, EMPTY = ball("Healthy", (-3, 22, 3)), ball("Lesion", RIGHT, radius_mm=0)
READS = {
    "p1.Histology": [ball("Lesion", RIGHT), ball("Lesion 2", MIDDLE), HEALTHY],
    "p2.Histology": [ball("Lesion", RIGHT), HEALTHY],
    "p3.Histology": [ball("Prostate", MIDDLE, radius_mm=4), ball("Peripheral zone", LEFT)],
    "p4.Histology": [EMPTY],
    # AB finds two of three lesions, and marks one in a patient who has none.
    "p1.AB": [ball("Lesion", RIGHT, 5), replace(EMPTY, name="Lesion 2"), HEALTHY],
    "p2.AB": [ball("Lesion", (7.5, 21, 2), 3), HEALTHY],
    "p3.AB": [ball("Lesion", LEFT, 4), HEALTHY],
    "p4.AB": [HEALTHY],
    "p5.AB": [ball("Lesion", RIGHT, 5), HEALTHY],  # The reference has not read this case.
    # CD marks the wrong side, draws no background, and has not read p4.
    "p1.CD": [ball("Lesion", LEFT)],
    "p2.CD": [ball("Lesion", RIGHT)],
    "p3.CD": [EMPTY, HEALTHY],
}


@pytest.fixture(scope="module")
def processed(tiny_case_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "cohort").mkdir()
    for name, segments in READS.items():
        shutil.copy(tiny_case_file, folder / f"cohort/{name[:2]}.h5")
        write_segmentation(segments, folder / f"cohort/{name}.seg.nrrd")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(case_review, "write_review", lambda _, path, *rest, **more: path.touch())
        run_batch(
            folder / "cohort", folder / "out", QUICK, executor=InProcess(), reference_reader="AB"
        )
    return folder


@pytest.fixture
def study(processed, tmp_path):
    shutil.copytree(processed, tmp_path, dirs_exist_ok=True)
    return tmp_path / "cohort"


def by_reader(out, name="readers.csv"):
    return {row["reader"]: row for row in table_of(out, name)}


def numbers(row, *names):
    return pytest.approx([float(row[name]) for name in names])


def test_the_command_scores_each_reader(study, tmp_path, run_arfi):
    out = tmp_path / "out"
    options = "--method", "loupas", "--spacing-mm", 0.6, "--reference-reader", "histology"
    done = run_arfi("batch", study, "--out", out, *options)
    assert (done.exit_code, done.stderr) == (0, "")
    assert "skipped: 5" in done.stdout
    assert "AB: found 2 of 3 lesions in 4 cases" in done.stdout

    readers = by_reader(out)
    columns = "cases", "sensitivity", "ppv", "false_findings_per_patient", "specificity"
    assert list(readers) == ["AB", "CD"]
    assert numbers(readers["AB"], *columns) == [4, 2 / 3, 2 / 3, 1 / 4, 1 / 2]
    assert numbers(readers["CD"], *columns) == [3, 1 / 3, 1 / 2, 1 / 3, 1]
    assert [
        (r["case"], r["outcome"]) for r in table_of(out, "matches.csv") if r["reader"] == "AB"
    ] == [
        *[("p1", "found"), ("p1", "missed"), ("p2", "found"), ("p3", "false"), ("p4", "no lesion")]
    ]
    curve = [numbers(row, *list(row)[1:]) for row in table_of(out, "froc.csv")]
    assert curve == [[5, 0, 1 / 3], [4, 1 / 4, 1 / 3], [3, 1 / 4, 2 / 3]]

    rows = {(row["case"], row["reader"], row["lesion"]): row for row in table_of(out)}
    assert rows["p4", "AB", ""]["status"] == "no lesion"
    wrong_side = rows["p1", "CD", "Lesion"]
    assert (wrong_side["status"], wrong_side["place"]) == (
        "no background",
        "L 7.0, A 21.0, S 2.0 mm",
    )
    assert numbers(wrong_side, "lesion_x_mm", "lesion_y_mm", "lesion_z_mm") == LEFT

    page = Page(out / "summary.html")
    assert page.row("AB")[:2] == ["4", "2 of 3"]
    assert "usable read by Histology: 1 case of 5" in page.text
    assert "3 lesions in 4 patients, of whom 2 had none" in page.text
    pooled = [r for r in rows.values() if r["reader"] == "Histology" and r["cnr"]]
    pooled = [r for r in pooled if "moves more" not in r["caution"]]
    by_case = [[float(r["cnr"]) for r in pooled if r["case"] == case] for case in ("p1", "p2")]
    expected = np.mean([*map(np.mean, by_case)])
    assert page.row("Loupas")[:2] == ["2", f"{expected:.2f}"]


def test_readers_are_compared_without_a_reference(study, run, tmp_path):
    batch, _ = run()
    assert {(row.case, row.reader) for row in batch.failures} == {("p1", "CD"), ("p2", "CD")}
    pairs = {(r["reader"], r["against"]): r for r in table_of(tmp_path / "out", "agreement.csv")}
    shifted, truth = READS["p2.AB"][0].mask, READS["p2.Histology"][0].mask
    dice = (1 + (shifted & truth).sum() / truth.sum()) / 2
    assert numbers(pairs["AB", "Histology"], "cases", "kappa", "dice") == [4, 0.5, dice]
    assert by_reader(tmp_path / "out")["AB"]["sensitivity"] == ""
    assert not (tmp_path / "out/froc.csv").exists()


def test_a_new_outline_redoes_no_estimation_and_a_new_rule_no_case(study, run, tmp_path):
    write_segmentation([ball("Lesion", RIGHT)], study / "p1.CD.seg.nrrd")
    assert run(reference_reader="Histology")[1] == ["review p1"]
    assert numbers(by_reader(tmp_path / "out")["CD"], "ppv") == [1]
    assert run(reference_reader="Histology", max_distance_mm=0.2)[1] == []
    assert numbers(by_reader(tmp_path / "out")["AB"], "sensitivity") == [1 / 3]


@pytest.mark.parametrize(
    "names", [["Segment_1"], ["1"], ["Lesion", "Tumor or cyst"], ["Lesion"] * 2]
)
def test_an_unclear_read_is_left_out_and_never_taken_as_negative(study, run, names):
    segments = [ball(name, centre) for name, centre in zip(names, (RIGHT, LEFT), strict=False)]
    write_segmentation([*segments, HEALTHY], study / "p4.AB.seg.nrrd")
    batch, _ = run(reference_reader="Histology")
    assert {(row.case, row.reader) for row in batch.failures} == {("p4", "AB")}
    assert list(batch.study.reads["AB"]) == ["p1", "p2", "p3", "p5"]


def test_the_table_gives_scores_and_columns_that_stay_text(study, run, tmp_path):
    odd = "=<b>$x^$"
    with (study / "list.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [
                ("case", "reader", "lesion", "score", "Gleason", "status", odd),
                ("p1.h5", "Histology", "Lesion", "", "4+3", "", "007"),
                ("p1.h5", "Histology", "Lesion 2", "", "3+3", "", ""),
                ("p1.h5", "AB", "", "2,5", "", "", ""),
                ("p2.h5", "Histology", "", "", "4+3", "+done", odd),
                ("p2.h5", "AB", "", "", "", "", ""),
                ("p5.h5", "Histology", "None", "", "", "", ""),
                ("p5.h5", "AB", "", "", "", "", ""),
                ("p5.h5", odd, "none", "", "", "", ""),
            ]
        )
    options = {"cohort": "cohort/list.csv", "reference_reader": "Histology"}
    batch, _ = run(**options, split_by="gleason")
    assert [file.name for file in batch.unused] == ["p1.CD.seg.nrrd", "p2.CD.seg.nrrd"]
    rows = table_of(out := tmp_path / "out")
    assert [row["score"] for row in rows if row["reader"] == "AB"] == ["2.5", "3.0", "5.0"]
    assert [row["Gleason"] for row in rows[:3]] == ["4+3", "3+3", ""]
    assert (rows[3]["status"], rows[3]["table_status"], rows[3][f"'{odd}"]) == (
        "ok",
        "'+done",
        f"'{odd}",
    )
    assert '"007"' in batch.table.read_text()
    groups = {row["group"]: row for row in table_of(out, "groups.csv")}
    assert {name: row["sensitivity"] for name, row in groups.items()} == {
        "3+3": "0.0",
        "4+3": "1.0",
    }
    assert "ppv" not in groups["4+3"]

    batch, work = run(**options, split_by=odd)
    page = Page(batch.summary)
    assert (work, f"By {odd}" in page.text, "b" in page.tags) == ([], True, False)
    assert f"'{odd}" in by_reader(out)


def test_a_column_of_cases_splits_every_measure(study, run, tmp_path):
    (study / "list.csv").write_text("case,site\np1.h5,North\np2.h5,South\np3.h5,north\np4.h5,")
    run(cohort="cohort/list.csv", reference_reader="Histology", split_by="site")
    groups = [row for row in table_of(tmp_path / "out", "groups.csv") if row["reader"] == "AB"]
    assert [(row["group"], row["cases"], row["ppv"], row["specificity"]) for row in groups] == [
        ("North", "2", "0.5", "0.0"),
        ("South", "1", "1.0", ""),
        ("not given", "1", "", "1.0"),
    ]


def test_an_empty_label_map_is_a_read_with_no_lesion(study, run):
    write_segmentation([EMPTY], study / "p4.CD-label.nii.gz")
    batch, _ = run(reference_reader="Histology")
    assert batch.study.reads["CD"]["p4"] == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"reference_reader": "MRI"}, "'AB', 'CD', 'Histology'"),
        ({"split_by": "x"}, "no column 'x'"),
    ],
)
def test_what_the_cohort_cannot_give_is_refused_before_any_work(
    study, run, tmp_path, options, cause
):
    with pytest.raises(ArfiError, match=cause):
        run(out="new", **options)
    assert not (tmp_path / "new").exists()
