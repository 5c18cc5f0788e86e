"""`arfi verify`: what a case's own echoes say about the accuracy of its result."""

import json
from pathlib import Path
from typing import Any

import click

from ..core.settings import Settings
from ._progress import progress_bar
from ._read_options import with_read_options
from ._settings import settings_options, threads_option


@click.command("verify")
@click.argument("case", type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write verification.png, and verification.json, which has no echo, name or path in it. "
    "If DIR is the case's result folder, its report shows them.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@settings_options()
@with_read_options
@threads_option
def command(
    case: Path,
    out: Path | None,
    as_json: bool,
    settings: Settings,
    read_options: dict[str, Any],
    threads: int | None,
) -> None:
    """Check the methods on a case's own echoes, without ground truth.

    It measures the echoes and each method's error, plants lesions into the I/Q of a few planes,
    and says which method is best. Give the settings that you process the case with. Loupas and
    tuned Loupas are always added. The case is not changed, and nothing is sent anywhere.

    \b
    Examples:
      arfi verify case.h5
      arfi verify case.h5 --out result --method cnn,ncc
    """
    from ..formats.sources import source_of
    from ..verification import verify, write_verification
    from ..verification.tables import as_text

    source = source_of(case, **read_options)
    with source.read() as acquisition, progress_bar() as progress:
        found = verify(acquisition, settings, progress=progress, threads=threads)
    if out:
        write_verification(found, out, [case, *source.files])
    click.echo(json.dumps(found.summary(), indent=2) if as_json else as_text(found))
