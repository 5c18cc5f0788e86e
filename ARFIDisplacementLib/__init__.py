"""ARFI ultrasound, from I/Q data to displacement volumes and lesion CNR.

Names load on first use, so that importing this package needs none of its dependencies.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.1"

_MODULE_OF = {
    "Acquisition": "core.acquisition",
    "ArfiError": "core.errors",
    "Result": "result",
    "Sampling": "core.sampling",
    "Settings": "core.settings",
    "Volume": "core.volume",
    "estimate": "estimators.run",
    "export_case": "review.export",
    "find_stiff_regions": "contrast.stiff_regions",
    "process": "pipeline",
    "read": "formats",
    "read_segmentation": "formats.segmentation",
    "run_batch": "batch.run",
    "verify": "verification",
    "write_folder": "result",
    "write_report": "review",
}

if TYPE_CHECKING:  # The same names, for editors and type checkers.
    from .batch.run import run_batch as run_batch
    from .contrast.stiff_regions import find_stiff_regions as find_stiff_regions
    from .core.acquisition import Acquisition as Acquisition
    from .core.errors import ArfiError as ArfiError
    from .core.sampling import Sampling as Sampling
    from .core.settings import Settings as Settings
    from .core.volume import Volume as Volume
    from .estimators.run import estimate as estimate
    from .formats import read as read
    from .formats.segmentation import read_segmentation as read_segmentation
    from .pipeline import process as process
    from .result import Result as Result
    from .result import write_folder as write_folder
    from .review import write_report as write_report
    from .review.export import export_case as export_case
    from .verification import verify as verify
else:
    __all__ = list(_MODULE_OF)

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)

    def __dir__() -> list[str]:
        return __all__
