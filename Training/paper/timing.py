"""The time that 1 and 200 lines take."""

from functools import partial
from timeit import repeat

import numpy as np

from ARFIDisplacementLib.estimators.run import prepare
from ARFIDisplacementLib.simulation.pairs import SimulatedPair

from ..tables import Row


def times(test: SimulatedPair) -> list[Row]:
    """The median of 21 calls, from I/Q at 5 MHz to displacement."""

    def milliseconds(method: str, lines: int) -> float:
        call = partial(prepare(method, test.sampling), test.reference[:lines], test.tracked[:lines])
        return 1e3 * float(np.median(repeat(call, number=1, repeat=21)))

    return [
        {
            "Method": method,
            "1 line, ms": f"{milliseconds(method, 1):.2f}",
            "200 lines, ms": f"{milliseconds(method, 200):.1f}",
        }
        for method in ("cnn", "loupas", "chan2021")
    ]
