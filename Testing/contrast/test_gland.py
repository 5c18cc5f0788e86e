from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError
from ARFIDisplacementLib.contrast.findings import review_case
from ARFIDisplacementLib.contrast.gland import longest_diameter_mm
from ARFIDisplacementLib.contrast.gland_outline import gland_among
from ARFIDisplacementLib.contrast.readings import Reading, read_gland
from ARFIDisplacementLib.core.region import Segment, region_on
from ARFIDisplacementLib.formats.segmentation import Segmentation
from Testing.contrast.tissue import ellipsoid, painted_result, within

GLAND = ellipsoid("Prostate", (0, 26, 0), (20, 14, 15))
ZONE = ellipsoid("Transition zone", (0, 30, 0), (10, 8, 12))


def region(segment):
    return region_on(segment, segment.voxels.shape, segment.ijk_to_ras)


def review(result, *segments, **chosen):
    return review_case(result, [Reading(Segmentation(Path("s.seg.nrrd"), segments), **chosen)])


@pytest.fixture(scope="module")
def result():
    return painted_result(lambda points: np.where(within(points, (10, 22, 0), 3.5), 0.5, 1))


@pytest.fixture(scope="module")
def gland():
    return gland_among([GLAND, ZONE])


@pytest.mark.parametrize(
    ("centre_ras", "words"),
    [
        ((9, 19, 0), "right mid posterior, peripheral zone"),
        ((-4, 31, 7), "left base anterior, transition zone"),
        ((0, 19, -8), "midline apex posterior, peripheral zone"),
        ((25, 20, 0), "right mid posterior, outside the gland"),
    ],
)
def test_a_lesion_is_placed_in_words(gland, centre_ras, words):
    assert str(gland.place_of(region(ellipsoid("Lesion", centre_ras, 2.5)))) == words


def test_sizes_and_distances_are_those_of_the_geometry(gland):
    assert gland.volume_ml == pytest.approx(4 / 3 * np.pi * 20 * 14 * 15 / 1000, rel=0.01)
    lesion = region(ellipsoid("Lesion", (0, 19, 0), (2, 3, 2)))
    assert gland.place_of(lesion).capsule_distance_mm == pytest.approx(4, abs=0.5)
    assert gland.place_of(region(ellipsoid("Lesion", (0, 13, 0), 3))).capsule_distance_mm == 0
    oblique = region(ellipsoid("Lesion", (0, 25, 0), (6, 2, 3), turn_deg=40))
    assert longest_diameter_mm(oblique) == pytest.approx(12, abs=0.5)


def test_no_side_or_level_is_named_while_the_orientation_is_unknown():
    segments = [ellipsoid("Gland", (0, 22, 0), (14, 9, 12), turn_deg=60)]
    place = gland_among(segments, False).place_of(region(ellipsoid("L", (-7, 18, 6), 2, 60)))
    assert str(place) == "posterior"


def test_lesions_that_were_cut_out_of_the_outlines_still_lie_in_them():
    lesions = [ellipsoid("Lesion", (0, 15, 0), 3.2), ellipsoid("Lesion 2", (0, 31, 0), 3)]
    taken = lesions[0].mask | lesions[1].mask
    cut = [replace(each, voxels=each.mask & ~taken) for each in (GLAND, ZONE)]
    gland = gland_among([*cut, *lesions])
    assert [gland.place_of(region(each)).zone for each in lesions] == ["peripheral", "transition"]


def test_a_lesion_in_the_hollow_that_the_probe_leaves_does_not_join_the_gland():
    hollow = replace(GLAND, voxels=GLAND.mask & ~ellipsoid("", (0, 8, 0), (10, 10, 99)).mask)
    lesion = ellipsoid("Lesion", (0, 16.5, 0), 2.5)
    assert gland_among([hollow, lesion]).volume_ml == gland_among([hollow]).volume_ml


def test_anterior_is_told_at_the_lesions_own_level_of_a_slanting_gland():
    slant = np.eye(4)
    slant[1, 2] = 0.6
    gland = gland_among([replace(GLAND, ijk_to_ras=slant @ GLAND.ijk_to_ras)])
    assert str(gland.place_of(region(ellipsoid("L", (6, 24, -9), 2)))) == "right apex anterior"


def test_a_real_gland_on_an_oblique_mri_grid(shared_data):
    gland = read_gland(shared_data / "prostate_mri_label.nrrd")
    assert gland.volume_ml == pytest.approx(55.8, abs=0.3)
    assert gland.axes_ras[0] @ [1, 0, 0] > np.cos(np.radians(10))
    ijk_to_ras = np.eye(4)
    ijk_to_ras[:3, 3] = gland.centre_ras + np.array([-13, -12, -2])
    lesion = region(Segment("Lesion", np.ones((5, 5, 5), bool), ijk_to_ras))
    assert str(gland.place_of(lesion)) == "left mid posterior"


@pytest.mark.parametrize(
    ("outlines", "mirror_ras"),
    [
        ([], (-10, 22, 0)),
        ([ellipsoid("Prostate", (3, 26, 0), (20, 14, 15))], (-4, 22, 0)),
        # Turned by 10°, the lesion at 24.4° has its image at −4.4°, and at the same depth.
        ([ellipsoid("Prostate", (0, 26, 0), (20, 14, 15), 10)], (-1.87, 24.09, 0)),
    ],
)
def test_the_mirror_image_lies_across_the_glands_midline(result, outlines, mirror_ras):
    lesion = ellipsoid("Lesion", (10, 22, 0), 3)
    (finding,) = review(result, lesion, *outlines, background="mirror").findings
    np.testing.assert_allclose(finding.background.centre_ras, mirror_ras, atol=0.25)
    assert finding.by_quantity["corrected"]["cnn"].contrast == pytest.approx(-0.5, abs=0.02)
    assert (finding.caution, finding.is_softer, bool(finding.place)) == ("", False, bool(outlines))


def test_an_unknown_midline_is_not_guessed():
    lesion = ellipsoid("Lesion", (10, 22, 0), 3)
    (problem,) = review(painted_result(known=False), lesion, background="mirror").problems
    assert isinstance(problem.error, ArfiError)
    assert "orientation is unknown" in str(problem.error)


def test_a_background_at_another_depth_gets_a_caution_and_no_corrected_contrast(result):
    pair = ellipsoid("Lesion", (0, 16, 0), 2), ellipsoid("Healthy", (0, 29, 0), 2)
    (finding,) = review(result, *pair).findings
    assert (finding.lesion_depth_mm, finding.background_depth_mm) == pytest.approx((6, 19), 0.02)
    assert "13.0 mm deeper" in finding.caution
    assert finding.contrasts["cnn"].cnr > 5
    assert finding.by_quantity["corrected"]["cnn"].cnr < 0.2


def test_a_lesion_that_moves_more_than_its_background_is_flagged(result):
    (finding,) = review(result, ellipsoid("Lesion", (-10, 22, 0), 3), background="mirror").findings
    assert finding.is_softer
    assert "moves more" in finding.caution
