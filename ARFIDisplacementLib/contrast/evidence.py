"""Whether a dark patch stands out: its contrast against its surroundings and the other side."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from .stiffness_map import Patch, StiffnessMap

# Chosen on the simulated patients of seeds below 2000 (Testing/benchmarks/find.py).
MIN_CONTRAST = 0.14
CLEAR_CONTRAST = 0.2
"""A region with this much needs no other side, which may be as stiff, unseen or the same place."""
MIN_CONTRAST_EACH_WAY = 0.1
MIN_CONTRAST_TO_OTHER_SIDE = 0.1
MIN_CNR = 2.0
_MIN_VOXELS = 12


@dataclass(frozen=True, eq=False)
class Evidence:
    """`StiffRegion` explains each number."""

    patch: Patch
    contrast: float
    weakest_contrast: float
    other_side_contrast: float | None
    cnr: float

    @property
    def strength(self) -> float:
        """Contrast times size, by which the regions are ranked."""
        return float(-self.weakest_contrast * np.cbrt(np.count_nonzero(self.patch.mask)))

    @property
    def stands_out(self) -> bool:
        other_side = self.other_side_contrast
        return (
            self.contrast <= -MIN_CONTRAST
            and self.weakest_contrast <= -MIN_CONTRAST_EACH_WAY
            and (
                self.contrast <= -CLEAR_CONTRAST or (other_side or 0) <= -MIN_CONTRAST_TO_OTHER_SIDE
            )
            and self.cnr >= MIN_CNR
        )


def evidence_for(
    stiffness: StiffnessMap, patch: Patch, reflection: Floats | None, min_contrast: float
) -> Evidence | None:
    """None for a patch that is fainter, or if too little of its surroundings was measured."""
    box, mask, shell = patch.box, patch.mask, patch.surroundings
    values = stiffness.values[box]
    if min(np.count_nonzero(shell), np.count_nonzero(mask)) < _MIN_VOXELS:
        return None
    mean, around = stiffness.unsmoothed[box][mask].mean(), values[shell]

    def contrast_to(other: Floats) -> float | None:
        is_measured = other.size >= _MIN_VOXELS and np.median(other) > 0
        return float(mean / np.median(other) - 1) if is_measured else None

    if (contrast := contrast_to(around)) is None or contrast > -min_contrast:
        return None
    points_ras = stiffness.points_ras(box, mask)
    # In the fan's coordinates, the tissue beyond the region one way lies within it the other two.
    own, beyond = (
        _in_fan(points_ras, points_ras),
        _in_fan(stiffness.points_ras(box, shell), points_ras),
    )
    low, high = np.quantile(own, [0.1, 0.9], axis=0)
    is_level = (beyond >= low - 1e-6) & (beyond <= high + 1e-6)
    each_way = [contrast_to(around[np.delete(is_level, way, 1).all(axis=1)]) for way in range(3)]
    if each_way[0] is None:  # Then it runs the whole length of the beam.
        each_way[0] = 0.0
    levelled = stiffness.levelled[box]
    inside, outside = (levelled[each & np.isfinite(levelled)] for each in (mask, shell))
    if inside.size and outside.size and np.median(outside) > 0:
        each_way.append(float(inside.mean() / np.median(outside) - 1))
    other_side = None
    if reflection is not None:
        voxels = stiffness.voxels_at(points_ras @ reflection[:3, :3].T + reflection[:3, 3])
        whole = stiffness.values.copy()
        whole[box][patch.with_rim] = np.nan
        mirrored = whole[tuple(voxels.T)]
        if np.isfinite(mirrored).sum() >= len(points_ras) / 2:
            other_side = contrast_to(mirrored[np.isfinite(mirrored)])
    # The standard deviation, from the median deviation: another region nearby is not noise.
    noise = 1.4826 * np.median(np.abs(around - np.median(around)))
    cnr = float((np.median(around) - mean) / max(noise, 1e-3))
    return Evidence(patch, contrast, max(w for w in each_way if w is not None), other_side, cnr)


def _in_fan(points_ras: Floats, near_ras: Floats) -> Floats:
    """Radius, angle from that of `near_ras`, and position along the probe."""
    turned = (points_ras[:, :2] @ [1j, 1]) * np.conj(near_ras[:, :2].mean(axis=0) @ [1j, 1])
    return np.column_stack([np.hypot(*points_ras[:, :2].T), np.angle(turned), points_ras[:, 2]])
