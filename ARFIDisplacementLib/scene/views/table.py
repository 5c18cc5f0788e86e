"""The table node with every number of every measurement, for export and for scripts."""

import json
from collections.abc import Callable
from functools import partial
from math import nan

from ...contrast.statistics import Contrast
from ...core.quantities import QUANTITIES
from ...estimators import method_title
from ..nodes import bridge
from ..nodes.layers import Layers
from .measurements import Measurement, measured_quantity

_BY_METHOD: dict[str, Callable[[Contrast], float]] = {
    "CNR": lambda found: found.cnr,
    "Contrast": lambda found: found.contrast,
    "gCNR": lambda found: found.gcnr,
    "Lesion mean{unit}": lambda found: found.lesion.mean,
    "Lesion SD{unit}": lambda found: found.lesion.std,
    "Background mean{unit}": lambda found: found.background.mean,
    "Background SD{unit}": lambda found: found.background.std,
}
_SHARED: dict[str, Callable[[Contrast], float]] = {
    "Lesion volume (mm³)": lambda found: found.lesion.volume_mm3,
    "Lesion measured (%)": lambda found: 100 * found.lesion.measured_share,
    "Background volume (mm³)": lambda found: found.background.volume_mm3,
    "Background measured (%)": lambda found: 100 * found.background.measured_share,
}


def write_table(layers: Layers, rows: list[Measurement]) -> None:
    if not rows and layers.record.get("table") is None:
        return
    shown = layers.result.at(layers.time_ms)
    quantity = QUANTITIES[measured_quantity(layers)]
    methods = [key.method for key in shown.keys if key.quantity == quantity.name]
    unit = f" ({quantity.unit})" if quantity.unit else ""

    def numbers(value: Callable[[Measurement], float | None]) -> list[float]:
        return [nan if (each := value(row)) is None else each for row in rows]

    def corrected_cnr(row: Measurement, method: str) -> float | None:
        return row.corrected[method].cnr if row.corrected else None

    def kept_percent(row: Measurement, method: str) -> float | None:
        return None if (share := row.kept.get(method)) is None else 100 * share

    def column(method: str, value: Callable[[Contrast], float]) -> list[float]:
        return [value(row.by_method[method]) if row.by_method else nan for row in rows]

    view, problems = layers.record.state.slice_view, [row.problem for row in rows]
    ratio = {"Ratio": column("", lambda found: found.ratio)} if quantity.is_stiffness else {}
    columns = {
        "Lesion": [row.lesion for row in rows],
        **({"Problem": problems} if any(problems) else {}),
        **({"Caution": cautions} if any(cautions := [row.caution for row in rows]) else {}),
        **ratio,
        **{
            f"{title.format(unit=unit)} {method_title(method)}".rstrip(): column(method, value)
            for title, value in _BY_METHOD.items()
            for method in methods
        },
        **{
            f"Corrected CNR {method_title(method)}": numbers(partial(corrected_cnr, method=method))
            for method in shown.methods
        },
        **{
            f"Contrast kept (%) {method_title(method)}": numbers(
                partial(kept_percent, method=method)
            )
            for method in methods
            if any(row.kept for row in rows)
        },
        "Place": [str(row.place or "") for row in rows],
        "Longest diameter (mm)": numbers(lambda row: row.longest_diameter_mm),
        "To capsule (mm)": numbers(
            lambda row: row.place.capsule_distance_mm if row.place else None
        ),
        "Lesion depth (mm)": numbers(lambda row: row.depths_mm[0] if row.depths_mm else None),
        "Background depth (mm)": numbers(lambda row: row.depths_mm[1] if row.depths_mm else None),
        "Background": [row.background for row in rows],
        **{title: column(methods[0], value) for title, value in _SHARED.items() if methods},
        "Quantity": [quantity.title] * len(rows),
        "Region": [f"Slice in the {view} view" if view else "Whole segment"] * len(rows),
        "Time (ms)": [shown.time_ms] * len(rows),
        **{
            f"Settings {method_title(method)}".rstrip(): [
                json.dumps(shown.applied_settings(method))
            ]
            * len(rows)
            for method in methods
        },
    }
    bridge.fill_locked_table(layers.record.ensure("table", "vtkMRMLTableNode", "CNR"), columns)
