"""A case for other programs: NIfTI volumes and outlines, and lesion centres as Slicer markups."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from ..contrast.pairing import lesions_among
from ..core.arrays import Floats
from ..core.files.atomic import Paths
from ..core.files.manifest import Manifest
from ..core.files.outputs import replacing_files
from ..core.progress import Progress, silent
from ..core.quantities import BMODE, QUANTITIES
from ..core.region import Segment, region_on, voxel_mm3
from ..core.volume import Volume
from ..result import Result

CENTRES_FILE = "lesion_centres.mrk.json"
_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/"
    "Schema/markups-schema-v1.0.3.json#"
)


def export_case(
    result: Result,
    folder: str | PathLike[str],
    segments: Sequence[Segment] = (),
    *,
    lesions: Sequence[Segment] | None = None,
    transform: Floats | None = None,
    inputs: Paths = (),
    progress: Progress = silent,
) -> list[Path]:
    """Write B-mode, every map that describes the tissue, and the outlines, as NIfTI.

    Slicer and ITK read NaN in NIfTI as 0, which looks stiff. So beside each map with gaps,
    `NAME_measured.nii.gz` is 1 where it has a value.

    Parameters
    ----------
    result : Result
        At the time shown.
    folder : path
        An earlier export there is replaced.
    segments : sequence of Segment, optional
        Each becomes a mask on the volumes' grid, or on its own if it reaches beyond theirs.
    lesions : sequence of Segment, optional
        Their centres go into `lesion_centres.mrk.json`. By default, those named as lesions.
    transform : ndarray, shape (4, 4), optional
        Moves all of it, as into the coordinates of an MRI.
    inputs : paths, optional
        Files that must not be replaced.

    Returns
    -------
    list of Path
        The files that were written.
    """
    folder, moved = Path(folder), np.eye(4) if transform is None else transform
    keys = [k for k in result.keys if k == BMODE or QUANTITIES[k.quantity].describes_tissue]
    if lesions is None:
        lesions = lesions_among({each: each.name for each in segments})
    with replacing_files(folder, inputs=inputs, outdated=_earlier_export(folder)) as draft:

        def write(volume: Volume, name: str) -> None:
            replace(volume, ijk_to_ras=moved @ volume.ijk_to_ras).write(draft / f"{name}.nii.gz")

        for done, key in enumerate(keys):
            progress(done / len(keys), "Exporting")
            write(volume := result.volume(key), key.name)
            if not (known := np.isfinite(volume.array)).all():
                write(Volume(known, volume.ijk_to_ras), f"{key.name}_measured")
        for count, segment in enumerate(segments, 1):
            name = re.sub("[^A-Za-z0-9]+", "_", segment.name)[:40].strip("_")
            write(_mask_of(segment, result), f"outline_{count}_{name}".rstrip("_"))
        if drawn := [each for each in lesions if each.mask.any()]:
            (draft / CENTRES_FILE).write_text(json.dumps(_markups(drawn, moved), indent=2))
        return sorted(folder / path.name for path in draft.iterdir())


def _earlier_export(folder: Path) -> set[str]:
    """An outline that has since been deleted must not stay among the new ones."""
    written = Manifest.read(folder).others
    return {name for name in written if name.endswith(".nii.gz") or name == CENTRES_FILE}


def _mask_of(segment: Segment, result: Result) -> Volume:
    grid, notes = result.grid, {"segment": segment.name}
    region = region_on(segment, grid.shape, grid.ijk_to_ras)
    if region.mask.sum() * voxel_mm3(grid.ijk_to_ras) < 0.999 * region.volume_mm3:
        return Volume(segment.mask, segment.ijk_to_ras, notes=notes)
    mask = np.zeros(grid.shape, bool)
    mask[region.box] = region.mask
    return Volume(mask, grid.ijk_to_ras, notes=notes)


def _markups(lesions: Sequence[Segment], moved: Floats) -> dict[str, object]:
    centres_ras = (
        Volume(each.mask, moved @ each.ijk_to_ras).points_ras(each.mask).mean(axis=0)
        for each in lesions
    )
    points = [
        {"id": str(n), "label": lesion.name, "position": (centre * [-1, -1, 1]).tolist()}
        for n, (lesion, centre) in enumerate(zip(lesions, centres_ras, strict=True), 1)
    ]
    markups = {"type": "Fiducial", "coordinateSystem": "LPS", "controlPoints": points}
    return {"@schema": _SCHEMA, "markups": [markups | {"coordinateUnits": "mm", "locked": True}]}
