"""What the commands that measure and draw share."""

import click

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
    help="The displacement at each end of the colour bar.  [default: 0 10]",
)
