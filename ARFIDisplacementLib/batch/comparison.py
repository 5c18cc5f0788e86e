"""The methods' CNR over a cohort, alone and against each other."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..core.arrays import Floats
from ..core.settings import MATCHED_LOUPAS
from ..estimators import matched_to
from .rows import Row


@dataclass(frozen=True, eq=False)
class Comparison:
    """One CNR for each case, by `method` and by `rival`."""

    method: str
    rival: str
    cnr: Floats
    rival_cnr: Floats

    @property
    def gains(self) -> Floats:
        return self.cnr - self.rival_cnr

    @property
    def interval(self) -> tuple[float, float] | None:
        return mean_interval(self.gains)

    @property
    def p_value(self) -> float | None:
        """Two-sided, by Wilcoxon's signed-rank test."""
        from scipy import stats

        if np.count_nonzero(self.gains) < 2:
            return None
        return float(stats.wilcoxon(self.gains).pvalue)


def mean_interval(values: Floats) -> tuple[float, float] | None:
    """Student's 95% interval of the mean."""
    from scipy import stats  # Slow to import, and of no use to the workers.

    if len(values) < 2:
        return None
    half_width = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return float(values.mean() - half_width), float(values.mean() + half_width)


def cnr_by_case(rows: Iterable[Row], quantity: str, methods: Sequence[str]) -> Floats:
    """As (method, case), from the lesions that have a CNR by all of `methods`.

    A case's lesions and readers are not independent, so they are averaged. CNR has no sign, so a
    lesion that is softer than its background is left out.
    """
    by_lesion: dict[tuple[str, ...], dict[str, float]] = defaultdict(dict)
    for row in rows:
        if row.is_softer:
            continue
        if (cnr := row.numbers_of(quantity).get("cnr")) is not None and np.isfinite(cnr):
            by_lesion[row.lesion_key][row.method] = cnr
    by_case = defaultdict(list)
    for (case, *_), cnrs in by_lesion.items():
        if cnrs.keys() >= set(methods):
            by_case[case].append([cnrs[method] for method in methods])
    return np.reshape([np.mean(each, axis=0) for each in by_case.values()], (-1, len(methods))).T


def compare_methods(rows: Sequence[Row], quantity: str, methods: Sequence[str]) -> list[Comparison]:
    """Every pair, in rows that share their settings. Matched Loupas meets only its own target."""
    pairs = [
        (method, rival)
        for method, rival in combinations(methods, 2)
        if rival != MATCHED_LOUPAS or method == matched_to(methods)
    ]
    found = (Comparison(*pair, *cnr_by_case(rows, quantity, pair)) for pair in pairs)
    return [comparison for comparison in found if comparison.cnr.size]
