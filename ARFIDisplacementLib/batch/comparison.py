"""The CNN against Loupas, case by case."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from .rows import Row


@dataclass(frozen=True, eq=False)
class Comparison:
    """One CNR per case for the CNN and for its `rival` method."""

    rival: str
    cnn_cnr: Floats
    rival_cnr: Floats

    @property
    def gains(self) -> Floats:
        return self.cnn_cnr - self.rival_cnr

    @property
    def interval(self) -> tuple[float, float] | None:
        """Student's 95% interval of the mean gain."""
        from scipy import stats  # Slow to import, and of no use to the workers.

        gains = self.gains
        if len(gains) < 2:
            return None
        half_width = stats.t.ppf(0.975, len(gains) - 1) * stats.sem(gains)
        return float(gains.mean() - half_width), float(gains.mean() + half_width)

    @property
    def p_value(self) -> float | None:
        """Two-sided, by Wilcoxon's signed-rank test."""
        from scipy import stats

        if np.count_nonzero(self.gains) < 2:
            return None
        return float(stats.wilcoxon(self.gains).pvalue)


def compare_with_cnn(rows: Iterable[Row], rival: str) -> Comparison | None:
    """SimulatedPair rows that share their settings. None where no lesion has both methods.

    A case's lesions and readers are not independent, so they are averaged into one pair.
    """
    by_lesion: dict[tuple[str, ...], dict[str, float]] = defaultdict(dict)
    for row in rows:
        if row.cnr is not None and np.isfinite(row.cnr):
            key = row.case, row.reader, row.segmentation, row.lesion, row.background
            by_lesion[key][row.method] = row.cnr
    by_case = defaultdict(list)
    for (case, *_), cnr in by_lesion.items():
        if "cnn" in cnr and rival in cnr:
            by_case[case].append((cnr["cnn"], cnr[rival]))
    if not by_case:
        return None
    cnn_cnr, rival_cnr = np.transpose([np.mean(pairs, axis=0) for pairs in by_case.values()])
    return Comparison(rival, cnn_cnr, rival_cnr)
