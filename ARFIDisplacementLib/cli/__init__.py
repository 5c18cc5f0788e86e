"""The `arfi` command. Each public module here is a subcommand, and exposes it as `command`.

The modules import the library inside their functions, which keeps `--help` instant.
"""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from .. import __version__
from ..core.errors import OUT_OF_MEMORY, ArfiError
from ..executors.allocator import reuse_freed_memory
from ..executors.threads import keep_blas_on_one_thread
from ._terminal import spell_out_missing_characters

_INTERRUPTED_STATUS = 130


class PlainErrors(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        """This process is our own, so it may be set up as suits us."""
        reuse_freed_memory()
        spell_out_missing_characters()
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        """Whatever a user can cure is one line on standard error, not a traceback."""
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly when a pager or `head` has read enough.
        except (ArfiError, OSError) as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException(OUT_OF_MEMORY) from error
        except KeyboardInterrupt:
            click.echo("Interrupted. Earlier results are intact.", err=True)
            ctx.exit(_INTERRUPTED_STATUS)


class _Commands(PlainErrors):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        keep_blas_on_one_thread()
        return super().main(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in iter_modules(__path__) if module.name[0] != "_")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return import_module(f".{cmd_name}", __name__).command


@click.group("arfi", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="arfi")
def main() -> None:
    """ARFI ultrasound, from I/Q data to displacement volumes and lesion CNR.

    For research, not for diagnosis.

    \b
    Try it on a simulated case:
      arfi demo --out demo
    Then on your own:
      arfi info case.h5
      arfi process case.h5 --out result --method both
      arfi report result --out report.html --segmentation case.seg.nrrd
    """
