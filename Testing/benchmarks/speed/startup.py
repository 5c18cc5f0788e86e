"""What a user waits for before any work begins."""

import statistics

from .timing import arfi, duration, python, table


def run(bench):
    commands = {
        "Python alone": lambda: python("-c", "pass"),
        "`import ARFIDisplacementLib`": lambda: python("-c", "import ARFIDisplacementLib"),
        "`arfi --help`": lambda: arfi("--help"),
        "`arfi process --help`": lambda: arfi("process", "--help"),
    }
    rows = [
        [name, duration(statistics.median(command()[0] for _ in range(5)))]
        for name, command in commands.items()
    ]
    return table(["From process start", "Median of five"], rows)
