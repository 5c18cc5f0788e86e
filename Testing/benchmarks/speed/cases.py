"""Cases of the scanner's size: a troubled patient, and repeated planes for any other size."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from ARFIDisplacementLib import read
from ARFIDisplacementLib.core.acquisition import BMode
from ARFIDisplacementLib.formats.readers import native
from ARFIDisplacementLib.simulation import FULL_SIZE, prostate_case, write_case

from .timing import arfi

PATIENT_SEED = 9109  # Nothing was tuned or trained on it.
FULL_PLANES, FRAMES = FULL_SIZE["planes"], 50
_SIMULATED_PLANES = 3
_RECOVERED_FRAMES = 5


@dataclass(frozen=True)
class Size:
    planes: int
    frames: int = FRAMES

    def __str__(self):
        return f"{self.planes}x{self.frames}"


@dataclass(frozen=True)
class Bench:
    """What every section is given. `inputs` may be left from an earlier run."""

    inputs: Path
    scratch: Path
    planes: int
    itk_python: Path | None

    @property
    def full(self):
        return Size(self.planes)

    @property
    def sizes(self):
        return {"One plane": Size(1), "Full case": self.full}

    def simulate(self, planes, *options):
        """Gives the patient's file, with its segmentation beside it, and the time and memory."""
        path = self._patient_path(planes, *options)
        patient = ["patient", "--seed", PATIENT_SEED, "--troubled", "--full-size", *options]
        return path, arfi("simulate", *patient, "--planes", planes, "--out", path)

    def patient(self, planes, *options):
        path = self._patient_path(planes, *options)
        return path if path.exists() else self.simulate(planes, *options)[0]

    def process(self, case, *options):
        """Gives the result's folder, and the time and memory."""
        folder = self._result_path(case, *options)
        return folder, arfi("process", case, *options, "--out", folder)

    def result(self, planes, *options):
        """The patient's, as an earlier section of this run left it."""
        folder = self._result_path(case := self.patient(planes), *options)
        return folder if folder.exists() else self.process(case, *options)[0]

    def _patient_path(self, planes, *options):
        return self.inputs / f"patient-{planes}{''.join(options)}.h5"

    def _result_path(self, case, *options):
        return self.scratch / f"{case.stem}{''.join(options)}"

    def acquisition(self, size):
        return _tiled(self.inputs / "simulated.h5", size)

    def native_file(self, size):
        path = self.inputs / f"{size}.h5"
        if not path.exists():
            native.write(self.acquisition(size), path)
        return path

    def frame_pair(self):
        """One plane's last reference and its frame at 0.5 ms, with their sampling."""
        acquisition = self.acquisition(Size(1))
        return *acquisition.read_iq(0, pair_frames(acquisition)), acquisition.sampling


def pair_frames(acquisition):
    reference = np.flatnonzero(acquisition.usable & (acquisition.time_ms < 0))[-1]
    return [int(reference), int(np.abs(acquisition.time_ms - 0.5).argmin())]


@cache
def _simulated(path):
    if not path.exists():
        write_case(prostate_case(**FULL_SIZE | {"planes": _SIMULATED_PLANES, "sweep_deg": 2}), path)
    case, planes = read(path), range(_SIMULATED_PLANES)
    iq = [case.read_iq(plane, range(FRAMES)) for plane in planes]
    return case, iq, [case.bmode.read_envelope(plane) for plane in planes]


def _tiled(path, size):
    """Frames past the simulated ones repeat its last few, in which the tissue has recovered."""
    case, iq, envelopes = _simulated(path)
    extra = np.arange(size.frames - FRAMES)
    frame_of = np.append(np.arange(FRAMES), FRAMES - 1 - extra % _RECOVERED_FRAMES)
    later_ms = case.time_ms[-1] + (1 + extra) * np.diff(case.time_ms)[-1]
    angle_deg = FULL_SIZE["sweep_deg"] * np.linspace(-0.5, 0.5, size.planes) * (size.planes > 1)
    bmode = BMode(
        replace(case.bmode.fan, angle_deg=angle_deg[::-1]),
        lambda plane: envelopes[plane % len(envelopes)],
    )
    return replace(
        case,
        fan=replace(case.fan, angle_deg=angle_deg),
        time_ms=np.append(case.time_ms, later_ms),
        usable=case.usable[frame_of],
        read_iq=lambda plane, frames: iq[plane % len(iq)][frame_of[list(frames)]],
        bmode=bmode,
        notes={"simulated": "repeated planes"},
    )
