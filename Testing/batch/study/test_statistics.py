import numpy as np
import pytest
from scipy import stats

from ARFIDisplacementLib.batch.study.statistics import (
    Estimate,
    intraclass_correlation,
    kappa,
    mean,
    proportion,
    rate,
)


@pytest.mark.parametrize("hits", [0, 1, 17, 23])
def test_one_lesion_for_each_patient_gives_wilsons_interval(hits):
    found = proportion([1] * hits + [0] * (23 - hits), [1] * 23)
    expected = stats.binomtest(hits, 23).proportion_ci(method="wilson")
    assert (found.value, found.low, found.high) == pytest.approx((hits / 23, *expected))


def test_lesions_that_are_always_found_together_count_as_one():
    patients = np.arange(30) % 3 > 0
    assert proportion(4 * patients, [4] * 30) == proportion(patients, [1] * 30)


def test_the_interval_holds_a_known_sensitivity_when_lesions_cluster():
    rng = np.random.default_rng(1)
    counts = rng.integers(0, 7, (500, 40))
    hits = rng.binomial(counts, rng.beta(0.7, 0.3, counts.shape))

    def coverage(found):
        return np.mean([each.low <= 0.7 <= each.high for each in found])

    assert coverage(map(proportion, hits, counts)) == pytest.approx(0.95, abs=0.025)
    as_independent = zip(hits.sum(axis=1), counts.sum(axis=1), strict=True)
    assert coverage(proportion(np.arange(n) < k, [1] * n) for k, n in as_independent) < 0.85


def test_a_rate_has_poissons_exact_interval_and_a_wider_one_if_counts_cluster():
    even, clustered = rate([1] * 12 + [0] * 8), rate([6, 6] + [0] * 18)
    tails = stats.poisson.sf(11, 20 * even.low), stats.poisson.cdf(12, 20 * even.high)
    assert tails == pytest.approx((0.025, 0.025))
    assert clustered.low < even.low < even.value == clustered.value < even.high < clustered.high
    assert rate([0] * 10) == Estimate(0, 0, pytest.approx(-np.log(0.025) / 10))


def test_kappa_and_its_interval_agree_with_statsmodels():
    inter_rater = pytest.importorskip("statsmodels.stats.inter_rater")
    table = np.array([[130, 21], [48, 201]])
    cells = np.repeat(range(4), table.ravel())
    found, expected = kappa(cells // 2, cells % 2), inter_rater.cohens_kappa(table)
    assert found.value == pytest.approx(expected.kappa)
    assert (found.low, found.high) == pytest.approx(
        (expected.kappa_low, expected.kappa_upp), abs=0.01
    )


def test_perfect_agreement_on_few_patients_is_not_certain():
    found = kappa([1, 1, 0, 0, 1], [1, 1, 0, 0, 1])
    assert found.low < 0.3
    assert found.value == found.high == 1


def test_the_intraclass_correlation_and_its_interval_agree_with_pingouin():
    pingouin, pandas = pytest.importorskip("pingouin"), pytest.importorskip("pandas")
    rng = np.random.default_rng(2)
    values = rng.normal(900, 100, 300) + rng.normal([[0], [12]], 50, (2, 300))
    data = {"value": values.ravel(), "lesion": [*range(300)] * 2, "reader": np.repeat([0, 1], 300)}
    expected = pingouin.intraclass_corr(pandas.DataFrame(data), "lesion", "reader", "value").iloc[1]
    found = intraclass_correlation(*values, range(300))
    assert found.value == pytest.approx(expected["ICC"])
    assert (found.low, found.high) == pytest.approx(expected.iloc[-1], abs=0.02)


def test_copies_of_a_patients_lesion_do_not_narrow_an_interval():
    values = np.random.default_rng(3).random(15)
    once, thrice = mean(values, range(15)), mean(np.repeat(values, 3), np.repeat(range(15), 3))
    assert vars(thrice) == pytest.approx(vars(once))
    assert (once.low, once.high) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval(), abs=0.02
    )


def test_what_the_data_cannot_tell_has_no_value():
    unknown = [
        *(proportion([0, 0], [0, 0]), proportion([], []), rate([]), mean([], [])),
        *(kappa([], []), kappa([1, 1], [1, 1]), intraclass_correlation([], [], [])),
        *(intraclass_correlation([1, 2], [1, 2], [0, 1]), intraclass_correlation(*[[5] * 3] * 3)),
    ]
    assert set(unknown) == {Estimate()}
