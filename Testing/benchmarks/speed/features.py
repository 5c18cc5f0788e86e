"""Every other feature once, on one plane and on the full case, in Python and in the shell."""

import shutil
from functools import partial
from importlib.util import find_spec

import ARFIDisplacementLib as lib
from ARFIDisplacementLib import contrast
from ARFIDisplacementLib.formats.readers import native
from ARFIDisplacementLib.review import Reading

from .timing import NOT_INSTALLED, arfi, duration, failure, in_child, once, table, warm


def run(bench):
    columns = {}
    for title, planes in ("One plane", 1), ("Full case", bench.planes):
        folder, case = bench.scratch / "features", bench.patient(planes)
        (folder / "cohort").mkdir(parents=True)
        warm(case)
        # Only a sweep reaches the lesion.
        outlines = case.with_suffix(".seg.nrrd") if planes > 1 else None
        for file in filter(None, (case, outlines)):
            (folder / "cohort" / file.name).symlink_to(file)
        places = case, bench.result(planes), outlines, folder
        columns[f"{title}, Python"] = {
            name: _cell(partial(in_child, _library_s, name, *places)) for name in _library(*places)
        }
        columns[f"{title}, shell"] = {
            name: _cell(partial(_command_s, words)) for name, words in _shell(*places).items()
        }
        shutil.rmtree(folder)
    names = dict.fromkeys([*columns["Full case, shell"], *columns["Full case, Python"]])
    rows = [[name, *(column.get(name, "") for column in columns.values())] for name in names]
    return table(["Feature", *columns], rows)


def _cell(seconds_of):
    try:
        seconds = seconds_of()
    except Exception:
        return failure()
    return NOT_INSTALLED if seconds is None else duration(seconds)


def _command_s(words):
    return arfi(*words)[0] if "--scene" not in words or find_spec("slicer") else None


def _library_s(name, *places):
    """In a new process. The call's own imports count, and those of the package's names do not."""
    for public_name in lib.__all__:
        getattr(lib, public_name)
    return once(_library(*places)[name])


def _library(case, result, outlines, folder):
    def process(**settings):
        return lambda: lib.process(lib.read(case), **settings)

    def cnr():
        segments = map(lib.read_segmentation(outlines).find, ["Lesion", "Healthy"])
        contrast.measure(lib.Result.load(result).volume("cnn"), *segments)

    def report(*readings):
        return lambda: lib.write_report(result, folder / "a.html", readings)

    load = partial(lib.Result.load, result)
    works = {
        "Open a case": lambda: lib.read(case),
        "Convert": lambda: native.write(lib.read(case), folder / "copy.h5"),
        "Process with the CNN": process(),
        "Process with Loupas": process(method="loupas"),
        "Process with NCC": process(method="ncc"),
        "Process with the paper's network": process(method="chan2021"),
        "Load a result and write it again": lambda: lib.write_folder(load(), folder / "other"),
        "Find": lambda: lib.find_stiff_regions(load()),
        "Report, with a search": report(),
        "Export": lambda: lib.export_case(load(), folder / "export"),
    }
    if outlines:
        works |= {"CNR": cnr, "Report on outlines": report(Reading(outlines, background="mirror"))}
    return works


def _shell(case, result, outlines, folder):
    process = ["process", case, "--out", folder / "other", "--method", "loupas"]
    report = ["report", result, "--out", folder / "a.html"]
    mirror = ["--background", "mirror"]
    commands = {
        "Open a case": ["info", case],
        "Convert": ["convert", case, "--out", folder / "copy.h5"],
        "Process with Loupas": process,
        "Process with Loupas, and a scene": [*process, "--scene"],
        "Verify": ["verify", case],
        "Find": ["find", result, "--out", folder / "found.seg.nrrd"],
        "Report, with a search": report,
        "Export": ["export", result, "--out", folder / "export"],
        "A batch of this case": ["batch", folder / "cohort", "--out", folder / "batch", *mirror],
    }
    if outlines:
        commands["CNR"] = ["cnr", result, outlines, "--lesion", "Lesion", *mirror]
        commands["Report on outlines"] = [*report, "--segmentation", outlines, *mirror]
    return commands
