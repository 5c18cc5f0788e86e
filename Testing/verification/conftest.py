"""Small simulated cases, each simulated and verified once."""

from dataclasses import replace

import numpy as np
import pytest

import ARFIDisplacementLib as arfi
from ARFIDisplacementLib.simulation import Push, sphere_case


@pytest.fixture(scope="session")
def phantom():
    """Gives a uniform phantom's acquisition, which cannot be written to, and its truth."""

    def make(**sequence):
        size = {"planes": 3, "sweep_deg": 2.0, "lines": 64, "samples": 160, "lesion": False}
        # A push as narrow as the beam reads low, which verification is known not to see.
        size["push"] = Push(lateral_sigma_mm=4, elevation_sigma_mm=6)
        case = sphere_case(**size | {"mechanics": "prescribed", "bmode": False} | sequence)
        source, iq, truth_um = case.acquisition, [], []
        for plane in range(source.fan.shape[0]):
            iq.append(source.read_iq(plane, range(len(source.time_ms))))
            truth_um.append(case.truth_um(plane, 0.5))

        def read_iq(plane, frames):
            frames_iq = iq[plane][list(frames)]
            frames_iq.flags.writeable = False
            return frames_iq

        return replace(source, read_iq=read_iq), np.array(truth_um)

    return make


@pytest.fixture(scope="session")
def usual(phantom):
    return phantom(snr_db=20, drift_um_per_ms=3, recovery_ms=0.6, seed=31)


@pytest.fixture(scope="session")
def verified(usual):
    return arfi.verify(usual[0])
