"""What the commands that measure and draw share."""

from pathlib import Path

import click

from ..core.files import image_suffix

quantity_option = click.option(
    "--quantity",
    "quantities",
    multiple=True,
    metavar="NAME",
    help="Also show and measure this, such as correlation or bmode. Repeat it for more.",
)
range_option = click.option(
    "--range-um",
    type=(float, float),
    metavar="LOW HIGH",
    help="The displacement at each end of the colour bar.  [default: from the data]",
)
gland_option = click.option(
    "--gland",
    metavar="NAME|FILE",
    callback=lambda _, __, text: Path(text) if text and image_suffix(Path(text)) else text,
    help="The segment, or another file, that outlines the gland.  "
    "[default: the segment named 'Prostate']",
)
