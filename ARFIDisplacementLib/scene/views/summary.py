"""The table under the views: a few rounded numbers for each lesion, which fit the window."""

from ...core.quantities import QUANTITIES
from ...estimators import method_title
from ..nodes import bridge
from ..nodes.layers import Layers
from . import slices
from .measurements import Measurement, measured_quantity

_NAME_CHARACTERS, _NOTE_CHARACTERS = 24, 48
_MOST_WITH_CONTRAST = 3  # With more methods, only their CNR fits.


def write_summary(layers: Layers, rows: list[Measurement]) -> None:
    if not rows and layers.record.get("summary") is None:
        return
    quantity = QUANTITIES[measured_quantity(layers)]
    methods = [key.method for key in layers.result.keys if key.quantity == quantity.name]
    formats = {"CNR": "{.cnr:.2f}"}
    if len(methods) <= _MOST_WITH_CONTRAST:
        formats["Contrast"] = "{.contrast:+.0%}"
    if quantity.is_stiffness:
        formats["Ratio"] = "{.ratio:.2f}"
    columns = {"Lesion": [_brief(row.lesion, _NAME_CHARACTERS) for row in rows]}
    headings = {"Lesion": f"{quantity.title}\nat {layers.time_ms:.3f} ms"}
    for title, text in formats.items():
        for method in methods:
            name = f"{title} {method_title(method)}".rstrip()
            headings[name] = name.replace(" ", "\n", 1)  # Two lines make a narrow column.
            columns[name] = [
                text.format(row.by_method[method]) if row.by_method else "" for row in rows
            ]
    if any(notes := [_note(row) for row in rows]):
        columns["Note"] = notes
    node = layers.record.ensure("summary", "vtkMRMLTableNode", "summary")
    bridge.fill_locked_table(node, columns)
    for name, heading in headings.items():
        node.SetColumnTitle(name, heading)
    slices.fit_columns(layers)


def _note(row: Measurement) -> str:
    """The panel and the full table have the whole text."""
    text = row.problem or (row.caution and f"Caution: {row.caution}") or str(row.place or "")
    return _brief(text, _NOTE_CHARACTERS)


def _brief(text: str, characters: int) -> str:
    return text if len(text) <= characters else text[: characters - 1].rstrip() + "…"
