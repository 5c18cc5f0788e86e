"""The child's side of a job."""

import json
import os
import pickle
import threading
import time
from pathlib import Path

from ..core.errors import ArfiError
from .job import OUTCOME, PROGRESS, REQUEST


def main(job_folder: str) -> None:
    folder = Path(job_folder)
    task, arguments = pickle.loads((folder / REQUEST).read_bytes())
    threading.Thread(target=_exit_when_gone, args=[folder / REQUEST], daemon=True).start()

    def progress(fraction: float, step: str) -> None:
        with (folder / PROGRESS).open("a") as lines:
            lines.write(json.dumps([float(fraction), step]) + "\n")

    outcome: tuple[object, str | None]
    try:
        outcome = task(*arguments, progress), None
    except (ArfiError, OSError) as error:
        outcome = None, str(error)
    (folder / OUTCOME).write_bytes(pickle.dumps(outcome))


def _exit_when_gone(request: Path) -> None:
    while request.exists():
        time.sleep(0.1)
    os._exit(1)
