"""Quantities that are computed from displacement.

Each module here has `derive(result, phantom, progress, threads)`, which gives its maps, or none if
the settings do not ask for them. `phantom` is the result of a uniform phantom, if there is one. A
new quantity is one such module, and one line in `core.quantities`.
"""

from importlib import import_module
from pkgutil import iter_modules

from ...core.progress import Progress, part_of
from ...core.quantities import MapKey
from ...result import Result
from ..storage import Map


def derived_maps(
    result: Result, phantom: Result | None, progress: Progress, threads: int | None
) -> dict[MapKey, Map]:
    modules = [import_module(f".{module.name}", __name__) for module in iter_modules(__path__)]
    maps: dict[MapKey, Map] = {}
    for done, module in enumerate(modules if result.methods else []):
        share = part_of(progress, done / len(modules), (done + 1) / len(modules))
        maps |= module.derive(result, phantom, share, threads)
    return maps
