"""The native HDF5 file."""

from .reader import has_applied_sidecar, read, recognises
from .writer import write

__all__ = ["has_applied_sidecar", "read", "recognises", "write"]
