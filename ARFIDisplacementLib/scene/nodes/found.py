"""Stiff regions as segments."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from ...contrast.names import STIFF_REGION
from ...core.region import Segment, region_on
from . import lesions
from .layers import Layers
from .segments import cropped


def add_regions(layers: Layers, segments: Sequence[Segment]) -> list[str]:
    """Add those that are not mostly outlined already, and give their IDs. Nothing is removed."""
    grid, added = layers.result.grid, []
    names = lesions.drawn_segments(layers)
    outlined = [
        lesions.region_of(layers, id_)
        for id_, name in names.items()
        if id_ in lesions.lesion_ids(layers) or name.startswith(STIFF_REGION)
    ]
    free_names = (name for n in count(1) if (name := f"{STIFF_REGION} {n}") not in names.values())
    for segment in map(cropped, segments):
        region = region_on(segment, grid.shape, grid.ijk_to_ras)
        if not any(
            region.volume_mm3 - region.without(other).volume_mm3
            > min(region.volume_mm3, other.volume_mm3) / 2
            for other in outlined
        ):
            added.append(lesions.add_segment(layers, replace(segment, name=next(free_names))))
    if (chosen := layers.record.state.lesions) is not None:
        layers.record.update(lesions=[*chosen, *added])
    return added
