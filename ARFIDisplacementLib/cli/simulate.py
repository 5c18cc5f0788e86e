"""`arfi simulate`."""

from pathlib import Path
from typing import Any

import click

from ._progress import progress_bar


@click.command("simulate")
@click.argument("phantom", type=click.Choice(["prostate", "sphere"]), default="prostate")
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The native file to write. Its segmentation goes beside it, as .seg.nrrd.",
)
@click.option("--full-size", is_flag=True, help="125 planes of 50 frames and 328 lines (2 GB).")
@click.option("--planes", type=click.IntRange(1, 2000), help="Planes in the sweep.")
@click.option("--lines", type=click.IntRange(1, 1000), help="Lines in a plane, 0.16 mm apart.")
@click.option("--snr-db", type=click.FloatRange(-10, 100), help="Echo over noise. [default: 22]")
@click.option(
    "--drift-um-per-ms",
    type=click.FloatRange(0, 50),
    help="Background motion, different for each push. [default: 0]",
)
@click.option("--lesion/--no-lesion", default=True, help="Without it, a sphere phantom is uniform.")
@click.option("--seed", type=click.IntRange(0), help="Another seed gives other speckle and noise.")
def command(phantom: str, out: Path, full_size: bool, **options: Any) -> None:
    """Write a simulated case with known lesions.

    "prostate" is a gland with a stiff lesion in its right peripheral zone. "sphere" is the
    phantom of Chan et al. Both have segments named Lesion and Healthy.

    \b
      arfi simulate prostate --out case.h5
      arfi process case.h5 --out result
      arfi cnr result/displacement_cnn.nrrd case.seg.nrrd --lesion Lesion --background Healthy
    """
    from .. import simulation

    given = {name: value for name, value in options.items() if value is not None}
    make = simulation.prostate_case if phantom == "prostate" else simulation.sphere_case
    size: dict[str, Any] = dict(simulation.FULL_SIZE) if full_size else {}
    case = make(**size | given)
    with progress_bar() as progress:
        segmentation = simulation.write_case(case, out, progress)
    click.echo(f"Wrote the simulated {case.tissue.name} to {out} and {segmentation}.")
