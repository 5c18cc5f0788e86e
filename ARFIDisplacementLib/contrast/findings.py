"""The numbers of one case. The report, the demo and the cohort's table all show these."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np

from ..core.errors import ArfiError
from ..core.fan import Fan
from ..core.quantities import CORRECTED, DISPLACEMENT, QUANTITIES
from ..core.region import Region
from ..core.volume import Volume
from ..result import Result
from .cautions import caution_about, depth_mm, is_softer
from .gland import Gland, Place, longest_diameter_mm
from .readings import Reading, paired_regions
from .statistics import Contrast, compare


@dataclass(frozen=True, eq=False, repr=False)
class Finding:
    """One lesion against its background.

    `by_quantity[quantity][method]` is its contrast; the method is "" for a quantity that belongs
    to none. `unmeasured` says why a quantity is missing there. Depths are from the probe's
    surface. `gland` is that of the same reading, if it has one.
    """

    reading: Reading
    lesion: Region
    background: Region
    by_quantity: dict[str, dict[str, Contrast]]
    lesion_depth_mm: float
    background_depth_mm: float
    gland: Gland | None = None
    unmeasured: dict[str, str] = field(default_factory=dict)

    @property
    def contrasts(self) -> dict[str, Contrast]:
        """Those of the displacement, by method."""
        return self.by_quantity[DISPLACEMENT]

    @property
    def is_softer(self) -> bool:
        """Whether the lesion moves more than its background, raw or corrected."""
        return is_softer(self.by_quantity.get(name, {}) for name in (DISPLACEMENT, CORRECTED))

    @property
    def caution(self) -> str:
        """What a reader must know beside the CNR, or nothing."""
        return caution_about((self.lesion_depth_mm, self.background_depth_mm), self.is_softer)

    @cached_property
    def place(self) -> Place | None:
        return self.gland.place_of(self.lesion) if self.gland else None

    @cached_property
    def longest_diameter_mm(self) -> float:
        return longest_diameter_mm(self.lesion)

    def __repr__(self) -> str:
        cnr = ", ".join(f"{method} {each.cnr:.2f}" for method, each in self.contrasts.items())
        return f"<Finding: {self.lesion.name!r} against {self.background.name!r}, CNR {cnr}>"


@dataclass(frozen=True, eq=False)
class Problem:
    """A lesion, or a whole reading, that could not be measured."""

    reading: Reading
    lesion: str
    error: ArfiError


@dataclass(frozen=True, eq=False)
class Review:
    """A result's displacement volumes at the time shown, and what was measured."""

    result: Result
    displacement: Mapping[str, Volume] = field(repr=False)
    quantities: tuple[str, ...]
    """Those that were measured besides displacement."""
    findings: tuple[Finding, ...]
    problems: tuple[Problem, ...]

    @cached_property
    def rms_difference_um(self) -> dict[tuple[str, str], float]:
        """For each pair of methods, over the voxels valid in all methods."""
        arrays = {method: volume.array for method, volume in self.displacement.items()}
        if len(arrays) < 2:
            return {}
        valid = np.logical_and.reduce([np.isfinite(array) for array in arrays.values()])
        if not valid.any():
            return {}
        values = {method: array[valid] for method, array in arrays.items()}
        return {
            (first, second): float(
                np.square(values[first] - values[second]).mean(dtype=float) ** 0.5
            )
            for first, second in combinations(values, 2)
        }


def review_case(
    result: Result,
    readings: Iterable[Reading] = (),
    threads: int | None = None,
    *,
    quantities: Iterable[str] = (),
) -> Review:
    """Measure every reading. One that fails becomes a problem, and does not stop the others.

    Every quantity that describes the tissue is measured, and so are `quantities`.
    """
    usual = (key.quantity for key in result.keys if QUANTITIES[key.quantity].describes_tissue)
    others = tuple(name for name in dict.fromkeys([*usual, *quantities]) if name != DISPLACEMENT)
    displacement = {method: result.volume(method, threads=threads) for method in result.methods}
    outcomes = [
        each for reading in readings for each in _measure(displacement, result.fan, reading)
    ]
    findings = tuple(each for each in outcomes if isinstance(each, Finding))
    for quantity in others:  # One at a time, as each can take hundreds of megabytes.
        keys = result.measurable_keys(quantity)
        volumes = {key.method: result.volume(key, threads=threads) for key in keys if findings}
        for each in findings:
            try:
                found = compare(volumes, each.lesion, each.background, interval=True)
                each.by_quantity[quantity] = found
            except ArfiError as error:
                each.unmeasured[quantity] = str(error)
    problems = tuple(each for each in outcomes if isinstance(each, Problem))
    return Review(result, displacement, others, findings, problems)


def _measure(
    volumes: Mapping[str, Volume], fan: Fan, reading: Reading
) -> Iterator[Finding | Problem]:
    try:
        if not volumes:
            raise ArfiError("This result holds B-mode only, so there is no contrast to measure.")
        segmentation = reading.read()
        gland = reading.gland_in(segmentation, fan.orientation_known)
        pairs = reading.pairs(segmentation, gland, fan.orientation_known)
    except ArfiError as error:
        yield Problem(reading, reading.lesion or "", error)
        return
    grid = next(iter(volumes.values()))
    for lesion, background in pairs.items():
        try:
            regions = paired_regions(grid, segmentation, lesion, background)
            contrasts = compare(volumes, *regions, interval=True)
        except ArfiError as error:
            yield Problem(reading, lesion.name, type(error)(f"{reading.path}: {error}"))
        else:
            lesion_mm, background_mm = (depth_mm(each, fan.probe_radius_mm) for each in regions)
            yield Finding(
                reading, *regions, {DISPLACEMENT: contrasts}, lesion_mm, background_mm, gland
            )
