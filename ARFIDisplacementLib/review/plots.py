"""Line and point plots of one case."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..contrast.findings import Finding
from ..estimators import method_title
from ..result import Result


def displacement_curves(result: Result, finding: Finding) -> Figure:
    """The mean displacement of the lesion and of its background over time, by method."""
    figure = Figure((9, 1.8), layout="constrained")
    row = figure.subplots(1, len(result.methods), sharey=True, squeeze=False)[0]
    regions = [
        ("Lesion", finding.lesion.points_ras, "#b8860b"),
        ("Background", finding.background.points_ras, "#00838f"),
    ]
    for axes, method in zip(row, result.methods, strict=True):
        for label, points_ras, colour in regions:
            axes.plot(
                result.times_ms, result.curve(method, points_ras), ".-", c=colour, label=label
            )
        axes.axvline(result.time_ms, color="0.5", linestyle=":", label="Time shown")
        axes.set(title=method_title(method), xlabel="Time after the push, ms")
    row[0].set_ylabel("Mean, µm")
    row[-1].legend(frameon=False)
    return figure


def plane_quality(result: Result) -> Figure:
    """Each quality measure against the plane's angle."""
    quality, order = result.quality, np.argsort(result.fan.angle_deg, kind="stable")
    measures = {
        "Median correlation": quality.correlation,
        "Samples with an estimate, %": 100 * quality.measured_share,
        "Background motion, µm/ms": quality.background_um_per_ms,
        "Unflagged frames dropped": quality.dropped_frames,
    }
    figure = Figure((9, 1.9), layout="constrained")
    row = figure.subplots(1, len(measures), sharex=True)
    for axes, (title, values) in zip(row, measures.items(), strict=True):
        axes.plot(result.fan.angle_deg[order], values[order], ".-", color="#1f4e79")
        axes.set(title=title, xlabel="Plane angle, degrees")
        if not np.isfinite(values).any():
            axes.text(0.5, 0.5, "Not measured", ha="center", color="0.4", transform=axes.transAxes)
            axes.set_yticks([])
    row[0].xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    row[0].set_ylim(min(row[0].get_ylim()[0], 0.9), 1.002)
    row[1].set_ylim(0, 103)
    row[2].set_ylim(0, 1.1 * max(row[2].get_ylim()[1], 1))
    row[3].set_ylim(-0.1, quality.dropped_frames.max() + 1)
    row[3].yaxis.set_major_locator(MaxNLocator(integer=True))
    return figure
