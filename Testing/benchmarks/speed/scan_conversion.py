"""One full volume onto grids of 0.15 to 0.3 mm, beside ITKUltrasound and `map_coordinates`."""

import json
import subprocess
from dataclasses import asdict
from functools import partial
from pathlib import Path

import h5py
import numpy as np

from ARFIDisplacementLib.scan_conversion import Grid, ScanConverter, scan_convert

from . import plain_scipy
from .timing import NOT_INSTALLED, duration, once, ratio, repeated, table

SPACINGS_MM = (0.15, 0.2, 0.3)


def run(bench):
    fan = bench.acquisition(bench.full).fan
    values = np.random.default_rng(0).random(fan.shape, np.float32)
    grids = [Grid.around([fan], spacing_mm) for spacing_mm in SPACINGS_MM]
    itk_s = _itk(bench, values, fan, grids) if bench.itk_python else [None] * len(grids)
    rows = []
    for grid, by_itk_s in zip(grids, itk_s, strict=True):
        ours = repeated(partial(scan_convert, values, fan, grid.spacing_mm), budget_s=0.5)
        again = repeated(partial(ScanConverter(fan, grid), values), budget_s=0.5)
        by_scipy = partial(plain_scipy.scan_convert, values, fan, grid)
        by_scipy_s = min(once(by_scipy), once(by_scipy))
        rows.append(
            [
                f"{grid.spacing_mm} mm, {np.prod(grid.shape) / 1e6:.1f} million",
                *map(duration, (ours.first_s, ours.median_s, again.median_s, by_scipy_s)),
                duration(by_itk_s) if by_itk_s else NOT_INSTALLED,
                ratio(min(by_scipy_s, by_itk_s or np.inf) / ours.median_s),
            ]
        )
    header = ["Voxels", "Ours, first call", "Ours", "Ours, same fan again", "`map_coordinates`"]
    return table([*header, "ITKUltrasound", "Faster peer ÷ ours"], rows)


def _itk(bench, values, fan, grids):
    """ITK knows no probe radius, so that goes into the depths."""
    path = bench.scratch / "itk.h5"
    with h5py.File(path, "w") as file:
        file.update(bimg=values, eleAngle=fan.angle_deg, lat=fan.lateral_mm)
        file["axial"] = fan.probe_radius_mm + fan.depth_mm
    script = Path(__file__).with_name("itk_peer.py")
    command = [bench.itk_python, "-I", script, path, json.dumps([asdict(grid) for grid in grids])]
    seconds, covered = zip(*json.loads(subprocess.check_output(command)), strict=True)
    ours = np.isfinite(scan_convert(values, fan, grids[-1].spacing_mm).array).mean()
    if abs(covered[-1] - ours) > 0.1 * ours:
        raise RuntimeError(f"ITK filled {covered[-1]:.0%} of the grid, and we fill {ours:.0%}.")
    return seconds
