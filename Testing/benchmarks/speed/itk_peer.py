"""Runs in ITKUltrasound's environment. Prints each grid's time, and the share that was filled."""

import json
import sys
import time

import itk
import numpy as np


def resample(sweep, origin_ras, spacing_mm, shape):
    """ITK's x, y and z are our A, S and -R."""
    (right, anterior, superior), (slices, rows, columns) = origin_ras, shape
    resampler = itk.ResampleImageFilter[type(sweep), itk.Image[itk.F, 3]].New()
    resampler.SetInput(sweep)
    resampler.SetSize([rows, slices, columns])
    resampler.SetOutputSpacing([spacing_mm] * 3)
    resampler.SetOutputOrigin([anterior, superior, -right - spacing_mm * (columns - 1)])
    resampler.SetDefaultPixelValue(np.nan)
    start = time.perf_counter()
    resampler.Update()
    seconds = time.perf_counter() - start
    return seconds, float(np.isfinite(itk.array_from_image(resampler.GetOutput())).mean())


def main(path, grids):
    slice_type, transform_type = itk.Image[itk.F, 2], itk.Euler3DTransform[itk.D]
    sweep_type = itk.SliceSeriesSpecialCoordinatesImage[slice_type, transform_type]
    reader = itk.UltrasoundImageFileReader[sweep_type].New()
    reader.SetImageIO(itk.HDF5UltrasoundImageIO.New())
    reader.SetFileName(path)
    reader.Update()
    sweep = reader.GetOutput()
    best = [min(resample(sweep, **grid) for _ in range(2)) for grid in json.loads(grids)]
    print(json.dumps(best))


if __name__ == "__main__":
    main(*sys.argv[1:])
