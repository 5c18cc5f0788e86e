import numpy as np

from ARFIDisplacementLib.core import colours

LUMA = np.array([0.2126, 0.7152, 0.0722])


def test_stiffer_is_always_darker():
    assert np.all(np.diff(colours.DISPLACEMENT @ LUMA) > 0)


def test_no_estimate_is_neither_dark_nor_like_any_value():
    assert LUMA @ colours.NO_ESTIMATE > 0.45
    for table in colours.DISPLACEMENT, colours.DIFFERENCE:
        assert np.linalg.norm(table - colours.NO_ESTIMATE, axis=1).min() > 0.2


def test_difference_runs_from_blue_through_grey_to_red():
    assert colours.DIFFERENCE[[0, -1]].argmax(axis=1).tolist() == [2, 0]
    assert np.ptp(colours.DIFFERENCE[128]) < 0.01
