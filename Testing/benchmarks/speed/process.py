"""`arfi process` with the CNN, from the start of the process to the files on disk."""

import numpy as np

from ARFIDisplacementLib import Result, read

from . import plain_scipy
from .cases import FRAMES, Size, pair_frames
from .timing import duration, gigabytes, once, ratio, table, warm

_PLAIN_PLANES = 5


def run(bench):
    full, few = bench.patient(bench.planes), bench.planes // 10
    runs = {
        "One plane": [bench.patient(1)],
        "One plane, with shear waves": [bench.patient(1, "--shear-wave"), "--shear-wave"],
        "Full case": [full],
        "Full case, all times": [full, "--all-times"],
        f"{few} planes": [bench.native_file(Size(few))],
        f"{few} planes of {10 * FRAMES} frames": [bench.native_file(Size(few, 10 * FRAMES))],
    }
    plain_s, rows = _plain_loupas_s(read(full)), []
    for name, (case, *options) in runs.items():
        warm(case)
        folder, (seconds, peak_bytes) = bench.process(case, *options)
        stored_bytes = sum(file.stat().st_size for file in folder.iterdir())
        sizes = peak_bytes, stored_bytes, _uncompressed_bytes(Result.load(folder))
        against_plain = ratio(plain_s / seconds) if case == full else ""
        rows.append([name, duration(seconds), against_plain, *map(gigabytes, sizes)])
    header = ["Case", "Time", "Plain Loupas ÷ ours", "Peak memory", "Result", "Uncompressed"]
    return f"{table(header, rows)}\n\nPlain SciPy Loupas on all frames: {duration(plain_s)}."


def _plain_loupas_s(case):
    """Every usable tracked frame of a few planes, scaled to all. No reading or writing counts."""
    planes, tracked = case.fan.shape[0], np.flatnonzero(case.usable & (case.time_ms > 0))
    frames = [pair_frames(case)[0], *tracked]
    chosen = [case.read_iq(p, frames) for p in range(0, planes, planes // _PLAIN_PLANES)]
    pairs = [(iq[0], frame) for iq in chosen for frame in iq[1:]]
    seconds = sum(
        once(lambda pair=pair: plain_scipy.loupas(*pair, case.sampling)) for pair in pairs
    )
    return seconds * planes / len(chosen)


def _uncompressed_bytes(result):
    in_maps = sum(np.prod(values.shape) for values in result.maps.values())
    return 4 * (in_maps + len(result.names) * np.prod(result.grid.shape))
