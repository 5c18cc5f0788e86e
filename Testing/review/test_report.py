import shutil
from dataclasses import replace

import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError, write_report
from ARFIDisplacementLib.core.quantities import BMODE, MapKey
from ARFIDisplacementLib.formats.segmentation import write_segmentation
from ARFIDisplacementLib.review import Reading, review_case
from ARFIDisplacementLib.review.plots import displacement_curves

from .conftest import HEALTHY_RAS, LESION_RAS, ball
from .pages import Page

MARKUP = 'Lesion <img src="x.png"><script>é</script> $\\bad{$ {{ 1 }}'


@pytest.fixture(scope="module")
def report(painted, segmentation, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(painted, path, segmentation)
    return path


def number(cell):
    return float(cell.split()[0].replace("−", "-"))


def test_the_page_gives_the_painted_numbers(report):
    page = Page(report)
    lesion, background, contrast, cnr, interval, gcnr, shares = page.row("Loupas")
    assert [number(lesion), number(background)] == pytest.approx([3, 9], abs=0.02)
    assert (contrast, gcnr, shares) == ("−0.67", "1.00", "100.0%, 100.0%")
    deviations = [float(cell.split("±")[1]) for cell in (lesion, background)]
    assert number(cnr) == pytest.approx(6 / np.hypot(*deviations), rel=0.05)
    low, high = map(float, interval.split(" to "))
    assert low < number(cnr) < high
    assert page.row("CNN − Loupas") == ["1.00"]
    assert "(6.5 × 6.5 × 6.5 mm), centred at R 8.0, A 25.0, S 4.0 mm" in page.text
    assert "centred at L 8.0, A 25.0, S 4.0 mm" in page.text
    assert number(page.text.split("The lesion is ")[1]) == pytest.approx(36 * np.pi, rel=0.03)


def test_the_page_says_how_it_was_made_and_what_for(report):
    page = Page(report)
    assert page.row("CNN model, SHA-256") == ["c0ffee" * 10]
    assert page.row("numpy") == ["2.0.1"]
    assert page.row("spacing_mm") == ["0.5"]
    assert "research use only" in page.text
    # The first page, the views raw and corrected, the curves and the planes' quality.
    assert len(page.pictures) == 5


def test_paths_and_free_notes_appear_only_when_asked(report, painted, segmentation, tmp_path):
    assert "Doe" not in Page(report).text
    write_report(painted, tmp_path / "r.html", segmentation, include_paths=True)
    text = Page(tmp_path / "r.html").text
    assert all(each in text for each in (painted.provenance.source, str(segmentation), "Jane Doe"))


def test_a_browser_asks_for_nothing_and_prints_a_lesion_on_one_page(report):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    requests, complaints = [], []
    with playwright.sync_playwright() as driver:
        offline = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"]
        page = driver.chromium.launch(executable_path=chromium, args=offline).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(report.as_uri())
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        printed = [page.pdf(format=paper).count(b"/Type /Page\n") for paper in ("A4", "Letter")]
    assert (requests, complaints) == ([report.as_uri()], [])
    assert min(widths) > 1000
    assert printed == [4, 4]


def test_names_stay_text_and_readers_are_told_apart(painted, segmentation, tmp_path):
    other = tmp_path / "other.seg.nrrd"
    write_segmentation([ball(MARKUP, LESION_RAS), ball("Healthy", HEALTHY_RAS)], other)
    write_report(
        painted, tmp_path / "r.html", [segmentation, Reading(other, MARKUP, MARKUP)], title=MARKUP
    )
    page = Page(tmp_path / "r.html")
    assert page.text.count(MARKUP) == 6
    assert "Segmentation 1" in page.text
    assert "script" not in page.tags
    assert page.links == ["data:,"]


def test_curves_and_another_time_follow_the_recovery(painted, segmentation, tmp_path):
    review = write_report(painted, tmp_path / "r.html", segmentation, time_ms=0.9)
    assert review.findings[0].contrasts["cnn"].background.mean == pytest.approx(4, abs=0.02)
    assert "Displacement 1 ms after the push" in Page(tmp_path / "r.html").text
    lesion, background, _ = displacement_curves(painted, review.findings[0]).axes[0].lines
    assert lesion.get_ydata() == pytest.approx([2, 1], abs=0.03)
    assert background.get_ydata() == pytest.approx([8, 4], abs=0.03)


def test_without_a_segmentation_there_is_a_contact_sheet_of_each_layer(painted, tmp_path):
    bmode_only = replace(painted, maps={BMODE: painted.maps[BMODE]})
    write_report(bmode_only, tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert "B-mode only" in page.text
    assert "Contact sheet B-mode" in page.text
    assert len(page.pictures) == 2


@pytest.mark.parametrize("part", [np.s_[58:59, :], np.s_[:, 28:29], np.s_[58:59, 28:29]])
def test_one_plane_or_one_line_is_reported_too(painted, segmentation, tmp_path, part):
    fan, quality = painted.fan, painted.quality
    thin = replace(
        painted,
        fan=replace(fan, angle_deg=fan.angle_deg[part[0]], lateral_mm=fan.lateral_mm[part[1]]),
        bmode_fan=None,
        maps={
            MapKey("displacement", "cnn"): painted.maps[MapKey("displacement", "cnn")][
                (slice(None), *part)
            ]
        },
        quality=replace(quality, **{name: v[part[0]] for name, v in vars(quality).items()}),
    )
    beyond = ball("Healthy", (10.2, 31.4, 4), 1.5)
    write_segmentation([ball("Lesion", LESION_RAS), beyond], tmp_path / "s.seg.nrrd")
    review = write_report(thin, tmp_path / "r.html", tmp_path / "s.seg.nrrd")
    measured = review.findings[0].contrasts["cnn"]
    assert measured.contrast == pytest.approx(-0.75, abs=0.03)
    assert measured.lesion.measured_share == 1, "of the cross-section"


def test_no_side_is_named_where_the_orientation_is_unknown(unoriented, segmentation, tmp_path):
    write_report(unoriented, tmp_path / "r.html", segmentation)
    text = Page(tmp_path / "r.html").text
    assert "centred at x 8.0, y 25.0, z 4.0 mm" in text
    assert not {"R", "L"} & set(text.split())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"range_um": (5, 5)}, "low to high"),
        ({"time_ms": 9}, "kept only 0.5 ms"),
        ({"segmentations": "absent.seg.nrrd"}, "absent.seg.nrrd"),
    ],
)
def test_a_refusal_leaves_the_earlier_report(painted, tmp_path, options, cause):
    (tmp_path / "r.html").write_text("earlier")
    with pytest.raises(ArfiError, match=cause):
        write_report(painted, tmp_path / "r.html", **options)
    assert (tmp_path / "r.html").read_text() == "earlier"


def test_a_report_never_replaces_a_data_file(painted, segmentation):
    with pytest.raises(ArfiError, match=r"ends in \.html"):
        write_report(painted, segmentation)


def test_a_lesion_that_cannot_be_measured_leaves_the_others(painted, tmp_path):
    segments = [ball("Lesion 1", (0, 25, 9.7), 0.6), ball("Lesion 2", LESION_RAS)]
    write_segmentation([*segments, ball("Healthy", HEALTHY_RAS)], tmp_path / "s.seg.nrrd")
    review = review_case(painted, [Reading(tmp_path / "s.seg.nrrd")])
    assert [each.lesion.name for each in review.findings] == ["Lesion 2"]
    assert [each.lesion for each in review.problems] == ["Lesion 1"]
