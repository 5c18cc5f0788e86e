"""The study's plots. A reader has the same colour and marker in all of them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from .study import Study

# The colours of Okabe and Ito, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "osD^v"
_MAX_NAME_LENGTH = 24
_TITLES = {
    "sensitivity": "Sensitivity",
    "ppv": "Positive predictive value",
    "specificity": "Specificity by patient",
    "false_findings_per_patient": "False findings per patient",
}


def detection_plot(study: Study) -> Figure:
    """Each reader's estimates, with their intervals."""
    figure = Figure((9, 0.7 + 0.25 * len(study.detections)), layout="constrained")
    row = figure.subplots(1, len(_TITLES), sharey=True)
    for axes, (measure, title) in zip(row, _TITLES.items(), strict=True):
        for number, detection in enumerate(study.detections.values()):
            each, style = detection.estimates[measure], _style(number)
            axes.plot([each.low, each.high], [number] * 2, color=style["color"])
            axes.plot([each.value], [number], **style, markersize=5, clip_on=False)
        axes.set(title=title, xlim=(0, None if axes is row[-1] else 1))
        axes.grid(axis="x", color="0.9")
    for axes in row[:-1]:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    row[0].set_yticks(range(len(study.detections)), list(map(_label, study.detections)))
    row[0].set_ylim(len(study.detections) - 0.5, -0.5)
    return figure


def froc_plot(study: Study) -> Figure:
    """A curve for each reader with scores, and one point for each of the others."""
    figure = Figure((9, 3.2), layout="constrained")
    axes, lines = figure.subplots(), {}
    for number, (name, detection) in enumerate(study.detections.items()):
        if detection.froc is not None:
            x, y = np.vstack([[0, 0], detection.froc[:, 1:]]).T
        else:
            keys = "false_findings_per_patient", "sensitivity"
            x, y = (np.array([detection.estimates[key].value], float) for key in keys)
        marked = slice(int(len(x) > 1), None) if len(x) < 15 else [-1]
        (lines[name],) = axes.plot(
            x, y, **_style(number), markersize=5, markevery=marked, clip_on=False
        )
    axes.set(xlabel=_TITLES["false_findings_per_patient"], ylabel="Sensitivity", ylim=(0, 1))
    axes.set_xlim(0, max(axes.get_xlim()[1], 0.1))
    axes.set_box_aspect(0.6)
    axes.grid(color="0.9")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(
        lines.values(), map(_label, lines), frameon=False, loc="upper left", bbox_to_anchor=(1, 1)
    )
    return figure


def agreement_plot(study: Study) -> Figure:
    """The shared lesions of every pair of readers."""
    figure = Figure((9, 3), layout="constrained")
    overlap, volume, cnr = figure.subplots(1, 3)
    shared = [pair for each in study.agreements for pair in each.shared]
    measured = [pair for each in study.agreements for pair in each.measured]
    overlap.hist([a.dice(b) for a, b in shared], np.linspace(0, 1 + 1e-9, 21), color=_COLOURS[0])
    overlap.set(xlabel="Dice coefficient", ylabel="Pairs of outlines", xlim=(0, 1))
    overlap.locator_params("y", integer=True)
    _against(volume, [(a.volume_mm3, b.volume_mm3) for a, b in shared], "Volume in mm³")
    _against(cnr, [(a.cnr, b.cnr) for a, b in measured], "CNR")
    return figure


def _against(axes: Axes, pairs: list[Any], title: str) -> None:
    values = np.reshape(pairs, (-1, 2))
    top = 1.1 * values.max(initial=0.1)
    axes.axline((0, 0), slope=1, color="0.6", linewidth=0.8)
    axes.scatter(values[:, 1], values[:, 0], 14, _COLOURS[0], alpha=0.5, linewidths=0)
    axes.set(xlim=(0, top), ylim=(0, top), aspect="equal")
    axes.set(xlabel=f"{title}, the other reader", ylabel=f"{title}, one reader")


def _style(number: int) -> dict[str, Any]:
    return {"color": _COLOURS[number % len(_COLOURS)], "marker": _MARKERS[number % len(_MARKERS)]}


def _label(reader: str) -> str:
    """Matplotlib would take what lies between dollar signs for a formula."""
    short = reader if len(reader) <= _MAX_NAME_LENGTH else reader[: _MAX_NAME_LENGTH - 1] + "…"
    return short.replace("$", r"\$")
