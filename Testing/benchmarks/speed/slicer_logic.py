"""The panel's presenter on real MRML, with a full case. Nothing is drawn."""

import statistics
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import numpy as np

from ARFIDisplacementLib import read, read_segmentation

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

    path = bench.native_file(bench.full)
    segments = {s.name: s for s in read_segmentation(path.with_suffix(".seg.nrrd")).segments}
    # Estimating every time takes minutes, and a step of the slider converts only one.
    time_ms = read(path).time_ms
    is_needed = (time_ms < 0) | (np.abs(time_ms - 0.5) < 0.2) | bench.everything
    left_out, rows = np.flatnonzero(~is_needed) + 1, []
    with open_presenter() as presenter:

        def measure(name, *actions):
            whole_s, longest_s = zip(*(act(presenter, action) for action in actions), strict=True)
            rows.append([name, duration(statistics.median(whole_s)), duration(max(longest_s))])

        def edit_lesion(voxels):
            node, lesion = case.get("segmentation"), segments["Lesion"]
            moved = replace(lesion, voxels=np.roll(lesion.voxels, voxels, axis=0))
            write_segment(node, find_segment(node, "Lesion"), moved)

        measure("Open the file", lambda: presenter.open(path, {"unusable_frames": left_out}))
        measure(
            f"Apply, CNN and Loupas, {'all' if bench.everything else 'three'} times",
            lambda: presenter.apply(method="both", all_times=True),
        )
        case = presenter.case
        pair = [segments["Lesion"], segments["Healthy"]]
        measure("Add two segments, first CNR", lambda: case.add_segments(pair))
        measure("CNR after an edit", *(partial(edit_lesion, 1 + n) for n in range(_REPEATS)))
        if not any(row.by_method for row in case.updater.measurements):
            raise RuntimeError(f"No CNR was measured: {case.updater.measurements}")
        measure("Compare side by side", case.compare)
        unseen_ms = [t for t in case.result.times_ms if t != case.result.time_ms][:_REPEATS]
        steps = [partial(case.set_time, time_ms) for time_ms in unseen_ms]
        measure("A step of the time slider, CNR included", *steps)
    return table(["Action", "Until the scene has caught up", "Longest block of the GUI"], rows)
