from pathlib import Path

import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError
from ARFIDisplacementLib.formats.segmentation import Segment, Segmentation
from ARFIDisplacementLib.review import Reading


def paired(names, **chosen):
    segments = tuple(Segment(name, np.ones((1, 1, 1)), np.eye(4)) for name in names)
    pairs = Reading(Segmentation(Path("s.seg.nrrd"), segments), **chosen).pairs()
    return [(lesion.name, background.name) for lesion, background in pairs]


def test_lesions_share_a_lone_background():
    names = ["Prostate", "TUMOUR", "Lesion 2", "healthy tissue"]
    assert paired(names) == [("TUMOUR", "healthy tissue"), ("Lesion 2", "healthy tissue")]


def test_of_several_backgrounds_each_lesion_takes_its_namesake():
    names = ["Lesion_1", "Lesion 2", "Healthy 2", "Lesion 1 background"]
    assert paired(names) == [("Lesion_1", "Lesion 1 background"), ("Lesion 2", "Healthy 2")]


def test_any_segments_can_be_named():
    assert paired(["a", "b"], lesion="B", background="a") == [("b", "a")]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["Segment_1", "Segment_2"], "--lesion"),
        (["Lesion", "Unhealthy"], "--background"),
        (["Lesion", "Healthy left", "Healthy right"], "--background"),
        (["Lesion", "Lesion", "Healthy"], "its own name"),
    ],
)
def test_nothing_is_guessed(names, cause):
    with pytest.raises(ArfiError, match=f"s.seg.nrrd.*{cause}"):
        paired(names)
