import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError, process
from ARFIDisplacementLib.formats.readers import native
from Testing.pipeline.ensemble.echoes import acquire, recovering


def focused(fan, plane, ms):
    return recovering(3 + 7 * np.exp(-(((fan.depth_mm - 15) / 5) ** 2)))(fan, plane, ms)


def with_lesion(fan, plane, ms):
    return focused(fan, plane, ms) * np.where(fan.lateral_mm < -1, 0.5, 1)[:, None]


@pytest.fixture(scope="module")
def case():
    return acquire(with_lesion, angle_deg=(0, 1, 2))


@pytest.fixture(scope="module")
def phantom(tmp_path_factory):
    """Twice as soft as the case."""
    path = tmp_path_factory.mktemp("phantom") / "phantom.h5"
    native.write(acquire(lambda *at: 2 * focused(*at), (-0.7, 0.25, 0.5), seed=1), path)
    return path


def assert_flat_in_depth(normalized, healthy):
    for lines, expected in [(np.s_[:6], healthy / 2), (np.s_[6:], healthy)]:
        by_depth = normalized[:, lines, 5:-5].reshape(3, -1, 22, 5).mean(axis=(0, 1, 3))
        np.testing.assert_allclose(by_depth, expected, rtol=0.08)


@pytest.mark.parametrize("time_ms", [0.25, 1])
def test_the_case_itself_undoes_focal_gain_at_each_time(case, time_ms):
    result = process(case, method="loupas", normalize="self", all_times=True)
    assert_flat_in_depth(result.samples("normalized_loupas", time_ms), healthy=1)


def test_a_phantom_undoes_focal_gain_in_a_separate_unitless_volume(case, phantom):
    result = process(case, method="loupas", normalize=phantom)
    assert_flat_in_depth(result.samples("normalized_loupas"), healthy=0.5)
    assert result.volume("normalized_loupas").unit == ""
    plain = process(case, method="loupas")
    np.testing.assert_array_equal(result.samples("loupas"), plain.samples("loupas"))


@pytest.mark.parametrize("settings", [{"time_ms": 1}, {"all_times": True}])
def test_a_phantom_without_the_cases_times_is_refused(case, phantom, settings):
    with pytest.raises(ArfiError, match="phantom"):
        process(case, method="loupas", normalize=phantom, **settings)


def test_depths_that_the_push_does_not_reach_are_not_divided():
    case = acquire(lambda fan, plane, ms: focused(fan, plane, ms) * (fan.depth_mm < 16))
    normalized = process(case, method="loupas", normalize="self").samples("normalized_loupas")
    assert np.isnan(normalized[..., case.fan.depth_mm > 17.5]).all()
    assert np.isfinite(normalized[..., case.fan.depth_mm < 16]).all()
