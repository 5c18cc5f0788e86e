"""Tasks for a child process, which imports them from here."""

import os
import threading

from ARFIDisplacementLib.core.errors import ArfiError
from ARFIDisplacementLib.core.files.atomic import atomic_file


def identify(word, progress):
    return os.getpid(), word


def never_finish(progress):
    progress(0.25, "Waiting")
    threading.Event().wait()


def refuse(progress):
    raise ArfiError("case.h5: no such thing")


def crash(progress):
    os.write(2, b"last words")
    os._exit(139)


def exhaust_memory(progress):
    return bytearray(2**60)


def write_for_ever(folder, progress):
    with atomic_file(folder / "never.txt"):
        while True:
            progress(0.5, "Writing")
            threading.Event().wait(0.01)


def go_wrong(progress):
    return 1 / 0
