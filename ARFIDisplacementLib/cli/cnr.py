"""`arfi cnr`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ._review import gland_option

if TYPE_CHECKING:
    from ..contrast.statistics import Contrast
    from ..core.volume import Volume


@click.command("cnr")
@click.argument("volume_file", metavar="VOLUME", type=click.Path(path_type=Path))
@click.argument("segmentation_file", metavar="SEGMENTATION", type=click.Path(path_type=Path))
@click.option("--lesion", required=True, metavar="NAME", help="A segment's name or label value.")
@click.option(
    "--background",
    required=True,
    metavar="NAME",
    help="The tissue to compare it with, or 'mirror' for the lesion's mirror image.",
)
@gland_option
@click.option("--method", metavar="NAME", help="One of a result's methods.  [default: the first]")
@click.option("--json", "as_json", is_flag=True, help="Print every number as JSON.")
def command(
    volume_file: Path,
    segmentation_file: Path,
    lesion: str,
    background: str,
    gland: str | Path | None,
    method: str | None,
    as_json: bool,
) -> None:
    """Measure a lesion's contrast-to-noise ratio.

    VOLUME is a NRRD, NIfTI or MetaImage file, or a result's folder, which also gives the CNR of
    depth-corrected displacement. SEGMENTATION is a .seg.nrrd from Slicer or a label map, on any
    grid. The background is measured without the lesions in it. Voxels without an estimate are
    skipped, and a region of which under half was measured has no CNR.

    \b
      CNR = |mean_lesion - mean_background| / sqrt(var_lesion + var_background)

    \b
      arfi cnr result/displacement_cnn.nrrd case.seg.nrrd --lesion Lesion --background Healthy
      arfi cnr result/displacement_cnn.nrrd labels.nrrd --lesion 1 --background 2 --json
      arfi cnr result case.seg.nrrd --lesion Lesion --background mirror
    """
    from ..contrast.cautions import caution_about, depth_mm, is_softer
    from ..contrast.gland import longest_diameter_mm
    from ..contrast.readings import Reading, paired_regions
    from ..contrast.statistics import CNR_FORMULA, measure
    from ..core.errors import ArfiError

    volume, *corrected = _volumes(volume_file, method)
    known = volume.notes.get("orientation_known") != "false"
    reading = Reading(segmentation_file, "", lesion, background, gland)
    segmentation = reading.read()
    outline = reading.gland_in(segmentation, known)
    (pair,) = reading.pairs(segmentation, outline, known).items()
    try:
        regions = paired_regions(volume, segmentation, *pair)
        contrast = measure(volume, *regions, interval=True)
    except ArfiError as error:
        raise ArfiError(f"{segmentation_file} on {volume_file}: {error}") from error
    measured, unmeasured = [contrast], ""
    try:
        measured += [measure(each, *regions, interval=True) for each in corrected]
    except ArfiError as error:
        unmeasured = str(error)
    depths_mm = None
    if radius_mm := volume.notes.get("probe_radius_mm"):
        depths_mm = depth_mm(regions[0], float(radius_mm)), depth_mm(regions[1], float(radius_mm))
    quantity = volume.notes.get("quantity", "displacement")
    caution = caution_about(depths_mm, is_softer({"": each} for each in measured), quantity)
    place = outline.place_of(regions[0]) if outline else None
    settings = json.loads(volume.notes.get("settings", "{}"))
    if method := volume.notes.get("method"):
        settings["method"] = method
    if as_json:
        numbers = asdict(contrast) | {
            "formula": CNR_FORMULA,
            "unit": volume.unit,
            "corrected": asdict(measured[1]) if measured[1:] else None,
            "lesion_depth_mm": depths_mm and depths_mm[0],
            "background_depth_mm": depths_mm and depths_mm[1],
            "caution": caution,
            "longest_diameter_mm": longest_diameter_mm(regions[0]),
            "gland_volume_ml": outline and outline.volume_ml,
            "place": place and asdict(place),
        }
        # JSON has no infinity, which is the CNR of two regions without any spread.
        strict = json.loads(json.dumps(numbers), parse_constant=lambda _: None)
        click.echo(json.dumps(strict | {"settings": settings}, indent=2))
        return
    click.echo(_as_text(contrast, volume.unit))
    listed = ", ".join(f"{name}={value}" for name, value in settings.items() if value is not None)
    lines = {
        "Corrected CNR": unmeasured
        or "".join(f"{each.cnr:.3f}, with contrast {each.contrast:+.3f}" for each in measured[1:]),
        "Depth": depths_mm and "lesion {:.1f} mm, background {:.1f} mm".format(*depths_mm),
        "Place": place and f"{place}; {place.capsule_distance_mm:.1f} mm from the capsule",
        "Caution": caution,
        "Settings": listed or "not recorded in this volume",
    }
    for title, text in lines.items():
        if text:
            click.echo(click.wrap_text(f"{title:<17}{text}", 100, subsequent_indent=" " * 17))


def _volumes(path: Path, method: str | None) -> "list[Volume]":
    """A file's one volume, or a result's displacement and corrected displacement."""
    from ..core.quantities import CORRECTED, DISPLACEMENT, MapKey
    from ..core.volume import Volume

    if not path.is_dir() and path.suffix.lower() != ".h5":
        if method:
            raise click.UsageError("--method is for a result's folder. A volume holds one method.")
        return [Volume.read(path)]
    from ..result import Result

    result = Result.load(path)
    method = method or result.keys_of(DISPLACEMENT)[0].method
    return [result.volume(MapKey(name, method).name) for name in (DISPLACEMENT, CORRECTED)]


def _as_text(contrast: "Contrast", unit: str) -> str:
    interval = ""
    if contrast.cnr_interval:
        interval = "  (95% interval {:.2f} to {:.2f})".format(*contrast.cnr_interval)
    lines = [
        f"CNR              {contrast.cnr:.3f}{interval}",
        f"Generalized CNR  {contrast.gcnr:.3f}",
        f"Contrast         {contrast.contrast:+.3f}",
    ]
    for role, region in ("Lesion", contrast.lesion), ("Background", contrast.background):
        value = f"{region.mean:.3f} ± {region.std:.3f} {unit}".rstrip()
        lines.append(
            f"{role:<17}{value} in {region.name!r}: {region.volume_mm3:.1f} mm³, "
            f"{region.measured_share:.1%} measured"
        )
    return "\n".join(lines)
