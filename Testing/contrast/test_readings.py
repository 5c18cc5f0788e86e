from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ARFIDisplacementLib import ArfiError
from ARFIDisplacementLib.formats.segmentation import Segment, Segmentation
from ARFIDisplacementLib.review import Reading


def paired(names, **chosen):
    segments = tuple(Segment(name, np.ones((1, 1, 1)), np.eye(4)) for name in names)
    segmentation = Segmentation(Path("s.seg.nrrd"), segments)
    pairs = Reading(segmentation, **chosen).pairs(segmentation)
    for each in pairs.values():
        if isinstance(each, ArfiError):
            raise each
    return [(lesion.name, background.name) for lesion, background in pairs.items()]


def test_lesions_share_a_lone_background():
    names = ["Prostate", "TUMOUR", "Lesion 2", "healthy tissue"]
    assert paired(names) == [("TUMOUR", "healthy tissue"), ("Lesion 2", "healthy tissue")]


@given(st.permutations(["Lesion_1", "Lesion 02", "Healthy2", "Background of lesion 1", "Gland"]))
def test_of_several_backgrounds_each_lesion_takes_its_namesake_in_any_order(names):
    assert dict(paired(names)) == {"Lesion_1": "Background of lesion 1", "Lesion 02": "Healthy2"}


@pytest.mark.parametrize(
    "name", ["Lésion 2", "Le\u0301sion", "LÄSION", "IndexLesion", "Left PZ tumor", "Inclusion B"]
)
def test_a_lesion_is_found_however_it_is_typed(name):
    assert paired([name, "Healthy"]) == [(name, "Healthy")]


@pytest.mark.parametrize(
    "name",
    [
        *("Nontumor", "non_lesion", "No lesion", "Not tumour", "Tumor-free", "Tumorfree"),
        *("Peritumoral", "Lesion margin", "Around lesion 2", "Unhealthy", "Not healthy"),
    ],
)
def test_a_negated_name_has_no_role(name):
    assert paired([name, "Tumor", "Healthy"]) == [("Tumor", "Healthy")]


def test_a_mirror_image_that_slicer_saved_is_its_lesions_background():
    assert paired(["Lesion", "Healthy", "Mirror of Lesion"]) == [("Lesion", "Mirror of Lesion")]


def test_any_segments_can_be_named():
    assert paired(["a", "b"], lesion="B", background="a") == [("b", "a")]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["Segment_1", "Segment_2"], "named like a lesion"),
        (["Lesion", "Unhealthy"], "background of 'Lesion'"),
        (["Lesion", "Healthy bladder wall"], "background of 'Lesion'"),
        (["Lesion", "Healthy left", "Healthy right"], "background of 'Lesion'"),
        (["Lesion", "Lesion", "Healthy"], "its own name"),
        (["Kein Tumor", "Healthy"], "not clear whether 'Kein Tumor'"),
        (["Lesion", "Tumor mimic", "Healthy"], "not clear whether 'Tumor mimic'"),
    ],
)
def test_nothing_is_guessed(names, cause):
    with pytest.raises(ArfiError, match=f"{cause}.*--lesion and --background"):
        paired(names)
