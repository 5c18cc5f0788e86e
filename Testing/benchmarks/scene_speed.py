"""How long the Slicer module keeps the GUI waiting, on a case of the scanner's size.

    python -m Testing.benchmarks.scene_speed

The maps hold random numbers: their values do not change the work. MRML is real, the panel runs
behind the tests' adapter, and Slicer's drawing is not included.
"""

import json
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from tabulate import tabulate

from ARFIDisplacementLib.fan import Fan
from ARFIDisplacementLib.scene.headless import headless_application
from ARFIDisplacementLib.scene.presenter import Presenter

from ..module.desktop import CHECKOUT
from ..scene import phantom

FAN = Fan(np.linspace(-62, 62, 125), 0.16 * (np.arange(328) - 163.5), 0.154 * np.arange(240), 10.0)
REPEATS = 3


def full_result():
    small = phantom.known_result()
    noise = 5 + np.random.default_rng(0).standard_normal(FAN.shape, np.float32)
    maps = {
        name: np.broadcast_to(noise, (*values.shape[:-3], *FAN.shape))
        for name, values in small.maps.items()
    }
    settings = replace(small.settings, spacing_mm=0.2)
    return replace(small, fan=FAN, bmode_fan=FAN, maps=maps, settings=settings)


def timed(action):
    """Wall and CPU seconds."""
    began = time.perf_counter(), time.process_time()
    action()
    return np.subtract((time.perf_counter(), time.process_time()), began)


def steps(presenter):
    """The time of each step until the presenter is at rest."""
    times, more = [], [True]
    while more[-1]:
        times.append(timed(lambda: more.append(presenter.step())))
        time.sleep(0.03)
    return np.array(times)


def start_up():
    command = [sys.executable, "-m", "Testing.module.first_start", CHECKOUT]
    facts = json.loads(subprocess.check_output(command, cwd=CHECKOUT.parent))
    yield "Loading the module", (facts["load_s"], None)
    yield "Opening the panel for the first time", (facts["panel_s"], None)


def reviewing(presenter, folder):
    presenter.open(folder, {})
    yield "Taking a result into the scene, longest step", steps(presenter).max(axis=0)
    case = presenter.case
    case.add_segments([phantom.ball("Lesion", (9.0, 22.0, 0.0), 5, 0.2 * np.eye(3))])
    case.add_segments([phantom.ball("Healthy", (-12.0, 26.0, 0.0), 10, 0.2 * np.eye(3))])
    presenter.wait()

    def after_edits(first_mm):
        for superior_mm in first_mm + np.arange(REPEATS):
            phantom.paint(case.get("segmentation"), "Lesion", (9.0, 22.0, superior_mm))
            yield steps(presenter).sum(axis=0)

    def slider_steps(first):
        for index in range(first, first + REPEATS):
            time_ms = phantom.TIMES_MS[index % len(phantom.TIMES_MS)]
            shown = timed(lambda: case.set_time(time_ms))  # noqa: B023 (called at once)
            yield shown, steps(presenter).max(axis=0)

    yield "CNR of three methods after an edit", np.max([*after_edits(3)], axis=0)
    case.mirror()
    presenter.wait()
    yield "The same, with a new mirror image", np.max([*after_edits(6)], axis=0)
    shown, later = np.max([*slider_steps(2)], axis=0)
    yield "A step of the time slider", shown
    yield "Catching up afterwards, longest step", later
    case.compare("Axial")
    presenter.wait()
    yield "A step of the time slider, side by side", np.max([*slider_steps(2)], axis=0)[0]
    yield "Plotting a clicked line", timed(lambda: case.plot_line((9.0, 22.0, 0.0)))
    yield "Showing another volume", timed(lambda: case.show("correlation"))


def main():
    with TemporaryDirectory() as folder, headless_application() as application:
        full_result().save(Path(folder, "result.h5"))
        presenter = Presenter(application.GetMRMLScene())
        rows = [(work, *seconds) for work, seconds in [*start_up(), *reviewing(presenter, folder)]]
        size = " x ".join(map(str, presenter.case.result.grid.shape[::-1]))
        presenter.close()
    print(f"{' x '.join(map(str, FAN.shape))} samples on {size} voxels; worst of {REPEATS}\n")
    print(tabulate(rows, ["Work", "Wall, s", "CPU, s"], tablefmt="github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
