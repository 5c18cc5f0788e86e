"""`arfi report`."""

from itertools import product
from pathlib import Path

import click

from ._progress import progress_bar
from ._review import gland_option, quantity_option, range_option

_PATH = click.Path(path_type=Path)


@click.command("report")
@click.argument("result", metavar="RESULT_DIR", type=_PATH)
@click.argument("further_segmentations", metavar="", nargs=-1, type=_PATH)
@click.option(
    "--out",
    required=True,
    type=_PATH,
    metavar="FILE",
    help="The .html to write. A .png or .pdf gets its first page.",
)
@click.option(
    "--segmentation",
    "segmentations",
    multiple=True,
    type=_PATH,
    metavar="FILE ...",
    help="A .seg.nrrd or label map; several for several readers. Without one: the stiff regions.",
)
@click.option(
    "--lesion",
    "lesions",
    multiple=True,
    metavar="NAME",
    help="A segment's name or label value; repeat it for more.  [default: each named 'Lesion...']",
)
@click.option(
    "--background",
    "backgrounds",
    multiple=True,
    metavar="NAME",
    help="Once for all lesions, or once for each. 'mirror' is the lesion's mirror image.  "
    "[default: the one named 'Healthy...']",
)
@click.option("--title", default="", help="The page's heading, such as a study number.")
@click.option("--time-ms", type=float, metavar="T", help="Another time, after --all-times.")
@click.option(
    "--include-paths",
    is_flag=True,
    help="Show files' paths and the acquisition's own notes, which may name a patient.",
)
@gland_option
@click.option("--beside", type=_PATH, metavar="FILE", help="Another volume to show, such as MRI.")
@click.option("--beside-title", default="Other volume", show_default=True, help="Its title.")
@click.option(
    "--beside-transform",
    type=_PATH,
    metavar="FILE",
    help="The linear transform that it lies under in Slicer, saved as .h5 or .tfm.",
)
@click.option(
    "--case-transform", type=_PATH, metavar="FILE", help="The one that the case lies under."
)
@quantity_option
@range_option
def command(
    result: Path,
    further_segmentations: tuple[Path, ...],
    out: Path,
    segmentations: tuple[Path, ...],
    lesions: tuple[str, ...],
    backgrounds: tuple[str, ...],
    title: str,
    time_ms: float | None,
    include_paths: bool,
    gland: str | Path | None,
    beside: Path | None,
    beside_title: str,
    beside_transform: Path | None,
    case_transform: Path | None,
    quantities: tuple[str, ...],
    range_um: tuple[float, float] | None,
) -> None:
    """Write a case's pictures and numbers as one HTML page.

    RESULT_DIR is a folder that 'arfi process' wrote. The page needs no other file and no
    network, and prints well.

    \b
      arfi report result --out report.html --segmentation case.seg.nrrd
      arfi report result --out report.html --segmentation first.seg.nrrd second.seg.nrrd
      arfi report result --out page.pdf --gland gland.seg.nrrd --beside t2.nii.gz
    """
    gland_file, gland_name = (gland, None) if isinstance(gland, Path) else (None, gland)
    if not segmentations and (further_segmentations or lesions or backgrounds or gland_name):
        raise click.UsageError(
            "Give one RESULT_DIR, and the segments' file as --segmentation FILE."
        )
    if len(backgrounds) not in (0, 1, len(lesions)):
        raise click.UsageError("Give --background once, or once for each --lesion.")
    from ..formats.transform import onto_case
    from ..review import Reading, write_report

    transforms = beside_transform, case_transform
    pair = zip if len(backgrounds) > 1 else product
    pairs = list(pair(lesions or [None], backgrounds or [None]))
    files = (*segmentations, *further_segmentations)
    with progress_bar() as progress:
        review = write_report(
            result,
            out,
            [
                Reading(file, "", lesion, background, gland_name)
                for file in files
                for lesion, background in pairs
            ],
            quantities=quantities,
            gland=gland_file,
            beside=beside,
            beside_transform=onto_case(*transforms) if any(transforms) else None,
            beside_title=beside_title,
            title=title,
            time_ms=time_ms,
            include_paths=include_paths,
            range_um=range_um,
            progress=progress,
        )
    for problem in review.problems:
        click.echo(problem.error, err=True)
    click.echo(f"Wrote {out}.")
