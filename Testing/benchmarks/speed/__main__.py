"""The command, which runs each section in a process of its own and prints Markdown."""

import os
import platform
import sys
import tempfile
import time
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import click
import psutil

from ARFIDisplacementLib.executors.threads import available_cores

from .cases import FULL_PLANES, Bench
from .timing import FAILED, failure, in_child

SECTIONS = {
    "simulation": "Simulation",
    "process": "`arfi process`",
    "cnn": "The CNN on two frames",
    "kernel_methods": "Loupas and NCC",
    "scan_conversion": "Scan conversion",
    "readers": "Readers",
    "features": "Other features",
    "slicer_logic": "Slicer's logic",
    "startup": "Start-up",
}
_SLOWING = ("NUM_THREADS", "PYTHONDONTWRITEBYTECODE")


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option(
    "--cache",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the input files (13 GB) here between runs.  [default: a temporary folder]",
)
@click.option(
    "--planes",
    type=click.IntRange(10),
    default=FULL_PLANES,
    show_default=True,
    help="Planes in the full case.",
)
@click.option(
    "--itk-python",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The Python of an environment that has ITKUltrasound.",
)
def main(sections, cache, planes, itk_python):
    """Time this project beside its peers. Without a section's name, all of them run."""
    print(_machine(), flush=True)
    failed = False
    with tempfile.TemporaryDirectory(prefix="arfi-speed-") as scratch:
        inputs = (cache or Path(scratch, "inputs")).absolute()
        bench = Bench(inputs, Path(scratch), planes, itk_python)
        for name in sections or SECTIONS:
            print(f"\n### {SECTIONS[name]}\n", flush=True)
            start = time.perf_counter()
            try:
                text = in_child(import_module(f".{name}", __package__).run, bench)
            except Exception:
                text = failure()
            failed |= FAILED in text
            print(text, flush=True)
            print(f"({name}: {time.perf_counter() - start:.0f} s)", file=sys.stderr)
    sys.exit(failed)


def _machine():
    cpu_info = Path("/proc/cpuinfo")
    lines = cpu_info.read_text().splitlines() if cpu_info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    packages = (f"{name} {version(name)}" for name in ("numpy", "scipy", "h5py", "onnxruntime"))
    limits = [f"{key}={value}" for key, value in os.environ.items() if key.endswith(_SLOWING)]
    return (
        f"{next(names, platform.processor())}, {available_cores()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, {platform.system()}; "
        f"Python {platform.python_version()}, {', '.join([*packages, *limits])}. "
        f"The processors were {psutil.cpu_percent(0.5):.0f}% busy at the start."
    )


if __name__ == "__main__":
    main()
