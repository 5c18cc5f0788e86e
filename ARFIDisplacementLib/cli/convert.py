"""`arfi convert`"""

from pathlib import Path
from typing import Any

import click

from ..core.errors import ArfiError
from ..core.files.atomic import refuse_to_replace
from ._progress import progress_bar
from ._read_options import with_read_options

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("convert")
@click.argument("case", type=click.Path(path_type=Path))
@click.argument("destination", type=_FILE, required=False)
@click.option("--out", type=_FILE, help="In place of DESTINATION. May replace a file.")
@with_read_options
def command(
    case: Path, destination: Path | None, out: Path | None, read_options: dict[str, Any]
) -> None:
    """Write a case as one native HDF5 file.

    The file holds baseband I/Q, the geometry and any B-mode, so it needs no TOML file or
    angle table. CASE is anything with I/Q or RF that `arfi info` can read.

    \b
    arfi convert swif_sweep/ --out case.h5
    arfi convert iq.mat --sidecar probe.toml --out case.h5
    """
    from ..core.acquisition import Acquisition
    from ..formats import case_files, read
    from ..formats.readers import native

    target = out or destination
    if target is None or (out and destination):
        raise click.UsageError("Name one file to write, as in --out case.h5.")
    if target.suffix.lower() not in (".h5", ".hdf5", ".hdf"):
        raise ArfiError(f"{target}: the native file is HDF5. Give a name that ends in .h5.")
    if destination and destination.exists():  # As after `arfi convert *.h5`.
        raise ArfiError(f"{destination}: the file exists. To replace it, name it with --out.")
    acquisition = read(case, **read_options)
    if not isinstance(acquisition, Acquisition):
        raise ArfiError(f"{case}: it holds no I/Q to convert. `arfi process` takes it as it is.")
    refuse_to_replace(target, [case, *case_files(case, **read_options)])
    with progress_bar() as progress:
        native.write(acquisition, target, progress)
    click.echo(f"Wrote {target}")
