"""Healthy tissue as the mirror image of a lesion."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from ..core import colours
from ..core.arrays import Floats
from ..core.errors import ArfiError
from ..core.region import Segment, bounding_box, region_on
from .gland import Gland
from .names import MIRROR_PREFIX

MIRROR = "mirror"
"""As the name of a background: each lesion's own mirror image."""


def reflection(point_ras: ArrayLike, normal_ras: ArrayLike) -> Floats:
    """The 4 x 4 matrix that reflects in the plane through a point."""
    normal = np.asarray(normal_ras, dtype=float) / np.linalg.norm(np.asarray(normal_ras))
    matrix = np.eye(4)
    matrix[:3, :3] -= 2 * np.outer(normal, normal)
    matrix[:3, 3] = 2 * (normal @ np.asarray(point_ras)) * normal
    return matrix


def midline_reflection(gland: Gland | None, orientation_known: bool) -> Floats:
    """The reflection in the gland's midline, or without a gland in the plane of angle 0."""
    if gland:
        return reflection(gland.centre_ras, gland.axes_ras[0])
    if not orientation_known:
        raise ArfiError(
            "A mirror image needs the midline, and this sweep's orientation is unknown. Outline "
            'the gland as a segment "Prostate", or give the orientation and process the case again.'
        )
    return reflection((0, 0, 0), (1, 0, 0))


def mirror_image(lesion: Segment, reflection: Floats, avoided: Iterable[Segment] = ()) -> Segment:
    """The reflected lesion, on the lattice of its own grid, without the `avoided` segments."""
    reflected = replace(lesion, ijk_to_ras=reflection @ lesion.ijk_to_ras)
    sides = ((axis.start - 1, axis.stop) for axis in bounding_box(lesion.mask)[::-1])
    corners = np.transpose([*product(*sides, [1])])
    reach = np.linalg.solve(lesion.ijk_to_ras, reflected.ijk_to_ras @ corners)
    first, last = np.floor(reach[:3].min(axis=1)), np.ceil(reach[:3].max(axis=1))
    ijk_to_ras = np.column_stack([lesion.ijk_to_ras[:, :3], lesion.ijk_to_ras @ [*first, 1]])
    mask = np.zeros((last - first + 1).astype(int)[::-1], bool)
    for segment, is_inside in [(reflected, True), *((other, False) for other in avoided)]:
        region = region_on(segment, mask.shape, ijk_to_ras)
        mask[region.box][region.mask] = is_inside
    return Segment(MIRROR_PREFIX + lesion.name, mask, ijk_to_ras, colours.HEALTHY)
