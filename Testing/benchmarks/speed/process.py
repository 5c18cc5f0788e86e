"""`arfi process` with its defaults, from the start of the process to the files on disk."""

import shutil

from ARFIDisplacementLib import read

from . import plain_scipy
from .cases import FRAMES, Size, pair_frames
from .timing import arfi, duration, once, ratio, table, warm


def run(bench):
    base = Size(bench.planes // 10)
    sizes = {
        "A tenth of the planes": base,
        "A tenth of the planes, ten times the frames": Size(base.planes, frames=10 * FRAMES),
        "Full case": bench.full,
    }
    rows = []
    for name, size in sizes.items():
        path = bench.native_file(size)
        warm(path)
        seconds, peak_bytes = arfi("process", path, "--out", bench.scratch / "result")
        shutil.rmtree(bench.scratch / "result")
        plain_s = _plain_loupas_s(read(path))
        rows.append(
            [
                name,
                f"{size.planes} × {size.frames}",
                f"{path.stat().st_size / 1e9:.2f} GB",
                duration(seconds),
                f"{peak_bytes / 1e9:.2f} GB",
                duration(plain_s),
                ratio(seconds / plain_s),
            ]
        )
    header = ["Case", "Planes × frames", "File", "Time", "Peak memory"]
    return table([*header, "Plain SciPy Loupas, one frame a plane", "Ours over that"], rows)


def _plain_loupas_s(acquisition):
    """The arithmetic alone: no start-up, reading or writing."""
    frames, sampling = pair_frames(acquisition), acquisition.sampling
    pairs = [acquisition.read_iq(plane, frames) for plane in range(acquisition.fan.shape[0])]
    return once(lambda: [plain_scipy.loupas(*pair, sampling) for pair in pairs])
