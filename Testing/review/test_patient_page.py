import numpy as np
import pytest
from matplotlib.figure import Figure

from ARFIDisplacementLib import ArfiError, Volume, export_case, write_report
from ARFIDisplacementLib.contrast.gland_outline import gland_among
from ARFIDisplacementLib.core.region import region_on
from ARFIDisplacementLib.figures import through
from ARFIDisplacementLib.formats.segmentation import write_segmentation
from ARFIDisplacementLib.review.layers import backdrop_of
from ARFIDisplacementLib.review.patient_page import beside_layer
from ARFIDisplacementLib.review.sectors import draw_sectors

from .conftest import HEALTHY_RAS, LESION_RAS, ball
from .pages import Page

GLAND = ball("Prostate", (0, 22, 0), 14)


def marked_at(point_ras):
    mark = ball("", point_ras)
    return Volume(100.0 * mark.mask, mark.ijk_to_ras)


def test_the_report_opens_with_each_lesions_place_size_and_both_cnrs(painted, run_arfi, tmp_path):
    painted.save(tmp_path / "result.h5")
    write_segmentation([ball("Lesion", LESION_RAS), GLAND], file := tmp_path / "s.seg.nrrd")
    words = "--out", tmp_path / "r.html", "--segmentation", file, "--background", "mirror"
    assert run_arfi("report", tmp_path, *words).exit_code == 0
    page = Page(tmp_path / "r.html")
    name, place, longest, volume, depth, capsule, contrast, *cnrs = page.rows[1][1:]
    assert (name, place, contrast) == ("Lesion", "right base anterior", "−75%")
    assert (float(longest), float(depth)) == pytest.approx((6, 16.3), abs=0.3)
    assert float(volume) == pytest.approx(36 * np.pi, rel=0.03)
    assert float(capsule) < 14 - np.linalg.norm([8, 3, 4]) - 3 + 0.3
    assert cnrs[0] == page.row("CNN")[3]
    assert float(cnrs[1]) == pytest.approx(float(cnrs[0]), rel=0.05), "there is no focal gain"


def test_without_outlines_the_stiff_regions_are_listed_and_no_side_is_guessed(unoriented, tmp_path):
    write_report(unoriented, tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert page.row("1")[0] == "Stiff region 1"
    assert "found automatically" in page.text
    assert not {"R", "L", "right", "left", "cancer"} & set(page.text.split())


@pytest.mark.parametrize("known", [True, False])
def test_the_diagram_shows_a_lesion_in_its_third_and_the_right_on_the_left(known):
    lesion, figure = ball("Lesion", (6, 18, -7), 2), Figure((9, 3))
    region = region_on(lesion, lesion.mask.shape, lesion.ijk_to_ras)
    draw_sectors(figure, 0, gland_among([GLAND], known), [region])
    texts = {axes.get_title(): {t.get_text(): t for t in axes.texts} for axes in figure.axes}
    (title,) = (title for title, each in texts.items() if "1" in each)
    assert title == ("Apex" if known else "Low z")
    assert ("R" in texts[title]) == known
    label = texts[title]["1"]
    x, y = (label.axes.transData + label.axes.transAxes.inverted()).transform(label.get_position())
    assert max(x, y) < 0.45


def test_another_volume_is_drawn_in_the_cases_slices(painted):
    backdrop, layer = backdrop_of(painted), beside_layer(painted, marked_at(LESION_RAS), "MRI")
    axial = through(painted.fan, painted.grid, LESION_RAS)[0]
    lesion = region_on(ball("", LESION_RAS), painted.grid.shape, painted.grid.ijk_to_ras)
    np.testing.assert_array_equal(
        layer.pixels(backdrop, axial)[..., 0] > 127, axial.of_region(lesion)
    )


def test_a_volume_that_lies_elsewhere_needs_its_transform(
    painted, segmentation, run_arfi, tmp_path
):
    painted.save(tmp_path / "result.h5")
    far = marked_at(LESION_RAS)
    far.ijk_to_ras[0, 3] += 200
    far.write(tmp_path / "t2.nii.gz")
    # ITK's way is from the fixed volume to the moving one, in LPS.
    (transform := tmp_path / "t.tfm").write_text(
        "#Insight Transform File V1.0\n#Transform 0\nTransform: AffineTransform_double_3_3\n"
        "Parameters: 1 0 0 0 1 0 0 0 1 -200 0 0\nFixedParameters: 0 0 0\n"
    )
    words = "report", tmp_path, "--out", tmp_path / "p.png", "--segmentation", segmentation
    words += "--beside", tmp_path / "t2.nii.gz"
    assert "outside its sweep" in run_arfi(*words).stderr
    assert "outside its sweep" in run_arfi(*words, "--case-transform", transform).stderr
    assert run_arfi(*words, "--beside-transform", transform).exit_code == 0
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(ArfiError, match="needs a volume"):
        write_report(painted, tmp_path / "p.png", beside_transform=np.eye(4))


def test_an_export_crops_no_outline_marks_gaps_and_leaves_no_earlier_outline(painted, tmp_path):
    export_case(painted, tmp_path, [ball("Lesion 1", LESION_RAS), ball("Lesion 2", HEALTHY_RAS)])
    wide = ball("../Prostate", (0, 33, 0), 7)
    export_case(painted, tmp_path, [wide])
    assert [path.name for path in tmp_path.glob("[ol]*")] == ["outline_1_Prostate.nii.gz"]
    assert Volume.read(tmp_path / "outline_1_Prostate.nii.gz").array.sum() == wide.mask.sum()
    measured = Volume.read(tmp_path / "displacement_cnn_measured.nii.gz").array
    np.testing.assert_array_equal(measured, np.isfinite(painted.volume("cnn").array))
