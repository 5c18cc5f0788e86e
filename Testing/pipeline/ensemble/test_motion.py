import numpy as np
import pytest

from ARFIDisplacementLib import process

from .echoes import LONG_MS, REFERENCES_MS, acquire, drifting, mean_um, recovering, stripes_um


@pytest.fixture(scope="module")
def breathing():
    return acquire(drifting(recovering()), LONG_MS, snr_db=25, lines=48)


@pytest.mark.parametrize("tracking", ["anchored", "progressive"])
@pytest.mark.parametrize("method", ["loupas", "cnn"])
def test_drift_that_differs_by_push_leaves_no_bias_and_no_stripes(breathing, method, tracking):
    result = process(breathing, method=method, tracking=tracking)
    assert mean_um(result, method) == pytest.approx(8, rel=0.05)
    assert stripes_um(result, method) < 0.5
    assert result.provenance.motion_filtered
    assert result.provenance.processing["Motion filter"].endswith("5.25 to 5.5 ms")
    assert 5 < result.quality.background_um_per_ms[0] < 20


def test_without_the_filter_the_same_data_is_striped_and_says_so(breathing):
    result = process(breathing, method="loupas", motion_filter=False, sign_check=False)
    assert stripes_um(result) > 5
    assert not result.provenance.motion_filtered
    assert result.provenance.processing["Motion filter"] == "off: by setting"


def test_a_short_ensemble_is_not_filtered_and_says_why():
    result = process(acquire(), method="loupas")
    assert mean_um(result) == pytest.approx(8, rel=0.01)
    assert "the ensemble ends at 1 ms" in result.provenance.processing["Motion filter"]


@pytest.mark.parametrize("recovery_ms", [0.5, 1.5, 2.5])
def test_the_bias_is_that_of_a_line_through_what_is_left_of_the_push(recovery_ms):
    push = recovering(8, recovery_ms)
    result = process(acquire(push, LONG_MS, snr_db=60), method="loupas")
    fitted_ms = np.array([*REFERENCES_MS, 5.25, 5.375, 5.5])
    slope = np.polyfit(fitted_ms, push(None, 0, fitted_ms), 1)[0]
    assert mean_um(result) == pytest.approx(8 - slope * (0.5 - np.mean(REFERENCES_MS)), abs=0.05)
    assert mean_um(result) == pytest.approx(8, rel=0.035)


def test_fitting_from_an_earlier_time_costs_more_of_the_signal():
    case = acquire(recovering(8, 2.5), LONG_MS)
    early, late = (mean_um(process(case, method="loupas", recovery_ms=ms)) for ms in (3.0, None))
    assert early < late - 0.05


def test_a_parabola_removes_acceleration_that_a_line_leaves():
    case = acquire(lambda *at: recovering(8, 0.6)(*at) + 5 * at[2] - 0.4 * at[2] ** 2, LONG_MS)
    line, parabola = (mean_um(process(case, method="loupas", motion_order=n)) for n in (1, 2))
    assert line > 10
    assert parabola == pytest.approx(8, rel=0.03)


def test_drift_may_change_with_depth():
    def compressed(fan, plane, ms):
        return recovering()(fan, plane, ms) + ms * (20 - 1.5 * fan.depth_mm)

    result = process(acquire(compressed, LONG_MS), method="loupas")
    assert np.abs(np.mean(result.samples("loupas")[0], axis=0)[8:-8] - 8).max() < 1


@pytest.mark.parametrize(
    "time_ms",
    [
        (*REFERENCES_MS, 0.25, 0.5, 0.75, 2.5, 5, 5.5),
        (-0.7, 0.25, 0.5, 0.75, 1, 2, 3, 4, 5, 6),
        (-2.125, -2, *np.arange(45) / 8),
    ],
    ids=["sparse frames", "one reference", "long push"],
)
def test_drift_past_a_quarter_wavelength_in_one_step_is_still_removed(time_ms):
    result = process(acquire(drifting(recovering(), 25), time_ms, lines=48), method="loupas")
    assert result.quality.measured_share[0] > 0.98
    assert mean_um(result) == pytest.approx(8, rel=0.05)
    assert stripes_um(result) < 0.5


def test_a_long_ensemble_is_fitted_before_the_drift_can_bend():
    def breath(fan, plane, ms):
        return recovering()(fan, plane, ms) + 2000 * np.sin(ms / 200)

    result = process(acquire(breath, (*REFERENCES_MS, *np.arange(120) / 2)), method="loupas")
    assert mean_um(result) == pytest.approx(8, rel=0.01)
    assert result.provenance.processing["Motion filter"].endswith("9 to 10 ms")
