"""ARFI ultrasound, from I/Q data to displacement volumes and lesion CNR.

Names load on first use, so that importing this package needs none of its dependencies.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.1"

_MODULE_OF = {
    "Acquisition": "core.acquisition",
    "ArfiError": "core.errors",
    "Result": "result",
    "Settings": "core.settings",
    "Volume": "core.volume",
    "estimate": "estimators",
    "process": "pipeline",
    "read": "formats",
    "read_segmentation": "formats.segmentation",
    "run_batch": "batch",
    "write_folder": "result",
    "write_report": "review",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
