"""The cohort's summary page."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ..core.quantities import DISPLACEMENT, QUANTITIES
from ..core.segment_names import fold
from ..estimators import method_title
from ..figures import figure_style
from ..review.page import embedded, write_page
from .comparison import Comparison, cnr_by_case, compare_methods, mean_interval
from .rows import FAILED, Row

_PLOT_COLUMNS = 3


def write_summary(rows: Sequence[Row], path: Path) -> None:
    """One section for each set of settings: results made differently are never pooled."""
    failures = [row for row in rows if row.status == FAILED]
    groups = _grouped((row for row in rows if row.status != FAILED), lambda row: row.settings_id)
    with figure_style():
        sections = [_section(group) for group in groups]
    sections.sort(key=lambda section: -section["cases"])
    settings = [group[0].settings for group in groups]
    names = dict.fromkeys(name for each in settings for name in each)
    write_page(
        "summary.html",
        path,
        title="ARFI cohort summary",
        cases=len({row.case for row in rows}),
        failures=failures,
        sections=sections,
        differing=[name for name in names if len({each.get(name) for each in settings}) > 1],
    )


def _section(rows: list[Row]) -> dict[str, Any]:
    quantities = dict.fromkeys([DISPLACEMENT, *(name for row in rows for name in row.quantities)])
    lesions = _grouped(rows, lambda row: row.lesion_key)
    return {
        "first": rows[0],
        "cases": len({row.case for row in rows}),
        "pooled": {quantity: _pooled(rows, quantity) for quantity in quantities},
        "lesions": [(each[0], {row.method: row for row in each}) for each in lesions],
    }


def _pooled(rows: list[Row], quantity: str) -> dict[str, Any]:
    measured = [row for row in rows if row.numbers_of(quantity).get("cnr") is not None]
    methods = list(dict.fromkeys(row.method for row in measured))
    methods = methods[:1] if QUANTITIES[quantity].is_shared else methods
    overall = compare_methods(rows, quantity, methods)
    readers = _grouped(measured, lambda row: fold(row.reader))
    cnrs = {method: cnr_by_case(rows, quantity, [method])[0] for method in methods}
    return {
        "methods": methods,
        "means": {method: (cnr, mean_interval(cnr)) for method, cnr in cnrs.items() if cnr.size},
        "overall": overall,
        "by_reader": {
            each[0].reader: compare_methods(each, quantity, methods)
            for each in readers
            if len(readers) > 1
        },
        "plot": embedded(_paired_plot(overall)) if overall else None,
    }


def _paired_plot(comparisons: list[Comparison]) -> Figure:
    columns = min(len(comparisons), _PLOT_COLUMNS)
    rows = -(-len(comparisons) // columns)
    figure = Figure((9, 3.1 * rows), layout="constrained")
    top = 1.1 * max(max(each.cnr.max(), each.rival_cnr.max(), 0.1) for each in comparisons)
    for number, each in enumerate(comparisons, 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.axline((0, 0), slope=1, color="0.6", linewidth=0.8)
        axes.scatter(each.rival_cnr, each.cnr, 18, "#1f4e79", alpha=0.75, linewidths=0)
        axes.set(xlim=(0, top), ylim=(0, top), aspect="equal")
        axes.set_xlabel(f"CNR, {method_title(each.rival)}")
        axes.set_ylabel(f"CNR, {method_title(each.method)}")
    return figure


def _grouped(rows: Iterable[Row], key: Callable[[Row], Hashable]) -> list[list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return list(groups.values())
