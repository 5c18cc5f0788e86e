"""`arfi process`: from an acquisition to a result folder."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..core.progress import part_of
from ..core.settings import NORMALIZE_BY_CASE, Settings
from ._progress import progress_bar
from ._read_options import with_read_options
from ._settings import settings_options, threads_option

if TYPE_CHECKING:
    from ..result import Result


@click.command("process")
@click.argument("case", type=click.Path(path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The result folder. An earlier run in it is replaced; your own files are kept.",
)
@click.option("--scene", is_flag=True, help="Also write scene.mrb, which opens in 3D Slicer.")
@settings_options()
@with_read_options
@threads_option
def command(
    case: Path,
    out: Path,
    scene: bool,
    settings: Settings,
    read_options: dict[str, Any],
    threads: int | None,
) -> None:
    """Estimate displacement, and write it as volumes.

    DIR gets displacement_<method>.nrrd (µm, positive away from the probe, NaN where there is no
    estimate), bmode.nrrd, volumes of quality, and result.h5, from which any view or report can
    be made again.

    \b
    Examples:
      arfi process case.h5 --out result
      arfi process case.h5 --out result --method both --scene
      arfi process case.h5 --out result --all-times --normalize self
    """
    from ..formats.sources import source_of
    from ..pipeline import process
    from ..result import replacing_run, write_files
    from ..scene import require_mrml, save_mrb

    if scene:
        require_mrml()
    source = source_of(case, **read_options)
    acquisition, inputs = source.read(), [case, *source.files]
    if settings.model:
        inputs.append(Path(settings.model))
    if settings.normalize not in (None, NORMALIZE_BY_CASE):
        inputs += source.phantom(Path(str(settings.normalize))).files
    # The folder comes first, so that one that cannot be written costs no waiting.
    with progress_bar() as progress, replacing_run(out, inputs) as draft:
        result = process(acquisition, settings, progress=part_of(progress, 0, 0.8), threads=threads)
        write_files(result, draft, part_of(progress, 0.8, 1), threads)
        if scene:
            progress(1, "Writing the scene")
            save_mrb(result, draft / "scene.mrb", read_options=read_options)
        written = sorted(path.name for path in draft.iterdir())
    rows = _summary(result) | {"Folder": str(out), "Files": " ".join(written)}
    for label, text in rows.items():
        click.echo(f"{label + ':':<17}{text}")


def _summary(result: "Result") -> dict[str, str]:
    rows = {}
    if result.methods:
        times = len(result.times_ms)
        rows["Methods"] = ", ".join(result.methods)
        rows["Time"] = f"{result.time_ms:.4g} ms" + (f" ({times} times kept)" if times > 1 else "")
        rows["Measured"] = f"{result.quality.measured_share.mean():.0%} of the samples"
    rows |= result.provenance.processing
    if not result.fan.orientation_known:
        rows["Orientation"] = "unknown: left and right may be swapped"
    size = " x ".join(map(str, result.grid.shape[::-1]))
    return rows | {"Grid": f"{size} voxels of {result.grid.spacing_mm:g} mm"}
