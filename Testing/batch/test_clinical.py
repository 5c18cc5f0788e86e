"""What a clinician gets for each case of a cohort: fair numbers, places, found regions, exports."""

import json
from dataclasses import replace

import numpy as np
import pytest

from ARFIDisplacementLib import Volume, read_segmentation
from ARFIDisplacementLib.batch import case_review
from ARFIDisplacementLib.formats.segmentation import write_segmentation
from Testing.batch.running import table_of
from Testing.review.pages import Page

ITK_SHIFT = """#Insight Transform File V1.0
Transform: AffineTransform_double_3_3
Parameters: 1 0 0 0 1 0 0 0 1 0 0 {}
FixedParameters: 0 0 0
"""


def segments(cohort, *names):
    return [read_segmentation(cohort / "a.seg.nrrd").find(name) for name in names]


def test_the_mirror_image_gives_the_numbers_of_the_single_case(
    make_cohort, run, tmp_path, run_arfi
):
    cohort = make_cohort("a")
    write_segmentation(
        segments(cohort, "Lesion", "Prostate", "Transition zone"), cohort / "a.seg.nrrd"
    )
    run(background="mirror")
    (row,) = table_of(out := tmp_path / "out")
    alone = run_arfi(
        *("cnr", out / "a/displacement_loupas.nrrd", cohort / "a.seg.nrrd", "--json"),
        *("--lesion", "Lesion", "--background", "mirror"),
    )
    assert float(row["cnr"]) == pytest.approx(json.loads(alone.stdout)["cnr"])
    assert float(row["corrected_contrast"]) == pytest.approx(-0.5, abs=0.15)
    assert float(row["corrected_cnr"]) > 1
    depth_mm = np.hypot(9, 21) - 10
    for column in ("lesion_depth_mm", "background_depth_mm"):
        assert float(row[column]) == pytest.approx(depth_mm, abs=0.5)
    assert (row["caution"], row["side"], row["half"]) == ("", "right", "posterior")
    assert row["place"].startswith("right")
    assert float(row["longest_diameter_mm"]) == pytest.approx(9.2, abs=0.7)


def test_a_softer_lesion_is_marked_and_not_pooled(make_cohort, run):
    cohort = make_cohort("a", "b")
    lesion, healthy = segments(cohort, "Lesion", "Healthy")
    swapped = [replace(lesion, name="Healthy"), replace(healthy, name="Lesion")]
    write_segmentation(swapped, cohort / "b.seg.nrrd")
    batch, _ = run()
    stiff, soft = batch.rows
    assert (soft.status, soft.cnr, stiff.caution) == ("ok", pytest.approx(stiff.cnr), "")
    page = Page(batch.summary)
    assert "moves more" in soft.caution
    assert soft.caution in page.text
    assert page.row("Loupas")[0] == "1"


def test_a_file_of_the_gland_serves_every_reader_and_is_no_read(make_cohort, run):
    cohort = make_cohort("a")
    write_segmentation(segments(cohort, "Prostate"), cohort / "a.gland.seg.nrrd")
    write_segmentation(segments(cohort, "Lesion"), cohort / "a.seg.nrrd")
    (cohort / "list.csv").write_text("case\na.h5")
    for given in ("cohort", "cohort/list.csv"):
        batch, _ = run(cohort=given, reference_reader="unnamed")
        assert [(row.status, row.side) for row in batch.rows] == [("no background", "right")]
        assert batch.unused == []


def test_found_regions_are_scored_as_a_reader_and_exported(make_cohort, run, tmp_path):
    make_cohort("a")
    options = {"out": "cohort/out", "reference_reader": "unnamed"}
    run(**options)
    batch, work = run(**options, find=True, export=True)
    found, folder = batch.study.detections["arfi find"], tmp_path / "cohort/out/a"
    assert (work, batch.failures) == (["review a"], [])
    assert (found.estimates["sensitivity"].value, found.froc[0, 2]) == (1, 1)
    assert read_segmentation(folder / "found.seg.nrrd").segments[0].name == "Stiff region 1"
    markups = json.loads((folder / "export/lesion_centres.mrk.json").read_text())["markups"]
    centres_lps = {each["label"]: each["position"] for each in markups[0]["controlPoints"]}
    np.testing.assert_allclose(centres_lps["Lesion"], (-9, -21, 2), atol=0.1)
    np.testing.assert_allclose(centres_lps["arfi find Stiff region 1"], (-9, -21, 2), atol=1.5)

    batch, work = run(**options, find=True, export=True)
    assert (work, batch.unused) == ([], [])
    (folder / "export/displacement_loupas.nii.gz").unlink()
    assert run(**options, find=True, export=True)[1] == ["review a"]
    run(**options)
    assert [*folder.glob("found*"), *folder.glob("export/*.nii.gz")] == []


def test_the_tables_other_volume_reaches_the_report_under_its_transforms(
    make_cohort, run, monkeypatch
):
    cohort, shown = make_cohort("a"), []

    def write_review(review, path, *rest, beside, **others):
        shown.append(beside)
        path.touch()

    monkeypatch.setattr(case_review, "write_review", write_review)
    superior_mm = np.indices((40, 40, 40), dtype=np.float32)[0]
    Volume(superior_mm, np.eye(4)).write(cohort / "t2.nii.gz")
    for name, shift_mm in ("mri", 12), ("case", 2):
        (cohort / f"{name}.tfm").write_text(ITK_SHIFT.format(shift_mm))
    (cohort / "list.csv").write_text(
        "case,beside,beside_title,beside_transform,case_transform\na.h5,t2.nii.gz,T2,mri.tfm,case.tfm"
    )
    run(cohort="cohort/list.csv")
    assert (shown[0].title, shown[0].at(np.array([[9.0, 21, 2]]))[0]) == ("T2", 12)

    (cohort / "t2.nii.gz").unlink()
    batch, _ = run(cohort="cohort/list.csv")
    assert [(row.status, row.error[:9]) for row in batch.rows] == [
        ("ok", ""),
        ("failed", "t2.nii.gz"),
    ]
