"""Estimates with 95% intervals. The patient is the unit: one's lesions are not independent."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import Floats

RESAMPLES = 2000
MIN_RESAMPLED_PATIENTS = 10
"""With fewer, a bootstrap's interval is far too narrow, and none is given."""
_TAILS = (0.025, 0.975)
_Z = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. What the data cannot tell is None."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


def proportion(successes: ArrayLike, trials: ArrayLike) -> Estimate:
    """The share of all trials that succeeded, from counts for each patient.

    The interval is Wilson's, at the effective sample size of Rao and Scott (Biometrics, 1992).
    That size is kept between those of independent trials and of trials that are all alike within
    a patient. A share of 0 or 1 shows no correlation, and gets the smaller.

    Examples
    --------
    >>> round(proportion([1] * 10, [1] * 10).low, 2), round(proportion([5, 5], [5, 5]).low, 2)
    (0.72, 0.34)
    """
    hits, counts = (np.asarray(each, float)[np.flatnonzero(trials)] for each in (successes, trials))
    if not (patients := len(counts)):
        return Estimate()
    share, total = hits.sum() / counts.sum(), counts.sum()
    size = total**2 / np.square(counts).sum()
    if 0 < share < 1 and patients > 1:
        variance = np.square(hits - share * counts).sum() / total**2 * patients / (patients - 1)
        size = np.clip(share * (1 - share) / variance, size, total) if variance else total
    centre = share + _Z**2 / (2 * size)
    half_width = _Z * np.sqrt(share * (1 - share) / size + (_Z / (2 * size)) ** 2)
    low, high = (centre + np.array([-half_width, half_width])) / (1 + _Z**2 / size)
    return Estimate(float(share), float(low) if share else 0.0, float(high) if share < 1 else 1.0)


def rate(counts: ArrayLike) -> Estimate:
    """The mean count for each patient.

    The interval is the exact Poisson one, widened where the counts vary more than Poisson's do.
    """
    from scipy.special import gammaincinv

    counts = np.asarray(counts, float)
    if not (patients := len(counts)):
        return Estimate()
    mean = counts.mean()
    dispersion = max(counts.var(ddof=1) / mean, 1) if mean and patients > 1 else 1
    events, scale = counts.sum() / dispersion, dispersion / patients
    low = gammaincinv(events, _TAILS[0]) if events else 0
    high = gammaincinv(events + 1, _TAILS[1])
    return Estimate(float(mean), float(low * scale), float(high * scale))


def kappa(first: ArrayLike, second: ArrayLike) -> Estimate:
    """Cohen's kappa of two readers' yes or no for each patient.

    The interval comes from the 2 x 2 table's posterior under Jeffreys' prior. Unlike the
    large-sample interval, it keeps a width when the readers always agree.

    Examples
    --------
    >>> kappa([1, 1, 0, 0], [1, 0, 0, 0]).value
    0.5
    """
    table = np.bincount(2 * np.asarray(first, int) + np.asarray(second, int), minlength=4)
    if table.sum() in (table[0], table[3]):  # Always the same answer, so chance explains it all.
        return Estimate()

    def of(cells: Floats) -> Floats:
        neither, only_second, only_first, both = cells
        excess = 2 * (both * neither - only_first * only_second)
        return excess / (excess + (only_first + only_second) * cells.sum(axis=0))

    value = float(of(table.astype(float)))
    draws = np.random.default_rng(0).dirichlet(table + 0.5, 10 * RESAMPLES)
    low, high = np.quantile(of(draws.T), _TAILS)
    return Estimate(value, min(float(low), value), max(float(high), value))


def mean(values: ArrayLike, patients: ArrayLike) -> Estimate:
    """The mean over lesions. `patients` names the patient of each."""
    values = np.asarray(values, float)
    return _bootstrap(lambda count, total: total / count, [values**0, values], patients)


def intraclass_correlation(first: ArrayLike, second: ArrayLike, patients: ArrayLike) -> Estimate:
    """ICC(A,1) of two readers' values for each lesion: absolute agreement of single measures.

    This is ICC(2,1) of Shrout and Fleiss (Psychological Bulletin, 1979). It needs three lesions.

    Examples
    --------
    >>> round(intraclass_correlation([1, 2, 3], [2, 3, 4], ["a", "b", "c"]).value, 3)
    0.667
    """
    values = np.array([first, second], float)
    if values.shape[1] < 3 or not np.ptp(values):
        return Estimate()
    total, difference = (values - values.mean()).sum(axis=0), values[0] - values[1]

    def of(n: Floats, sums: Floats, sums_2: Floats, gaps: Floats, gaps_2: Floats) -> Floats:
        lesions = (sums_2 - sums**2 / n) / (2 * (n - 1))  # The three mean squares.
        readers = gaps**2 / (2 * n)
        error = (gaps_2 - gaps**2 / n) / (2 * (n - 1))
        return (lesions - error) / (lesions + error + 2 * (readers - error) / n)

    return _bootstrap(of, [total**0, total, total**2, difference, difference**2], patients)


def _bootstrap(of: Callable[..., Floats], terms: list[Floats], patients: ArrayLike) -> Estimate:
    """A function of sums over lesions, with the interval from resampling whole patients.

    The percentiles are expanded as Student's t expands the normal's, since plain ones are too
    narrow in small samples (Hesterberg, The American Statistician, 2015).
    """
    from scipy.special import ndtr, stdtrit

    names, patient = np.unique(np.asarray(patients), return_inverse=True)
    if not (count := len(names)):
        return Estimate()
    sums = np.array([np.bincount(patient, term) for term in terms])
    value = float(of(*sums.sum(axis=1)))
    if count < MIN_RESAMPLED_PATIENTS:
        return Estimate(value)
    weights = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    tail = ndtr(np.sqrt(count / (count - 1)) * stdtrit(count - 1, _TAILS[0]))
    with np.errstate(invalid="ignore", divide="ignore"):
        low, high = np.nanquantile(of(*sums @ weights.T), [tail, 1 - tail])
    return Estimate(value, float(low), float(high))
