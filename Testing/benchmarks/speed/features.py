"""Every other feature once, at three sizes, through the library, the shell and Slicer's logic."""

import shutil
from functools import partial
from importlib.util import find_spec

import ARFIDisplacementLib as lib
from ARFIDisplacementLib import contrast, simulation
from ARFIDisplacementLib.formats.readers import native

from .slicer_logic import act, open_presenter
from .timing import NOT_INSTALLED, SLOW, arfi, duration, failure, once, table, warm

# On a full case these take long, or another section has timed the same work.
_ONLY_WITH_EVERYTHING = ("all_times", "all-times", "chan2021", "simulat", "run_batch", "--scene")
_NEEDING_MRML = ("Slicer", "--scene")


def run(bench):
    columns = {}
    for title, size in bench.sizes.items():
        folder = bench.scratch / "features"
        (folder / "cohort").mkdir(parents=True)
        path = bench.native_file(size)
        warm(path)
        # Only a sweep reaches the lesion. Without one, a report is a contact sheet.
        segmentations = [path.with_suffix(".seg.nrrd")] * (size.planes > 1)
        for file in (path, *segmentations):
            (folder / "cohort" / file.name).symlink_to(file)
        quick = size == bench.full and not bench.everything
        columns[title] = {
            name: _cell(name, work, quick)
            for route in (_library, _shell, _slicer)
            for name, work in route(path, size, segmentations, folder)
        }
        shutil.rmtree(folder)
    names = columns["Full case"]
    rows = [[name, *(column.get(name, "") for column in columns.values())] for name in names]
    return table(["Feature", *columns], rows)


def _cell(name, work, quick):
    if quick and any(word in name for word in _ONLY_WITH_EVERYTHING):
        return SLOW
    if any(word in name for word in _NEEDING_MRML) and not find_spec("slicer"):
        return NOT_INSTALLED
    try:
        return duration(work())
    except Exception:
        return failure()


def _library(path, size, segmentations, folder):
    """Each route yields a name, and a function that does the work and gives its seconds."""
    acquisition, results = lib.read(path), []
    process = partial(lib.process, acquisition)
    sizes = simulation.FULL_SIZE | {"planes": size.planes, "lines": size.lines}
    works = {
        'process(method="both")': lambda: results.append(process(method="both")),
        'process(method="loupas")': lambda: process(method="loupas"),
        'process(method="chan2021")': lambda: process(method="chan2021"),
        "process(all_times=True)": lambda: process(all_times=True),
        "write_folder": lambda: lib.write_folder(results[0], folder / "result"),
        "write_report": lambda: lib.write_report(results[0], folder / "a.html", segmentations),
        "run_batch": lambda: lib.run_batch(folder / "cohort", folder / "library_batch"),
        "native.write": lambda: native.write(acquisition, folder / "copy.h5"),
        "simulation.write_case": lambda: simulation.write_case(
            simulation.prostate_case(**sizes), folder / "copy.h5"
        ),
    }
    for name, work in works.items():
        yield f"`{name}`", partial(once, work)
    for file in segmentations:
        segments = {segment.name: segment for segment in lib.read_segmentation(file).segments}
        regions = results[0].volume("cnn"), segments["Lesion"], segments["Healthy"]
        yield "`contrast.measure`", partial(once, partial(contrast.measure, *regions))


def _shell(path, size, segmentations, folder):
    result, other = folder / "result", ["--out", folder / "other"]
    outlines = [word for file in segmentations for word in ("--segmentation", file)]
    sizes = ["--full-size", "--planes", size.planes, "--lines", size.lines]
    commands = {
        "info": [path],
        "convert": [path, "--out", folder / "copy.h5"],
        "process": [path, *other],
        "process --scene": [path, *other],
        "process --all-times": [path, *other],
        "report": [result, "--out", folder / "b.html", *outlines],
        "batch": [folder / "cohort", "--out", folder / "shell_batch"],
        "simulate": [*sizes, "--out", folder / "copy.h5"],
    }
    for file in segmentations:
        names = ["--lesion", "Lesion", "--background", "Healthy"]
        commands["cnr"] = [result / "displacement_cnn.nrrd", file, *names]
    for name, words in commands.items():
        yield f"`arfi {name}`", partial(_command_s, *name.split(), *words)


def _command_s(*words):
    return arfi(*words)[0]


def _slicer(path, size, segmentations, folder):
    def timed(source, action=None):
        with open_presenter() as presenter:
            opening_s = act(presenter, lambda: presenter.open(source, {}))[0]
            return act(presenter, partial(action, presenter))[0] if action else opening_s

    result, page = folder / "result", folder / "c.html"
    yield "Slicer: Apply", partial(timed, path, lambda p: p.apply())
    yield "Slicer: open a result", partial(timed, result)
    yield "Slicer: write a contact sheet", partial(timed, result, lambda p: p.write_report(page))
