"""Displacement from a pair of I/Q frames. A method is one module, and one line in `table`.

Importing this package loads only that table. `run` runs a method.
"""

from .table import METHODS, Method, matched_to, method_title

__all__ = ["METHODS", "Method", "matched_to", "method_title"]
