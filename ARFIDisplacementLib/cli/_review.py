"""What the commands that measure and draw share."""

import click

range_option = click.option(
    "--range-um",
    type=(float, float),
    metavar="LOW HIGH",
    help="The displacement at each end of the colour bar.  [default: 0 10]",
)
