"""Tasks for a child process, which imports them from here."""

import os
import threading

from ARFIDisplacementLib.core.errors import ArfiError


def identify(word, progress):
    return os.getpid(), word


def never_finish(progress):
    progress(0.25, "Waiting")
    threading.Event().wait()


def refuse(progress):
    raise ArfiError("case.h5: no such thing")


def crash(progress):
    os._exit(139)


def go_wrong(progress):
    return 1 / 0
