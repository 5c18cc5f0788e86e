"""A child process that runs one call at a time, for the local executor and for a job."""

import json
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Client
from pathlib import Path
from typing import IO, Any

from ..core.errors import ArfiError
from .child import CLEAN_UP_S, GREETING, KEY_VARIABLE

# Ctrl-C is the parent's to handle. In Slicer, the library may be on no path that the child knows.
_START = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "sys.path.insert(0, sys.argv[1]); "
    "from ARFIDisplacementLib.executors.child import main; del sys.path[0]; main()"
)
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


class Worker:
    """`threads` caps its numerical libraries. With a `log` for its output, it opens no window.

    In Slicer, `sys.executable` is the launcher PythonSlicer, whose Python outlives a kill. So a
    worker ends itself when its connection closes, which also happens if this process dies.
    """

    def __init__(self, threads: int | None = None, log: IO[bytes] | None = None) -> None:
        key = secrets.token_hex(16)
        caps = dict.fromkeys(_THREAD_VARIABLES, str(threads)) if threads else {}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[2])],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            env={**caps, **os.environ, KEY_VARIABLE: key},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0) if log else 0,
        )
        assert self.process.stdout
        with self.process.stdout as lines:
            greeting = next((line for line in lines if line.startswith(GREETING)), None)
        if greeting is None:
            raise ArfiError(
                f"{sys.executable} could not start a worker process (exit code "
                f"{self.process.wait()}). Check the installation, and that memory is free."
            )
        self.connection = Client(json.loads(greeting[len(GREETING) :]), authkey=key.encode())
        self.connection.send(sys.path)

    def call(self, function: Callable[..., Any], *arguments: Any, progress: bool = False) -> None:
        """Start `function(*arguments)`. With `progress`, a last argument takes its reports."""
        import cloudpickle  # It also carries functions from a script or a notebook.

        request = cloudpickle.dumps((function, arguments, progress))
        with suppress(OSError):  # It has died, which `receive` reports.
            self.connection.send_bytes(request)

    def has_message(self) -> bool:
        """Whether `receive` would return at once."""
        try:
            return self.connection.poll()
        except OSError:  # As Windows reports a closed pipe.
            return True

    def receive(self) -> tuple[str, Any]:
        """("progress", (fraction, step)), ("value", value), ("error", error) or ("died", error)."""
        try:
            return self.connection.recv()
        except (EOFError, OSError):
            stop_all([self])
            return "died", ArfiError(
                f"The worker process died (exit code {self.process.returncode}), perhaps for lack "
                "of memory. Use fewer workers, keep one time only, or choose larger voxels."
            )


def stop_all(workers: Sequence[Worker], patience_s: float = CLEAN_UP_S) -> None:
    """Give them time to remove their unfinished files, then kill what is left."""
    for worker in workers:
        worker.connection.close()
    deadline = time.monotonic() + patience_s
    for worker in workers:
        with suppress(subprocess.TimeoutExpired):
            worker.process.wait(max(deadline - time.monotonic(), 0))
        worker.process.kill()
        worker.process.wait()
