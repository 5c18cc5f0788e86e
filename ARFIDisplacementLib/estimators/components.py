"""An ensemble in a few images: its echo, and how that changes with each function of time.

The displacement at time t is the sum over k of `basis[t, k]` times component k. Once the frames
are roughly aligned, what is left of their change is linear in the displacement. So every frame
can be summed into these images, and an estimator need only run on them.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..core.arrays import Complexes, Floats
from ..core.sampling import Sampling
from . import working_rate
from .frame_pairs import Estimate
from .shift import change_per_um


class Components(NamedTuple):
    """One plane. Samples without a usable echo are zero in `echo` and `changes`.

    Attributes
    ----------
    echo : complex ndarray, shape (line, sample)
        The mean of the aligned frames.
    aligned_um : ndarray, shape (component, line, sample)
        The displacement that aligning took out.
    changes : complex ndarray, shape (component, line, sample)
        The change of the echo that is left. Its noise is equal and independent in all
        components, and the strongest component comes first.
    """

    echo: Complexes
    aligned_um: Floats
    changes: Complexes

    def only(self, some: slice) -> "Components":
        return Components(self.echo, self.aligned_um[some], self.changes[some])

    def by_sample(self, sampling: Sampling) -> tuple[Complexes, Floats, Floats]:
        """The echo's change per µm, its power, and that power times each displacement."""
        per_um = change_per_um(self.echo, sampling) * (self.echo != 0)
        power = per_um.real**2 + per_um.imag**2
        return per_um, power, (self.changes * per_um.conj()).real + power * self.aligned_um

    def at_working_rate(self, sampling: Sampling) -> list[tuple["Components", Sampling]]:
        """Interleaved copies, each with one to two samples per carrier period."""
        step = working_rate.decimation(sampling)
        if step == 1:
            return [(self, sampling)]
        echo, changes = (working_rate.low_pass(iq, step) for iq in (self.echo, self.changes))
        arrays = echo * (self.echo != 0), self.aligned_um, changes * (self.echo != 0)
        return [
            (Components(*(np.ascontiguousarray(each[..., at]) for each in arrays)), slower)
            for at, slower in working_rate.copies(sampling, echo.shape[-1])
        ]


class ComponentEstimator(Protocol):
    """Estimates in two steps, so that each plane's own work is done once."""

    def weigh(self, plane: Components) -> Any:
        """What this plane says by itself."""

    def __call__(self, own: Any, others: Sequence[tuple[Any, Floats]]) -> Estimate:
        """As (component, line, sample). Each other plane has its signed distance, mm by depth."""
