"""Wall-clock measurements, and their tables."""

import statistics
import subprocess
import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context

from tabulate import tabulate

NOT_INSTALLED = "not run: not installed"
FAILED = "failed"

# A child's peak memory starts from that of its parent, so the parent has to be small.
_WATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


@dataclass(frozen=True)
class Timing:
    first_s: float
    median_s: float


def once(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def repeated(work, budget_s=1.5):
    """The first call, and the median of at least two more."""
    first_s, later_s = once(work), []
    while len(later_s) < 2 or sum(later_s) < budget_s:
        later_s.append(once(work))
    return Timing(first_s, statistics.median(later_s))


def warm(path):
    """Bring the file into the system's cache, so that the disk is not what is timed."""
    with path.open("rb") as file:
        while file.read(2**24):
            pass


def python(*words):
    """Seconds from the start of a new interpreter to its end, and its peak memory in bytes."""
    command = [sys.executable, "-S", "-c", _WATCH, sys.executable, *map(str, words)]
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode:
        raise RuntimeError(f"{words} failed:\n{finished.stderr}")
    seconds, peak = map(float, finished.stdout.split())
    return seconds, peak * (1 if sys.platform == "darwin" else 1024)


def arfi(*words):
    return python("-m", "ARFIDisplacementLib.cli", *words)


def in_child(function, *arguments):
    """In a fresh process: first calls are real, and TensorFlow never meets VTK."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def failure():
    """Show the error in hand and go on, so that the other measurements are not lost."""
    traceback.print_exc()
    return FAILED


def duration(seconds):
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def gigabytes(count):
    return f"{count / 1e9:.2f} GB"


def ratio(value):
    return f"{value:.0f}×" if value >= 10 else f"{value:.1f}×"


def table(header, rows):
    return tabulate(rows, header, tablefmt="github", disable_numparse=True)


def beside_peers(title, timings):
    """`timings` is by name, with ours first, and None for a peer that is not installed."""
    ours_s = next(iter(timings.values())).median_s
    rows = [
        [name, duration(t.first_s), duration(t.median_s), ratio(t.median_s / ours_s)]
        if t
        else [name, NOT_INSTALLED, "", ""]
        for name, t in timings.items()
    ]
    return table([title, "First call", "Median", "Time ÷ ours"], rows)
