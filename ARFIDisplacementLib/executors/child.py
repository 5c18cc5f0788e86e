"""The program that a worker process runs. `worker.py` is the other end of its connection."""

import _thread
import json
import os
import pickle
import secrets
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection, Listener
from queue import SimpleQueue
from typing import Any

from ..core.errors import OUT_OF_MEMORY, ArfiError
from .allocator import reuse_freed_memory
from .threads import keep_blas_on_one_thread

KEY_VARIABLE = "ARFI_WORKER_KEY"
GREETING = b"ARFI worker at "
CLEAN_UP_S = 3.0
_CONNECT_TIMEOUT_S = 60


def main() -> None:
    """Run the calls that the parent sends, until it closes the connection or dies."""
    reuse_freed_memory()
    keep_blas_on_one_thread()
    connection = _connect()
    sys.path[:0] = connection.recv()
    import cloudpickle

    requests: SimpleQueue[bytes] = SimpleQueue()
    sending = threading.Lock()

    def send(kind: str, content: Any) -> None:
        message = cloudpickle.dumps((kind, content))
        with sending, suppress(OSError):
            connection.send_bytes(message)

    def progress(fraction: float, step: str) -> None:
        send("progress", (float(fraction), step))

    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    threading.Thread(target=_receive, args=(connection, requests), daemon=True).start()
    while request := requests.get():
        try:
            function, arguments, wants_progress = pickle.loads(request)
            send("value", function(*arguments, *[progress] * wants_progress))
        except MemoryError:
            send("error", ArfiError(OUT_OF_MEMORY))
        except Exception as error:
            try:
                portable = pickle.loads(cloudpickle.dumps(error))
            except Exception:
                portable = RuntimeError(f"{type(error).__name__}: {error}")
            portable.add_note(f"In the worker:\n{traceback.format_exc()}")
            send("error", portable)


def _connect() -> Any:
    """A local socket or named pipe. Unlike an inherited one, it passes through a launcher."""
    # On Linux it needs no file, whose path could be too long for a socket.
    address = f"\0arfi-{secrets.token_hex(8)}" if sys.platform == "linux" else None
    timeout = threading.Timer(_CONNECT_TIMEOUT_S, os._exit, [1])
    timeout.daemon = True
    timeout.start()
    with Listener(address, authkey=os.environ.pop(KEY_VARIABLE).encode()) as listener:
        os.write(1, b"\n" + GREETING + json.dumps(os.fsdecode(listener.address)).encode() + b"\n")
        os.dup2(2, 1)  # The parent reads no further.
        connection = listener.accept()
    timeout.cancel()
    return connection


def _receive(connection: Connection, requests: SimpleQueue[bytes]) -> None:
    with suppress(EOFError, OSError):
        while True:
            requests.put(connection.recv_bytes())
    # An exception in the main thread lets the work remove its unfinished files.
    if sys.platform == "win32":
        _thread.interrupt_main(signal.SIGTERM)
    else:  # This also ends a wait.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    requests.put(b"")
    time.sleep(CLEAN_UP_S)
    os._exit(1)
