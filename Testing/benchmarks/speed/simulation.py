"""`arfi simulate` on a troubled patient, with wave mechanics."""

from .timing import duration, gigabytes, table


def run(bench):
    rows = []
    for name, planes in ("One plane", 1), ("Full case", bench.planes):
        path, (seconds, peak_bytes) = bench.simulate(planes)
        rows.append([name, duration(seconds), *map(gigabytes, (peak_bytes, path.stat().st_size))])
    return table(["Size", "Time", "Peak memory", "File"], rows)
