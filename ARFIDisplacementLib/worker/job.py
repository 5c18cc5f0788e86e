"""The parent's side of a child process. They talk through files in a private folder."""

import json
import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from ..core.errors import ArfiError

REQUEST, PROGRESS, OUTCOME, _LOG = "request", "progress", "outcome", "log"

# From a checkout, the library is on no path that the child knows.
_START = (
    "import sys; sys.path.insert(0, sys.argv[1]); "
    "from ARFIDisplacementLib.worker.child import main; main(sys.argv[2])"
)


class Job:
    """Runs `task(*arguments, progress)`. Leaving the `with` block cancels it."""

    def __init__(self, task: Callable[..., Any], *arguments: Any) -> None:
        self._scratch = TemporaryDirectory(prefix="arfi-job-", ignore_cleanup_errors=True)
        self._folder = Path(self._scratch.name)
        (self._folder / REQUEST).write_bytes(pickle.dumps((task, arguments)))
        (self._folder / PROGRESS).write_text(json.dumps([0.0, "Starting"]) + "\n")
        library_parent = Path(__file__).parents[2]
        with (self._folder / _LOG).open("wb") as log:
            # Inside Slicer, sys.executable is PythonSlicer.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, str(library_parent), str(self._folder)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # PythonSlicer is only a launcher, whose Python outlives a kill. That one watches the file.
        (self._folder / REQUEST).unlink(missing_ok=True)
        self._process.kill()
        self._process.wait()
        self._scratch.cleanup()

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    @property
    def progress(self) -> tuple[float, str]:
        *_, last_whole_line, _ = (self._folder / PROGRESS).read_text().split("\n")
        fraction, step = json.loads(last_whole_line)
        return fraction, step

    def outcome(self) -> Any:
        """What the task returned. Its failure, or the process's, is raised as an `ArfiError`."""
        if status := self._process.wait():
            log = (self._folder / _LOG).read_text(errors="replace").strip()
            raise ArfiError(
                f"The worker process stopped with status {status}. If memory ran out, choose "
                f"larger voxels or a single time.\n\n{log[-2000:]}".strip()
            )
        value, error = pickle.loads((self._folder / OUTCOME).read_bytes())
        if error is not None:
            raise ArfiError(error)
        return value
