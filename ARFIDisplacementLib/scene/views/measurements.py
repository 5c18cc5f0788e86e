"""CNR for every lesion and method, in whole segments or in the slice of a view."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial

from ...contrast.cautions import caution_about, depth_mm, is_softer
from ...contrast.gland import Gland, Place, longest_diameter_mm
from ...contrast.pairing import lesions_among
from ...contrast.statistics import Contrast, compare, regions_of
from ...core.errors import ArfiError
from ...core.quantities import CORRECTED, DISPLACEMENT, MapKey
from ...core.region import Region, region_on
from ..nodes import bridge, lesions, verification
from ..nodes.gland import gland_of
from ..nodes.layers import Layers
from ..nodes.segments import segment_names, segment_on
from . import slices


@dataclass(frozen=True)
class Measurement:
    """One lesion. Where `by_method` is empty, `problem` says why.

    `corrected` is in depth-corrected displacement, and `depths_mm` are the lesion's and the
    background's. `place` needs the gland's outline. `kept` is the share of the contrast that
    each method keeps at the lesion's size and depth, if the case is verified.
    """

    lesion: str
    background: str
    by_method: dict[str, Contrast] = field(default_factory=dict)
    problem: str = ""
    corrected: dict[str, Contrast] = field(default_factory=dict)
    depths_mm: tuple[float, float] | None = None
    caution: str = ""
    longest_diameter_mm: float | None = None
    place: Place | None = None
    kept: dict[str, float | None] = field(default_factory=dict)


def measured_quantity(layers: Layers) -> str:
    """The chosen one, as long as the result has it."""
    chosen = layers.record.state.quantity
    return chosen if any(key.quantity == chosen for key in layers.result.keys) else DISPLACEMENT


def needed_maps(layers: Layers) -> list[MapKey]:
    """Those that `measure` reads."""
    quantities = (measured_quantity(layers), CORRECTED) if lesions.pairs(layers) else ()
    return [key for key in layers.result.keys if key.quantity in quantities]


def measure(layers: Layers, quantity: str, slice_view: str = "") -> list[Measurement]:
    """Every method is measured on the voxels that are valid in all of them."""
    names, pairs = segment_names(layers.record.get("segmentation")), lesions.pairs(layers)
    keys = [key for key in layers.result.keys if key.quantity == quantity and pairs]
    volumes = {key.method: layers.voxels(key) for key in keys}
    whole = cache(partial(_region, layers))
    gland = cache(partial(gland_of, layers))
    is_as_estimated = quantity == DISPLACEMENT and not layers.is_edited
    verified = verification.of_result(layers) if is_as_estimated else None
    rows = []
    for lesion, background in pairs.items():
        background_name = "" if isinstance(background, ArfiError) else names.get(background, "")
        row = Measurement(names[lesion], background_name)
        try:
            row = _placed(layers, row, whole(lesion), gland())
            if not volumes:
                raise ArfiError("This case has B-mode only, and no displacement to measure.")
            if isinstance(background, ArfiError):
                raise background
            if background not in names:
                raise ArfiError("Only binary labelmaps can be mirrored. Convert the segments.")
            inside, outside = (
                _in_view(layers, whole(id_), slice_view) for id_ in (lesion, background)
            )
            grid = next(iter(volumes.values()))
            regions = regions_of(grid, inside, outside, map(whole, lesions_among(names)))
            row = replace(row, by_method=compare(volumes, *regions))
            if verified:
                outline = _in_result_frame(layers, whole(lesion))
                row = replace(row, kept=verified.kept_in(outline, layers.result))
            rows.append(_with_caution(layers, row, quantity, *regions))
        except ArfiError as error:
            rows.append(replace(row, problem=str(error)))
    return rows


def lesion_regions(layers: Layers) -> dict[str, Region]:
    """By ID, in the result's frame. An edited volume has left that frame, and has none."""
    ids = [] if layers.is_edited else lesions.lesion_ids(layers)
    return {id_: _in_result_frame(layers, _region(layers, id_)) for id_ in ids}


def _placed(layers: Layers, row: Measurement, lesion: Region, gland: Gland | None) -> Measurement:
    if not lesion.mask.any():
        return row
    place = gland.place_of(_in_result_frame(layers, lesion)) if gland else None
    return replace(row, longest_diameter_mm=longest_diameter_mm(lesion), place=place)


def _with_caution(layers: Layers, row: Measurement, quantity: str, *regions: Region) -> Measurement:
    if layers.is_edited or not layers.result.methods:
        return replace(row, caution=caution_about(None, is_softer([row.by_method]), quantity))
    with suppress(ArfiError):  # At late times, too little moves to divide by.
        row = replace(row, corrected=compare(layers.corrected(), *regions))
    radius_mm = layers.result.fan.probe_radius_mm
    lesion_mm, background_mm = (depth_mm(_in_result_frame(layers, r), radius_mm) for r in regions)
    depths_mm, softer = (lesion_mm, background_mm), is_softer([row.by_method, row.corrected])
    return replace(row, depths_mm=depths_mm, caution=caution_about(depths_mm, softer, quantity))


def _in_result_frame(layers: Layers, region: Region) -> Region:
    return replace(region, ijk_to_ras=layers.result.grid.ijk_to_ras)


def _region(layers: Layers, segment_id: str) -> Region:
    volume = bridge.volume_of(layers.anchor)
    segment = segment_on(layers.anchor, layers.record.get("segmentation"), segment_id)
    return region_on(segment, volume.array.shape, volume.ijk_to_ras)


def _in_view(layers: Layers, region: Region, view: str) -> Region:
    if not view or not region.mask.any():
        return region

    # Under a warp the slice is curved in the case's frame: take its tangent at the region.
    plane = bridge.from_vtk_matrix(slices.slice_node(layers.record.scene, view).GetSliceToRAS())[:3]
    to_world = bridge.transform_between(layers.anchor, None)
    centre = to_world.TransformDoublePoint(region.centre_ras.tolist())
    point = (centre - plane[:, 2] * (plane[:, 2] @ (centre - plane[:, 3]))).tolist()
    to_case = to_world.GetInverse()
    normal = to_case.TransformDoubleNormalAtPoint(point, plane[:, 2].tolist())
    in_slice = region.in_slice(to_case.TransformDoublePoint(point), normal)
    if not in_slice.mask.any():
        raise ArfiError(
            f"Segment {region.name!r} is not in this slice. Scroll the {view} view to it."
        )
    return in_slice
