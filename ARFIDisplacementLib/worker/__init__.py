"""Long work in a child process, so that the GUI stays live, can cancel, and survives a crash."""

from . import tasks
from .job import Job

__all__ = ["Job", "tasks"]
