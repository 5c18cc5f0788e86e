"""`arfi demo`."""

from pathlib import Path

import click

from ..core.settings import MATCHED_LOUPAS
from ._progress import progress_bar


@click.command("demo")
@click.option(
    "--out",
    default="arfi-demo",
    show_default=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write; it takes about 300 MB.",
)
def command(out: Path) -> None:
    """See the whole job on a simulated prostate.

    It simulates a case with a stiff lesion, runs the CNN and Loupas, and prints the lesion's
    CNR by each, and its shear-wave speed. It writes the volumes, pictures, a report and a scene
    for 3D Slicer.
    """
    from ..estimators import method_title
    from ._demo import run_demo

    with progress_bar() as progress:
        review, speed, scene_error = run_demo(out, progress)
    click.echo(f"A simulated prostate, {review.result.time_ms:.3g} ms after the push:")
    for method, each in review.findings[0].contrasts.items():
        title = (
            "Loupas at the CNN's edge width" if method == MATCHED_LOUPAS else method_title(method)
        )
        click.echo(f"  {title:<32}CNR {each.cnr:.2f}   contrast {each.contrast:+.2f}")
    click.echo("Smoothing alone raises CNR, so the last line is the CNN's fair rival.\n")
    click.echo(
        f"In one plane through it, shear waves run at {speed.lesion.mean:.1f} m/s in the lesion "
        f"and at {speed.background.mean:.1f} m/s beside it.\n"
    )
    files = {
        "overlays.png": "axial and coronal overlays",
        "shear_waves.png": "that plane's shear-wave speed, and a wave",
        "shear_waves.h5": "that plane's result; drop it on 3D Slicer",
        "report.html": "the case's report",
        "scene.mrb": "drop it on 3D Slicer",
        "case.h5": "the acquisition, for 'arfi process'",
    }
    for name, use in files.items():
        if (out / name).exists():
            click.echo(f"  {out / name!s:<31} {use}")
    if scene_error:
        click.echo(f"\nNo scene.mrb was written. {scene_error}", err=True)
