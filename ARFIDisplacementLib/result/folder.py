"""The result folder: the files of exactly one run, beside whatever the user keeps there."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ..core.errors import ArfiError
from ..core.files.atomic import Paths, explaining_failure, is_input, refuse_to_replace
from ..core.files.manifest import Manifest
from ..core.files.outputs import replacing_files
from ..core.progress import Progress, part_of, silent
from ..executors.threads import available_cores, in_order
from .result import Result
from .stored import RESULT_FILE

_VOLUMES_AT_ONCE = 2  # One is converted while the other is written. More would only take memory.
_MADE_LATER_FROM_A_RUN = {
    "scene.mrb",
    "report.html",
    *(f"verification.{suffix}" for suffix in ("json", "png", "npy")),
}
# The demo writes these with its run, but they are not made from it, and outlive it.
_DEMO_CASE = {"case.h5", "case.seg.nrrd"}


def write_folder(
    result: Result, folder: Path | str, progress: Progress = silent, threads: int | None = None
) -> None:
    """Replace the run in `folder` with `result.h5` and a NRRD file for every volume.

    Only files that are as the earlier run left them are deleted. One that was changed since,
    or that is in the way, moves to a subfolder `earlier-N`. Other files stay.
    """
    with replacing_run(folder, filter(None, [result.provenance.source])) as draft:
        write_files(result, draft, progress, threads)


def write_files(
    result: Result, draft: Path, progress: Progress = silent, threads: int | None = None
) -> None:
    """Write a result's files into the draft of `replacing_run`."""
    threads = threads or available_cores()
    rounded, at_once = result.rounded(), min(threads, _VOLUMES_AT_ONCE)

    def write(name: str) -> None:
        volume = rounded.volume(name, threads=threads // at_once)
        volume.write(draft / f"{name}.nrrd", compressed=True)

    saved_at = 0.8 if len(result.times_ms) > 1 else 0.2
    result.save(draft / RESULT_FILE, progress=part_of(progress, 0, saved_at), threads=threads)
    progress = part_of(progress, saved_at, 1)
    with closing(in_order(write, result.names, at_once)) as written:
        for done, _ in enumerate(written, 1):
            progress(done / len(result.names), "Writing volumes")


@contextmanager
def replacing_run(folder: Path | str, inputs: Paths = ()) -> Iterator[Path]:
    """Yield an empty draft folder, whose files replace the earlier run's if all goes well.

    `inputs` are the files that the run reads. `replacing_files` says what is kept.
    """
    folder, inputs = Path(folder), list(inputs)
    with explaining_failure(folder):
        if is_input(folder / RESULT_FILE, inputs):  # Known now, so it costs no waiting.
            refuse_to_replace(folder / RESULT_FILE, inputs)
        outdated = run_files(folder)
    if outdated:
        outdated |= _MADE_LATER_FROM_A_RUN
    with replacing_files(
        folder, inputs=inputs, outdated=outdated, is_run=True, last=RESULT_FILE
    ) as draft:
        yield draft


def run_files(folder: Path) -> set[str]:
    """The names of the files of the run in `folder`."""
    names = Manifest.read(folder).run.keys() - _DEMO_CASE
    if RESULT_FILE not in names and (folder / RESULT_FILE).is_file():
        # A folder that was copied or unzipped may have lost its manifest.
        names.add(RESULT_FILE)
        with suppress(ArfiError):
            names |= {f"{name}.nrrd" for name in Result.load(folder).names}
    return names
