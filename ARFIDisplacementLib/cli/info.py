"""`arfi info`"""

import json
from pathlib import Path
from typing import Any

import click

from ..formats.sidecar import keys
from ._read_options import with_read_options


def _list_keys(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        click.echo(keys.lines(keys.KEYS))
        context.exit()


@click.command("info")
@click.argument("case", type=click.Path(path_type=Path))
@with_read_options
@click.option("--json", "as_json", is_flag=True, help="Print the rows as a JSON object.")
@click.option(
    "--keys",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_keys,
    help="List the keys for TOML files and --set, with examples.",
)
def command(case: Path, read_options: dict[str, Any], as_json: bool) -> None:
    """Check a case and show what it holds.

    CASE is a native .h5 file; a Siemens SWIF, Verasonics QIBA, USTB UFF or Duke file; a
    folder with one such file per plane; or an array in a MAT, NumPy or HDF5 file. Where the
    data leaves something out, the error shows the lines to put in a TOML file.

    \b
    arfi info case.h5
    arfi info sweep/ --set angle_deg=angles.csv --set probe_radius_mm=10
    """
    from ..formats import read
    from ..formats.summary import summarize

    rows = {"File": str(case), **summarize(read(case, **read_options))}
    if as_json:
        click.echo(json.dumps(rows, indent=2))
        return
    width = max(map(len, rows))
    for label, text in rows.items():
        click.echo(f"{label:<{width}}  {text}")
