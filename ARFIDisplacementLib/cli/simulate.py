"""`arfi simulate`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ._progress import progress_bar


@click.command("simulate")
@click.argument("phantom", type=click.Choice(["prostate", "patient", "sphere"]), default="prostate")
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The native file to write. Its segmentation goes beside it, as .seg.nrrd.",
)
@click.option("--full-size", is_flag=True, help="125 planes of 50 frames and 328 lines (2 GB).")
@click.option(
    "--shear-wave", is_flag=True, help="Keep the 12 beams beside each push, and track their waves."
)
@click.option("--planes", type=click.IntRange(1, 2000), help="Planes in the sweep.")
@click.option("--lines", type=click.IntRange(1, 1000), help="Lines in a plane, 0.16 mm apart.")
@click.option("--snr-db", type=click.FloatRange(-10, 100), help="Echo over noise. [default: 22]")
@click.option(
    "--drift-um-per-ms",
    type=click.FloatRange(0, 50),
    help="Background motion, different for each push. [default: 0]",
)
@click.option("--lesion/--no-lesion", default=True, help="Without it, a sphere phantom is uniform.")
@click.option("--seed", type=click.IntRange(0), help="Decides the anatomy, speckle and noise.")
@click.option(
    "--mechanics",
    type=click.Choice(["waves", "solver", "prescribed"]),
    help="A quick wave model, the slow 3-D solver, or a field without waves. [default: waves]",
)
@click.option("--troubled", is_flag=True, help="Add a random mix of what spoils real scans.")
@click.option(
    "--trouble",
    "switches",
    multiple=True,
    metavar="NAME=VALUE",
    help="Set one trouble, as in --trouble dead_lines=2 --trouble clutter_db=-20.",
)
def command(
    phantom: str,
    out: Path,
    full_size: bool,
    shear_wave: bool,
    lesion: bool,
    troubled: bool,
    switches: tuple[str, ...],
    **options: Any,
) -> None:
    """Write a simulated case with known lesions.

    "prostate" is a gland with a stiff lesion in its right peripheral zone, or with another seed
    a random gland with one to three. "patient" is a random gland with none to three, under a push
    of random strength. "sphere" is the phantom of Chan et al.

    \b
      arfi simulate prostate --out case.h5
      arfi process case.h5 --out result
      arfi cnr result/displacement_cnn.nrrd case.seg.nrrd --lesion Lesion --background Healthy
    """
    from .. import simulation

    given: dict[str, Any] = dict(simulation.SHEAR_WAVES) if shear_wave else {}
    given |= simulation.FULL_SIZE if full_size else {}
    given |= {name: value for name, value in options.items() if value is not None}
    seed = given.pop("seed", 0)
    if troubled or switches:
        mix = simulation.random_troubles(seed) if troubled else simulation.Troubles()
        given["troubles"] = replace(
            mix, **dict(_switch(text, vars(simulation.Troubles())) for text in switches)
        )
    if phantom == "patient":
        case = simulation.random_patient(seed, lesions=None if lesion else 0, **given)
    else:
        make = simulation.prostate_case if phantom == "prostate" else simulation.sphere_case
        case = make(seed=seed, lesion=lesion, **given)
    with progress_bar() as progress:
        segmentation = simulation.write_case(case, out, progress)
    click.echo(f"Wrote the simulated {case.tissue.name} to {out} and {segmentation}.")


def _switch(text: str, defaults: dict[str, Any]) -> tuple[str, Any]:
    name, _, value = (part.strip() for part in text.partition("="))
    if name not in defaults:
        raise click.BadParameter(f"choose from {', '.join(defaults)}.", param_hint="--trouble")
    number: Any = click.INT if isinstance(defaults[name], int) else click.FLOAT
    return name, number.convert(value, None, None)
