"""`arfi cnr`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ..contrast.statistics import Contrast


@click.command("cnr")
@click.argument("volume_file", metavar="VOLUME", type=click.Path(path_type=Path))
@click.argument("segmentation_file", metavar="SEGMENTATION", type=click.Path(path_type=Path))
@click.option("--lesion", required=True, metavar="NAME", help="A segment's name or label value.")
@click.option("--background", required=True, metavar="NAME", help="The tissue to compare it with.")
@click.option("--json", "as_json", is_flag=True, help="Print every number as JSON.")
def command(
    volume_file: Path, segmentation_file: Path, lesion: str, background: str, as_json: bool
) -> None:
    """Measure a lesion's contrast-to-noise ratio.

    VOLUME is a NRRD, NIfTI or MetaImage file. SEGMENTATION is a .seg.nrrd from Slicer or a label
    map, on any grid. The background is measured without the lesions in it. Voxels without an
    estimate are skipped, and a region of which under half was measured has no CNR.

    \b
      CNR = |mean_lesion - mean_background| / sqrt(var_lesion + var_background)

    \b
      arfi cnr result/displacement_cnn.nrrd case.seg.nrrd --lesion Lesion --background Healthy
      arfi cnr result/displacement_cnn.nrrd labels.nrrd --lesion 1 --background 2 --json
    """
    from ..contrast.statistics import CNR_FORMULA, measure
    from ..core.errors import ArfiError
    from ..core.volume import Volume
    from ..formats.segmentation import read_segmentation

    volume, segmentation = Volume.read(volume_file), read_segmentation(segmentation_file)
    segments = segmentation.find(lesion), segmentation.find(background)
    try:
        contrast = measure(volume, *segments, others=segmentation.segments, interval=True)
    except ArfiError as error:
        raise ArfiError(f"{segmentation_file} on {volume_file}: {error}") from error
    settings = json.loads(volume.notes.get("settings", "{}"))
    if method := volume.notes.get("method"):
        settings["method"] = method
    if as_json:
        numbers = asdict(contrast) | {"formula": CNR_FORMULA, "unit": volume.unit}
        # JSON has no infinity, which is the CNR of two regions without any spread.
        strict = json.loads(json.dumps(numbers), parse_constant=lambda _: None)
        click.echo(json.dumps(strict | {"settings": settings}, indent=2))
    else:
        click.echo(_as_text(contrast, volume.unit))
        listed = ", ".join(
            f"{name}={value}" for name, value in settings.items() if value is not None
        )
        listed = listed or "not recorded in this volume"
        click.echo(click.wrap_text(f"Settings         {listed}", 100, subsequent_indent=" " * 17))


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
