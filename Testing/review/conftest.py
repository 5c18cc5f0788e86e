"""A result painted by formula, so that every number and pixel on its page is known."""

from dataclasses import replace

import numpy as np
import pytest

from ARFIDisplacementLib import Result, Settings
from ARFIDisplacementLib.core.fan import Fan
from ARFIDisplacementLib.core.quantities import BMODE, MapKey
from ARFIDisplacementLib.core.region import Segment
from ARFIDisplacementLib.formats.segmentation import write_segmentation
from ARFIDisplacementLib.result import PlaneQuality, Provenance

LESION_RAS, HEALTHY_RAS = (8, 25, 4), (-8, 25, 4)


def ball(name, centre_ras, radius_mm=3.0):
    ijk_to_ras = np.diag([0.5, 0.5, 0.5, 1])
    ijk_to_ras[:3, 3] = -20, 10, -10
    points = np.moveaxis(np.indices((41, 61, 81))[::-1], 0, -1) * 0.5 + ijk_to_ras[:3, 3]
    return Segment(name, np.linalg.norm(points - centre_ras, axis=-1) <= radius_mm, ijk_to_ras)


@pytest.fixture(scope="session")
def painted():
    """At 0.5 ms the CNN reads 2 µm in the lesion and 8 around it, and Loupas 1 µm more.

    At 1 ms both have halved. Nothing has an estimate in the top 2 mm.
    """
    fan = Fan(np.linspace(-40, 40, 81), np.linspace(-10, 10, 41), np.linspace(0, 25, 51), 10.0)
    angle, superior, depth = np.meshgrid(
        np.radians(fan.angle_deg), fan.lateral_mm, fan.depth_mm, indexing="ij"
    )
    points = np.stack([(10 + depth) * np.sin(angle), (10 + depth) * np.cos(angle), superior], -1)
    cnn = np.where(np.linalg.norm(points - LESION_RAS, axis=-1) < 4.5, 2.0, 8.0)
    cnn = np.where(superior > 8, np.nan, cnn + np.random.default_rng(0).normal(0, 0.2, cnn.shape))
    maps = {MapKey("displacement", "cnn"): cnn, MapKey("displacement", "loupas"): cnn + 1}
    maps = {name: np.float32([values, values / 2]) for name, values in maps.items()}
    maps[BMODE] = np.full(fan.shape, 22, np.float32)
    quality = PlaneQuality(np.full(81, 0.99), np.ones(81), np.zeros(81), np.zeros(81, int))
    provenance = Provenance(
        source="/data/Doe_Jane/scan.h5",
        versions={"numpy": "2.0.1"},
        model_sha256={"cnn": "c0ffee" * 10},
        read_notes={"format": "native HDF5", "patient": "Jane Doe"},
    )
    settings = Settings(method="both", spacing_mm=0.5, model="/data/Doe_Jane/tuned.onnx")
    return Result(fan, fan, np.array([0.5, 1.0]), 0.5, maps, quality, settings, provenance)


@pytest.fixture(scope="session")
def unoriented(painted):
    fan = replace(painted.fan, orientation_known=False)
    return replace(painted, fan=fan, bmode_fan=fan)


@pytest.fixture(scope="session")
def segmentation(tmp_path_factory):
    path = tmp_path_factory.mktemp("Doe_Jane") / "Doe.seg.nrrd"
    write_segmentation([ball("Lesion", LESION_RAS), ball("Healthy", HEALTHY_RAS)], path)
    return path
