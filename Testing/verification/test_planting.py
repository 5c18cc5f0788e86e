"""Where lesions are planted, and what planting does to the echoes."""

from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ARFIDisplacementLib.core.fan import Fan
from ARFIDisplacementLib.estimators.loupas import loupas
from ARFIDisplacementLib.pipeline.ensemble.carrier import Carrier
from ARFIDisplacementLib.verification.planting import Layout, planted_iq


@given(st.integers(1, 400), st.floats(0.05, 0.8), st.floats(1, 80), st.integers(0, 4))
def test_every_size_lies_at_every_depth_inside_the_image_and_apart(lines, step_mm, deep_mm, block):
    fan = Fan(np.zeros(1), step_mm * np.arange(lines), np.linspace(3, 3 + deep_mm, 50), 10.0)
    layout = Layout.within(fan, [3, 3 + deep_mm])
    runs = [layout.lesions(group, block) for group in range(len(layout.groups))]
    assert sum(map(len, runs)) == len(layout.sizes_mm) * len(layout.depths_mm)
    for lesions in runs:
        for size_mm, lateral_mm, depth_mm in lesions:
            assert size_mm / 2 < lateral_mm < fan.lateral_mm[-1] - size_mm / 2
            assert size_mm / 2 < depth_mm - 3 < deep_mm - size_mm / 2
        for first, second in combinations(lesions, 2):
            apart_mm = np.hypot(*np.subtract(first[1:], second[1:]))
            assert apart_mm > (first.size_mm + second.size_mm) / 2


def test_planting_moves_the_lesion_by_what_was_asked_and_nothing_else(usual):
    iq, sampling = usual[0].read_iq(1, [5]).copy(), usual[0].sampling
    iq[0, 30, 70], lost_um = np.nan, np.zeros(iq.shape, np.float32)
    lost_um[0, 20:40, 50:110] = 2
    planted = planted_iq(iq, lost_um, Carrier(np.nan_to_num(iq[0]), sampling))
    np.testing.assert_array_equal(planted[lost_um == 0], iq[lost_um == 0])
    assert np.isnan(planted).sum() == 1
    moved_um = loupas(iq[0, 20:30], planted[0, 20:30], sampling, kernel_wavelengths=5)
    np.testing.assert_allclose(moved_um[:, 60:100].mean(), -2, rtol=0.02)
