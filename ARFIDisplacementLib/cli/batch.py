"""`arfi batch`."""

from pathlib import Path
from typing import Any

import click

from ..core.settings import Settings
from ._progress import progress_bar
from ._read_options import with_read_options
from ._review import quantity_option, range_option
from ._settings import settings_options

_MAX_LISTED = 10
_UNUSED_WARNING = (
    "Warning: these files were not used. A segmentation lies beside its case, as NAME.seg.nrrd, "
    "and a plain array needs a TOML file."
)


@click.command("batch")
@click.argument("cohort", metavar="FOLDER|TABLE.csv", type=click.Path(path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Gets a folder for each case, cohort.csv and summary.html.",
)
@click.option("--lesion", metavar="NAME", help="The lesion, wherever the table names none.")
@click.option("--background", metavar="NAME", help="Its background, likewise.")
@click.option(
    "--workers",
    type=click.IntRange(1),
    help="Cases at once on this machine; they share its cores.  [default: one a core, up to 8]",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster: tcp://host:8786.")
@quantity_option
@range_option
@settings_options(method="both")
@with_read_options
def command(
    cohort: Path,
    out: Path,
    lesion: str | None,
    background: str | None,
    workers: int | None,
    scheduler: str | None,
    quantities: tuple[str, ...],
    range_um: tuple[float, float] | None,
    settings: Settings,
    read_options: dict[str, Any],
) -> None:
    """Process, measure and report a whole cohort.

    In a folder, NAME.seg.nrrd and NAME.READER.seg.nrrd are the segmentations of the case NAME.
    A table has a row for each case, reader and lesion:

    \b
      case,reader,segmentation,lesion,background
      p01.h5,AB,p01.AB.seg.nrrd,Lesion,Healthy

    A bad case does not stop the rest, but makes the exit status 1. Run the same command again
    to go on after a stop or a change: what is finished is skipped.
    """
    if workers and scheduler:
        raise click.UsageError("A cluster has its own workers. Leave out --workers or --scheduler.")
    from ..batch import run_batch
    from ..core.colours import DISPLACEMENT_RANGE_UM
    from ..executors import choose_executor

    with progress_bar() as progress:
        batch = run_batch(
            cohort,
            out,
            settings,
            lesion=lesion,
            background=background,
            read_options=read_options,
            executor=choose_executor(scheduler, workers),
            quantities=quantities,
            range_um=range_um or DISPLACEMENT_RANGE_UM,
            progress=progress,
        )
    if batch.unused:
        listed = [str(file) for file in batch.unused[:_MAX_LISTED]]
        if len(batch.unused) > _MAX_LISTED:
            listed.append(f"and {len(batch.unused) - _MAX_LISTED} more")
        click.echo("\n  ".join([_UNUSED_WARNING, *listed]), err=True)
    for row in batch.failures:
        click.echo(f"Error in {row.case}: {row.error}", err=True)
    click.echo(
        f"Cases: {len({row.case for row in batch.rows})}. Up to date and skipped: {batch.skipped}. "
        f"With a failure: {len({row.case for row in batch.failures})}.\n"
        f"Wrote {batch.table} and {batch.summary}."
    )
    if batch.failures:
        raise SystemExit(1)
