"""The cohort's summary page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ..core.quantities import DISPLACEMENT, QUANTITIES
from ..core.text import name_key
from ..estimators import method_title
from ..figures import figure_style
from ..review.page import embedded, write_page
from .comparison import Comparison, cnr_by_case, compare_methods, mean_interval
from .rows import FAILED, FINDER, Row, grouped
from .study import plots
from .study.groups import Split
from .study.reads import is_same_reader
from .study.statistics import RESAMPLES
from .study.study import Study

_PLOT_COLUMNS = 3


def write_summary(
    rows: Sequence[Row],
    path: Path,
    study: Study | None = None,
    split: Split | None = None,
    tables: Sequence[str] = (),
) -> None:
    """One section for each set of settings: results made differently are never pooled."""
    failures = [
        *{(row.lesion_key, row.error): row for row in rows if row.status == FAILED}.values()
    ]
    groups = grouped((row for row in rows if row.status != FAILED), lambda row: row.settings_id)
    reference = study.reference if study else None
    with figure_style():
        sections = [_section(group, reference, split) for group in groups]
        study_plots = _study_plots(study) if study else {}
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
        study=study,
        study_plots=study_plots,
        resamples=RESAMPLES,
        cnr_method=next(iter(_methods(rows, DISPLACEMENT)), None),
        split=split,
        tables=tables,
        differing=[name for name in names if len({each.get(name) for each in settings}) > 1],
    )


def _study_plots(study: Study) -> dict[str, str]:
    detections = study.detections.values()
    wanted = {
        "detection": (plots.detection_plot, any(each.cases for each in detections)),
        "froc": (plots.froc_plot, any(each.froc is not None for each in detections)),
        "agreement": (plots.agreement_plot, any(each.shared for each in study.agreements)),
    }
    return {name: embedded(draw(study)) for name, (draw, has_data) in wanted.items() if has_data}


def _section(rows: list[Row], reference: str | None, split: Split | None) -> dict[str, Any]:
    quantities = dict.fromkeys([DISPLACEMENT, *(name for row in rows for name in row.quantities)])
    lesions = grouped(rows, lambda row: row.lesion_key)
    # The finder searched one method's image, so its regions would favour that method.
    pooled = [
        row
        for row in rows
        if (row.reader != FINDER if reference is None else is_same_reader(row.reader, reference))
    ]
    return {
        "first": rows[0],
        "cases": len({row.case for row in rows}),
        "softer": len({row.lesion_key for row in pooled if row.is_softer}),
        "pooled": {
            quantity: _pooled(pooled, quantity, _methods(rows, quantity), split)
            for quantity in quantities
        },
        "lesions": [(each[0], {row.method: row for row in each}) for each in lesions],
    }


def _methods(rows: Sequence[Row], quantity: str) -> list[str]:
    measured = (row for row in rows if row.numbers_of(quantity).get("cnr") is not None)
    methods = list(dict.fromkeys(row.method for row in measured))
    return methods[:1] if QUANTITIES[quantity].is_shared else methods


def _pooled(
    rows: list[Row], quantity: str, methods: list[str], split: Split | None
) -> dict[str, Any]:
    """Each of `parts` is a title and its rows: all of them, and then each group's."""
    parts = [("all", rows)]
    if split:
        groups = {split.group_of(each[0]): each for each in grouped(rows, split.group_of)}
        parts += [
            (f"{split.column}: {name}", groups[name]) for name in split.groups if name in groups
        ]
    readers = grouped((row for row in rows if row.lesion), lambda row: name_key(row.reader))
    by_reader = [(each[0].reader or "unnamed", each) for each in readers if len(readers) > 1]
    comparisons = [
        (title, compare_methods(part, quantity, methods)) for title, part in parts + by_reader
    ]
    cnrs = [
        (m, title, cnr_by_case(part, quantity, [m])[0]) for title, part in parts for m in methods
    ]
    overall = comparisons[0][1]
    return {
        "methods": methods,
        "means": [(m, title, cnr, mean_interval(cnr)) for m, title, cnr in cnrs if cnr.size],
        "comparisons": comparisons if overall else [],
        "plot": embedded(_paired_plot(overall)) if overall else None,
    }


def _paired_plot(comparisons: list[Comparison]) -> Figure:
    columns = min(len(comparisons), _PLOT_COLUMNS)
    rows = -(-len(comparisons) // columns)
    figure = Figure((9, 3.1 * rows), layout="constrained")
    top = 1.1 * max(
        0.1, *(float(cnr.max()) for each in comparisons for cnr in (each.cnr, each.rival_cnr))
    )
    for number, each in enumerate(comparisons, 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.axline((0, 0), slope=1, color="0.6", linewidth=0.8)
        axes.scatter(each.rival_cnr, each.cnr, 18, "#1f4e79", alpha=0.75, linewidths=0)
        axes.set(xlim=(0, top), ylim=(0, top), aspect="equal")
        axes.set_xlabel(f"CNR, {method_title(each.rival)}")
        axes.set_ylabel(f"CNR, {method_title(each.method)}")
    return figure
