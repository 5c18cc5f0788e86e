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
_DETECTION = (
    "{reader}: found {true_findings} of {lesions} lesions in {cases} cases. "
    "False findings: {false_findings}."
)
_UNUSED_WARNING = (
    "Warning: these files were not used. A segmentation lies beside its case, as NAME.seg.nrrd, "
    "and in a table it needs a row. A plain array needs a TOML file."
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
@click.option(
    "--background", metavar="NAME", help="Its background, likewise. 'mirror' is its mirror image."
)
@click.option("--gland", metavar="NAME", help="The gland's segment.  [default: 'Prostate']")
@click.option("--find", is_flag=True, help="Outline the stiff regions, as the reader 'arfi find'.")
@click.option("--verify", is_flag=True, help="Also check each case on its own echoes.")
@click.option("--export", is_flag=True, help="Also write each case as NIfTI and Slicer markups.")
@click.option(
    "--reference-reader",
    metavar="NAME",
    help="Take this reader's outlines as the truth, and score the others in readers.csv.",
)
@click.option(
    "--min-overlap",
    type=float,
    metavar="FRACTION",
    help="Two outlines match at this intersection over union.  [default: 0.1]",
)
@click.option(
    "--max-distance-mm",
    type=float,
    metavar="MM",
    help="Match outlines whose centroids are this near, and ignore their overlap.",
)
@click.option("--split-by", metavar="COLUMN", help="Also summarize by this column of the table.")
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
    workers: int | None,
    scheduler: str | None,
    settings: Settings,
    **options: Any,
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
    from ..batch.run import run_batch
    from ..executors import choose_executor

    with progress_bar() as progress:
        batch = run_batch(
            cohort,
            out,
            settings,
            executor=choose_executor(scheduler, workers),
            progress=progress,
            **options,
        )
    if batch.unused:
        listed = [str(file) for file in batch.unused[:_MAX_LISTED]]
        if len(batch.unused) > _MAX_LISTED:
            listed.append(f"and {len(batch.unused) - _MAX_LISTED} more")
        click.echo("\n  ".join([_UNUSED_WARNING, *listed]), err=True)
    for case, error in dict.fromkeys((row.case, row.error) for row in batch.failures):
        click.echo(f"Error in {case}: {error}", err=True)
    click.echo(
        f"Cases: {len({row.case for row in batch.rows})}. Up to date and skipped: {batch.skipped}. "
        f"With a failure: {len({row.case for row in batch.failures})}.\n"
        f"Wrote {batch.table} and {batch.summary}."
    )
    for name, each in (batch.study.detections if batch.study else {}).items():
        click.echo(_DETECTION.format(reader=name, **each.counts))
    if batch.failures:
        raise SystemExit(1)
