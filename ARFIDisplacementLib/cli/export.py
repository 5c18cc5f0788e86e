"""`arfi export`."""

from pathlib import Path

import click

from ._progress import progress_bar

_PATH = click.Path(path_type=Path)


@click.command("export")
@click.argument("folder", metavar="RESULT_DIR", type=_PATH)
@click.option("--out", required=True, type=_PATH, metavar="DIR", help="The folder to write.")
@click.option(
    "--segmentation",
    "segmentations",
    multiple=True,
    type=_PATH,
    metavar="FILE",
    help="A .seg.nrrd or label map. Repeat it for more.",
)
@click.option(
    "--lesion",
    "lesion_names",
    multiple=True,
    metavar="NAME",
    help="A segment of the first file whose centre is wanted.  [default: each named 'Lesion...']",
)
@click.option("--time-ms", type=float, metavar="T", help="Another time, after --all-times.")
def command(
    folder: Path,
    out: Path,
    segmentations: tuple[Path, ...],
    lesion_names: tuple[str, ...],
    time_ms: float | None,
) -> None:
    """Write volumes and outlines as NIfTI, and lesion centres as Slicer markups.

    The volumes include depth-corrected displacement.

    \b
      arfi export result --out export --segmentation found.seg.nrrd
    """
    if lesion_names and not segmentations:
        raise click.UsageError("Give the segments' file as --segmentation FILE.")
    from ..formats.segmentation import read_segmentation
    from ..result import Result
    from ..review.export import export_case

    result, read = Result.load(folder), list(map(read_segmentation, segmentations))
    with progress_bar() as progress:
        files = export_case(
            result if time_ms is None else result.at(time_ms),
            out,
            [each for found in read for each in found.segments if each.label != 0],
            lesions=[read[0].find(name) for name in lesion_names] or None,
            inputs=segmentations,
            progress=progress,
        )
    click.echo(f"Wrote {len(files)} files to {out}.")
