"""The cohort's summary page."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ..core.segment_names import fold
from ..result import MATCHED_LOUPAS
from ..review.page import embedded, figure_style, write_page
from ..review.words import method_title
from .comparison import Comparison, compare_with_cnn
from .rows import FAILED, Row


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
    overall = _comparisons(rows)
    readers = _grouped((row for row in rows if row.lesion), lambda row: fold(row.reader))
    by_reader = {each[0].reader: _comparisons(each) for each in readers} if len(readers) > 1 else {}
    lesions = _grouped(rows, lambda r: (r.case, r.reader, r.segmentation, r.lesion, r.background))
    return {
        "first": rows[0],
        "cases": len({row.case for row in rows}),
        "methods": list(dict.fromkeys(row.method for row in rows if row.cnr is not None)),
        "overall": overall,
        "by_reader": by_reader,
        "plot": embedded(_paired_plot(overall)) if overall else None,
        "lesions": [(each[0], {row.method: row for row in each}) for each in lesions],
    }


def _comparisons(rows: list[Row]) -> list[Comparison]:
    found = (compare_with_cnn(rows, rival) for rival in ("loupas", MATCHED_LOUPAS))
    return [comparison for comparison in found if comparison]


def _paired_plot(comparisons: list[Comparison]) -> Figure:
    figure = Figure((9, 3.1), layout="constrained")
    row = figure.subplots(1, len(comparisons), squeeze=False)[0]
    top = 1.1 * max(max(each.cnn_cnr.max(), each.rival_cnr.max(), 0.1) for each in comparisons)
    for axes, each in zip(row, comparisons, strict=True):
        axes.axline((0, 0), slope=1, color="0.6", linewidth=0.8)
        axes.scatter(each.rival_cnr, each.cnn_cnr, 18, "#1f4e79", alpha=0.75, linewidths=0)
        axes.set(xlim=(0, top), ylim=(0, top), aspect="equal")
        axes.set(xlabel=f"CNR, {method_title(each.rival)}", ylabel="CNR, CNN")
    return figure


def _grouped(rows: Iterable[Row], key: Callable[[Row], Hashable]) -> list[list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return list(groups.values())
