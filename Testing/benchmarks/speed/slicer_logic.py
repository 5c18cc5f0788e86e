"""The panel's presenter on real MRML, with a full case. Nothing is drawn."""

import statistics
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import numpy as np

from ARFIDisplacementLib import read_segmentation

from .timing import NOT_INSTALLED, duration, once, table

_REPEATS = 5


@contextmanager
def open_presenter():
    from ARFIDisplacementLib.scene.headless import headless_application
    from ARFIDisplacementLib.scene.presenter.presenter import Presenter

    with headless_application() as application:
        presenter = Presenter(application.GetMRMLScene())
        yield presenter
        presenter.close()


def act(presenter, action):
    """Seconds until the scene has caught up, and the longest that the GUI would have waited."""
    start = time.perf_counter()
    longest_s, more = once(action), True
    while more:
        step_start = time.perf_counter()
        more = presenter.step()
        longest_s = max(longest_s, time.perf_counter() - step_start)
        if presenter.busy:
            time.sleep(0.02)  # The panel's timer also leaves the cores to the worker.
    return time.perf_counter() - start, longest_s


def run(bench):
    if not find_spec("slicer"):
        return f"slicer-core was {NOT_INSTALLED}."
    from ARFIDisplacementLib.scene.nodes.segments import find_segment, write_segment

    path, all_times = bench.patient(bench.planes), bench.result(bench.planes, "--all-times")
    segments, rows = read_segmentation(path.with_suffix(".seg.nrrd")), []
    with open_presenter() as presenter:

        def measure(name, *actions):
            whole_s, longest_s = zip(*(act(presenter, action) for action in actions), strict=True)
            rows.append([name, duration(statistics.median(whole_s)), duration(max(longest_s))])

        def edit_lesion(voxels):
            node = case.get("segmentation")
            moved = replace(lesion, voxels=np.roll(lesion.voxels, voxels, axis=0))
            write_segment(node, find_segment(node, "Lesion"), moved)

        measure("Open the file", lambda: presenter.open(path, {}))
        measure("Apply", presenter.apply)
        measure("Open a result with all times", lambda: presenter.open(all_times, {}))
        case, lesion = presenter.case, segments.find("Lesion")
        measure("Add two segments", lambda: case.add_segments([lesion, segments.find("Healthy")]))
        measure("CNR after an edit", *(partial(edit_lesion, 1 + n) for n in range(_REPEATS)))
        if not any(row.by_method for row in case.updater.measurements):
            raise RuntimeError(f"No CNR was measured: {case.updater.measurements}")
        unseen_ms = [t for t in case.result.times_ms if t != case.result.time_ms][:_REPEATS]
        steps = [partial(case.set_time, time_ms) for time_ms in unseen_ms]
        measure("A step of the time slider, CNR included", *steps)
        measure("Find stiff regions", presenter.find)
        measure("Write a report", lambda: presenter.write_report(bench.scratch / "slicer.html"))
    return table(["Action", "Until the scene has caught up", "Longest block of the GUI"], rows)
