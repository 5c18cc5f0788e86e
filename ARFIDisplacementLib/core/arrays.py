"""Names for the array types in signatures, and a guard for dividing by them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Complexes = NDArray[np.complexfloating[Any, Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

EPSILON = np.float32(1e-30)
"""Added to a power or a weight that may be 0. It keeps single precision."""
