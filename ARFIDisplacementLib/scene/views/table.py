"""CNR for every lesion and method, and the table node that shows it."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from math import nan

from ...contrast.statistics import Contrast, compare
from ...core.errors import ArfiError
from ...core.region import Region, region_on
from ..nodes import bridge, lesions
from ..nodes.display import METHOD_TITLES
from ..nodes.layers import Layers
from ..nodes.segments import segment_names, segment_on
from . import slices

_BY_METHOD: dict[str, Callable[[Contrast], float]] = {
    "CNR": lambda found: found.cnr,
    "Contrast": lambda found: found.contrast,
    "gCNR": lambda found: found.gcnr,
    "Lesion mean (µm)": lambda found: found.lesion.mean,
    "Lesion SD (µm)": lambda found: found.lesion.std,
    "Background mean (µm)": lambda found: found.background.mean,
    "Background SD (µm)": lambda found: found.background.std,
}
_SHARED: dict[str, Callable[[Contrast], float]] = {
    "Lesion volume (mm³)": lambda found: found.lesion.volume_mm3,
    "Lesion measured (%)": lambda found: 100 * found.lesion.measured_share,
    "Background volume (mm³)": lambda found: found.background.volume_mm3,
    "Background measured (%)": lambda found: 100 * found.background.measured_share,
}


@dataclass(frozen=True)
class Measurement:
    """One lesion. Where `by_method` is empty, `problem` says why."""

    lesion: str
    background: str
    by_method: dict[str, Contrast] = field(default_factory=dict)
    problem: str = ""


def measure(case: Layers, slice_view: str = "") -> list[Measurement]:
    """Every method is measured on the voxels that are valid in all of them."""
    names = segment_names(case.get("segmentation"))
    pairs = lesions.pairs(case)
    methods = case.result.methods if pairs else ()
    volumes = {method: bridge.volume_of(case.volume(method)) for method in methods}
    regions: dict[str, Region] = {}
    rows = []
    for lesion, background in pairs.items():
        try:
            if not volumes:
                raise ArfiError("This case has B-mode only, and no displacement to measure.")
            if background is None:
                raise ArfiError("Choose the healthy segment, or the mirror image.")
            if background not in names:
                raise ArfiError("Only binary labelmaps can be mirrored. Convert the segments.")
            for id_ in (lesion, background):
                regions[id_] = regions.get(id_) or _region(case, id_, slice_view)
            found = compare(volumes, regions[lesion], regions[background])
            rows.append(Measurement(names[lesion], names[background], found))
        except ArfiError as error:
            rows.append(Measurement(names[lesion], names.get(background or "", ""), {}, str(error)))
    return rows


def write_table(case: Layers, rows: list[Measurement]) -> None:
    if not rows and case.get("table") is None:
        return
    shown = case.result.at(case.time_ms)
    methods = shown.methods

    def column(method: str, value: Callable[[Contrast], float]) -> list[float]:
        return [value(row.by_method[method]) if row.by_method else nan for row in rows]

    view, problems = case.state.slice_view, [row.problem for row in rows]
    columns = {
        "Lesion": [row.lesion for row in rows],
        **({"Problem": problems} if any(problems) else {}),
        **{
            f"{title} {METHOD_TITLES[method]}": column(method, value)
            for title, value in _BY_METHOD.items()
            for method in methods
        },
        "Background": [row.background for row in rows],
        **{title: column(methods[0], value) for title, value in _SHARED.items() if methods},
        "Region": [f"Slice in the {view} view" if view else "Whole segment"] * len(rows),
        "Time (ms)": [shown.time_ms] * len(rows),
        "Settings": [json.dumps(shown.applied_settings())] * len(rows),
    }
    node = case.ensure("table", "vtkMRMLTableNode", "CNR")
    node.SetUseColumnTitleAsColumnHeader(True)
    node.SetLocked(True)
    bridge.fill_table(node, columns)
    slices.fit_columns(case)


def _region(case: Layers, segment_id: str, view: str) -> Region:
    volume = bridge.volume_of(case.anchor)
    segment = segment_on(case.anchor, case.get("segmentation"), segment_id)
    region = region_on(segment, volume.array.shape, volume.ijk_to_ras)
    if not view or not region.mask.any():
        return region

    # Under a warp the slice is curved in the case's frame: take its tangent at the region.
    plane = bridge.from_vtk_matrix(slices.slice_node(case.scene, view).GetSliceToRAS())[:3]
    to_world = bridge.transform_between(case.anchor, None)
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
