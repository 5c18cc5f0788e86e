"""The options that every processing command shares."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any

import click

from ..core.settings import METHOD_CHOICES, TRACKING_CHOICES, Settings

Command = Callable[..., None]

_OPTIONS: dict[str, dict[str, Any]] = {
    "--method": {
        "type": click.Choice(METHOD_CHOICES, case_sensitive=False),
        "help": "The estimator. 'both' runs the CNN and Loupas, and adds their difference and "
        "Loupas at the CNN's edge width.",
    },
    "--time-ms": {
        "type": float,
        "metavar": "T",
        "help": "Time after the push; the nearest usable frame is taken.  [default: 0.5]",
    },
    "--all-times": {
        "is_flag": True,
        "help": "Keep every time in result.h5, and add peak displacement and time to peak.",
    },
    "--spacing-mm": {"type": float, "metavar": "S", "help": "Voxel size."},
    "--kernel-wavelengths": {"type": float, "metavar": "N", "help": "Depth of Loupas' kernel."},
    "--kernel-lines": {"type": int, "metavar": "N", "help": "Width of Loupas' kernel."},
    "--model": {
        "type": click.Path(exists=True, dir_okay=False),
        "help": "A fine-tuned ONNX network to run in place of the shipped one.",
    },
    "--tracking": {
        "type": click.Choice(TRACKING_CHOICES, case_sensitive=False),
        "help": "Compare each frame with the references, or with the frame before it.",
    },
    "--motion-filter/--no-motion-filter": {
        "help": "Remove background motion whenever the ensemble runs late enough to fit it."
    },
    "--motion-order": {
        "type": int,
        "metavar": "N",
        "help": "Fit background motion with a line (1) or a parabola (2).",
    },
    "--recovery-ms": {
        "type": float,
        "metavar": "T",
        "help": "Fit background motion to the frames from this time on.  "
        "[default: as late as the ensemble allows]",
    },
    "--denoise/--no-denoise": {
        "help": "Let the CNN draw on neighbouring times and planes, as far as they differ by "
        "noise alone."
    },
    "--mask/--no-mask": {"help": "Leave shadowed and echo-free regions without an estimate."},
    "--normalize": {
        "metavar": "self|PHANTOM",
        "help": "Add a unitless volume, divided by the mean depth profile of the case itself or "
        "of a uniform phantom's acquisition.",
    },
    "--sign-check/--no-sign-check": {
        "help": "Stop if the push seems to move tissue towards the probe: the I/Q is conjugated."
    },
}


def settings_options(**defaults: Any) -> Callable[[Command], Command]:
    """Give a command an option for each setting. It receives them as one `settings`."""
    default_settings = Settings(**defaults)

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_settings(**options: Any) -> None:
            chosen = {field.name: options.pop(field.name) for field in fields(Settings)}
            command(settings=Settings(**chosen), **options)

        decorated: Command = with_settings
        for flag, details in reversed(_OPTIONS.items()):
            default = getattr(default_settings, flag[2:].split("/")[0].replace("-", "_"))
            decorated = click.option(flag, default=default, show_default=True, **details)(decorated)
        return decorated

    return decorate
