"""The native HDF5 file."""

from .reader import READER, attribute, is_converted
from .writer import write

__all__ = ["READER", "attribute", "is_converted", "write"]
