"""`arfi find`."""

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from ..contrast.stiff_regions import StiffRegion

_PATH = click.Path(path_type=Path)


@click.command("find")
@click.argument("folder", metavar="RESULT_DIR", type=_PATH)
@click.option("--out", type=_PATH, metavar="FILE", help="A .seg.nrrd or label map to write.")
@click.option(
    "--gland",
    "--segmentation",
    "gland_file",
    type=_PATH,
    metavar="FILE",
    help="Search only the segment named 'Prostate' in this file, or its only segment.",
)
@click.option("--method", metavar="NAME", help="Whose displacement.  [default: the first]")
@click.option("--time-ms", type=float, metavar="T", help="Another time, after --all-times.")
@click.option(
    "--at",
    "point_ras",
    type=(float, float, float),
    metavar="R A S",
    help="Outline only the stiff region at this point, even a faint one.",
)
@click.option("--json", "as_json", is_flag=True, help="Print every number as JSON.")
def command(
    folder: Path,
    out: Path | None,
    gland_file: Path | None,
    method: str | None,
    time_ms: float | None,
    point_ras: tuple[float, float, float] | None,
    as_json: bool,
) -> None:
    """List and outline the stiff regions, best first.

    A stiff region moves less than the tissue around it, once the focal gain is divided out.
    Benign nodules and calcifications are stiff too, so this is no diagnosis.

    \b
      arfi find result --out found.seg.nrrd
      arfi find result --out found.seg.nrrd --gland prostate.seg.nrrd --json
    """
    from ..contrast.readings import read_gland
    from ..contrast.stiff_regions import find_stiff_regions, stiff_region_at, write_stiff_regions
    from ..core.files.atomic import refuse_to_replace
    from ..core.places import place
    from ..result import Result
    from ..result.folder import run_files

    if out:
        own_files = [folder / name for name in run_files(folder)] if folder.is_dir() else [folder]
        refuse_to_replace(out, [*own_files, *filter(None, [gland_file])])
    result = Result.load(folder)
    result, known = result if time_ms is None else result.at(time_ms), result.fan.orientation_known
    gland = read_gland(gland_file, known) if gland_file else None
    if point_ras:
        regions = [stiff_region_at(result, point_ras, gland, method=method)]
    else:
        regions = find_stiff_regions(result, gland, method=method)
    if out:
        write_stiff_regions(regions, result, out)
    if as_json:
        click.echo(json.dumps(list(map(_numbers, regions)), indent=2))
        return
    if gland:
        click.echo(f"Gland: {gland.volume_ml:.1f} ml")
    for each in regions:
        click.echo(
            f"{each.segment.name}: moves {-each.contrast:.0%} less than its surroundings; "
            f"{each.longest_diameter_mm:.1f} mm across, {each.volume_mm3:.0f} mm³, "
            f"{each.depth_mm:.1f} mm deep; {each.place or place(each.centre_ras, known)}"
        )
    if not regions:
        click.echo("No stiff region stands out. Tissue without an estimate was not searched.")
    if out:
        click.echo(f"Wrote {out}.")


def _numbers(region: "StiffRegion") -> dict[str, Any]:
    numbers = {each.name: getattr(region, each.name) for each in fields(region)}
    return (
        {"name": numbers.pop("segment").name}
        | numbers
        | {
            "centre_ras": region.centre_ras.tolist(),
            "place": asdict(region.place) if region.place else None,
        }
    )
