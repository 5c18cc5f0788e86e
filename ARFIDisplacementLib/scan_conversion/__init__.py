"""From the fan's (plane, line, sample) to a regular grid in patient coordinates."""

from .converter import ScanConverter, scan_convert
from .grid import Grid
from .points import nearest_samples

__all__ = ["Grid", "ScanConverter", "nearest_samples", "scan_convert"]
