"""The pictures, judged by their pixels."""

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from ARFIDisplacementLib.core import colours
from ARFIDisplacementLib.core.quantities import CAUSE
from ARFIDisplacementLib.figures import DPI, Tile, contact_sheet, draw_sheet, layer_of, through
from ARFIDisplacementLib.review import Reading, review_case
from ARFIDisplacementLib.review.layers import backdrop_of, displacement_layers


@pytest.fixture(scope="module")
def review(painted, segmentation):
    return review_case(painted, [Reading(segmentation)])


def drawn(review, layer, view):
    """The tile's axes, and its pixels, top row first."""
    finding = review.findings[0]
    tile = Tile(
        "",
        displacement_layers(review, (0, 10))[layer],
        through(review.result.fan, review.result.grid, finding.lesion.central_point_ras)[view],
    )
    figure = draw_sheet(backdrop_of(review.result), [[tile]], (finding.lesion, finding.background))
    figure.set_dpi(200)
    (canvas := FigureCanvasAgg(figure)).draw()
    left, bottom, right, top = figure.axes[0].bbox.extents.astype(int)
    return figure.axes[0], np.asarray(canvas.buffer_rgba())[::-1][bottom:top, left:right, :3][
        ::-1
    ] / 255


def where(pixels, colour, tolerance=0.08):
    return np.argwhere(np.abs(pixels - colour).max(axis=2) < tolerance)


def overlaid(displacement_um):
    return 0.9 * colours.DISPLACEMENT[round(25.5 * displacement_um)]


# The lesion lies right of, anterior to and superior to the middle of the picture.
@pytest.mark.parametrize(("view", "marks"), [(0, "RLAP"), (1, "RLSI"), (2, "APSI")])
def test_views_are_radiological_and_outline_the_dark_lesion(review, view, marks):
    axes, pixels = drawn(review, layer=1, view=view)
    outline = where(pixels, colours.LESION)
    assert np.all(outline.mean(axis=0) < 0.47 * np.array(pixels.shape[:2]))
    assert np.median(where(pixels, overlaid(2), 0.03), axis=0) == pytest.approx(
        outline.mean(axis=0), abs=6
    )
    places = {text.get_text(): text.get_position() for text in axes.texts}
    left, right, top, bottom = (places[mark] for mark in marks)
    assert max(left[0], 1 - right[0], 1 - top[1], bottom[1]) < 0.05


def test_the_scale_bar_measures_the_lesion(review):
    axes, pixels = drawn(review, layer=1, view=0)
    assert "10 mm" in [text.get_text() for text in axes.texts]
    pixels_per_mm = np.ptp(axes.lines[0].get_xdata()) * pixels.shape[1] / 10
    for colour in colours.LESION, colours.HEALTHY:
        assert np.ptp(where(pixels, colour), axis=0) / pixels_per_mm == pytest.approx(6.2, abs=0.3)


def test_tissue_without_an_estimate_is_not_dark_even_over_black_bmode(review):
    _, pixels = drawn(review, layer=1, view=1)
    assert pixels[12, pixels.shape[1] // 3] == pytest.approx(
        0.7 * np.array(colours.NO_ESTIMATE), abs=0.02
    )


def test_the_difference_is_blue_where_the_cnn_reads_lower(review):
    _, pixels = drawn(review, layer=3, view=1)
    red, _, blue = np.median(pixels, axis=(0, 1))
    assert blue > red + 0.3
    assert displacement_layers(review, (0, 50))[3].scale.limits == (-10, 10)


def test_unknown_orientation_has_no_marks(unoriented, segmentation):
    axes, _ = drawn(review_case(unoriented, [Reading(segmentation)]), layer=1, view=0)
    assert [text.get_text() for text in axes.texts if text.get_text()] == ["10 mm"]


def test_the_legend_of_causes_fits_the_sheet(painted):
    layer = layer_of(CAUSE, "", painted.volume("cnn"))
    cut = through(painted.fan, painted.grid, None)[0]
    figure = draw_sheet(backdrop_of(painted), [[Tile("", layer, cut)]])
    figure.set_dpi(DPI)
    assert figure.legends[0].get_window_extent().x0 >= 0


def test_a_contact_sheet_spans_the_sweep(painted):
    places = [cut.place for cut in contact_sheet(painted.fan, painted.grid)]
    assert (len(places), places[0], places[-1]) == (12, "I 9.0 mm", "S 9.0 mm")
