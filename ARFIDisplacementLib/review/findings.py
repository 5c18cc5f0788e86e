"""The numbers of one case. The report, the demo and the cohort's table all show these."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from ..contrast.statistics import Contrast, compare
from ..core.arrays import Mask
from ..core.errors import ArfiError
from ..core.region import Region, region_on
from ..core.volume import Volume
from ..result import Result
from .readings import Reading


@dataclass(frozen=True, eq=False)
class Finding:
    """One lesion against its background, by method."""

    reading: Reading
    lesion: Region
    background: Region
    contrasts: Mapping[str, Contrast]


@dataclass(frozen=True, eq=False)
class Problem:
    """A lesion, or a whole reading, that could not be measured."""

    reading: Reading
    lesion: str
    error: ArfiError


@dataclass(frozen=True, eq=False)
class Review:
    """A result's volumes at the time shown, and what was measured in them."""

    result: Result
    displacement: Mapping[str, Volume]
    bmode: Volume | None
    imaged: Mask
    """Where either sweep passed, with or without an estimate."""
    findings: tuple[Finding, ...]
    problems: tuple[Problem, ...]

    @cached_property
    def rms_difference_um(self) -> dict[tuple[str, str], float]:
        """For each pair of methods, over the voxels valid in all methods."""
        arrays = {method: volume.array for method, volume in self.displacement.items()}
        valid = np.logical_and.reduce([np.isfinite(array) for array in arrays.values()])
        if len(arrays) < 2 or not valid.any():
            return {}
        values = {method: array[valid] for method, array in arrays.items()}
        return {
            (first, second): float(
                np.square(values[first] - values[second]).mean(dtype=float) ** 0.5
            )
            for first, second in combinations(values, 2)
        }


def review_case(
    result: Result, readings: Iterable[Reading] = (), threads: int | None = None
) -> Review:
    """Measure every reading. One that fails becomes a problem, and leaves the others be."""
    displacement = {method: result.volume(method, threads=threads) for method in result.methods}
    bmode = result.volume("bmode", threads=threads) if "bmode" in result.names else None
    imaged = result.swept | np.isfinite(bmode.array) if bmode else result.swept
    outcomes = [each for reading in readings for each in _measure(displacement, reading)]
    return Review(
        result,
        displacement,
        bmode,
        imaged,
        findings=tuple(each for each in outcomes if isinstance(each, Finding)),
        problems=tuple(each for each in outcomes if isinstance(each, Problem)),
    )


def _measure(volumes: Mapping[str, Volume], reading: Reading) -> Iterator[Finding | Problem]:
    try:
        if not volumes:
            raise ArfiError("This result holds B-mode only, so there is no contrast to measure.")
        pairs = reading.pairs()
    except ArfiError as error:
        yield Problem(reading, reading.lesion or "", error)
        return
    grid = next(iter(volumes.values()))
    for pair in pairs:
        lesion, background = (region_on(each, grid.array.shape, grid.ijk_to_ras) for each in pair)
        try:
            contrasts = compare(volumes, lesion, background, interval=True)
        except ArfiError as error:
            yield Problem(reading, lesion.name, ArfiError(f"{reading.path}: {error}"))
        else:
            yield Finding(reading, lesion, background, contrasts)
