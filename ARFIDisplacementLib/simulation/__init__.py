"""Simulated I/Q with known truth, for the demo, the tests and training."""

from .anatomy import Anatomy, Body, calcification, cyst
from .case import SimulatedCase, write_case
from .population import random_anatomy
from .push import Push
from .sequence import FULL_SIZE, SHEAR_WAVES, Sequence
from .subjects import prostate_case, random_patient, sphere_case
from .tissue import sphere_phantom
from .troubles import Troubles, random_troubles

__all__ = [
    "FULL_SIZE",
    "SHEAR_WAVES",
    "Anatomy",
    "Body",
    "Push",
    "Sequence",
    "SimulatedCase",
    "Troubles",
    "calcification",
    "cyst",
    "prostate_case",
    "random_anatomy",
    "random_patient",
    "random_troubles",
    "sphere_case",
    "sphere_phantom",
    "write_case",
]
