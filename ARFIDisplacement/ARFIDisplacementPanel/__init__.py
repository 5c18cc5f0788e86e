"""The Qt side of the module: wiring between Slicer's GUI and the library's presenter."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

_LIBRARY = "ARFIDisplacementLib"


def _load_library_from_checkout() -> None:
    """By path: the checkout's root on `sys.path` would hide other extensions' `Testing`."""
    source = Path(__file__).resolve().parents[2] / _LIBRARY / "__init__.py"
    spec = spec_from_file_location(_LIBRARY, source)
    if source.exists() and _LIBRARY not in sys.modules and spec and spec.loader:
        sys.modules[_LIBRARY] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[_LIBRARY])


_load_library_from_checkout()
