"""Simulated I/Q with known truth, for the demo, the tests and training."""

from .case import SimulatedCase, prostate_case, sphere_case, write_case
from .sequence import FULL_SIZE, Sequence

__all__ = ["FULL_SIZE", "Sequence", "SimulatedCase", "prostate_case", "sphere_case", "write_case"]
