"""Results as MRML nodes, inside 3D Slicer or through slicer-core. Nothing here imports Qt.

Importing this package is free, and works where MRML is missing.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import ArfiError

if TYPE_CHECKING:
    from slicer import vtkMRMLScalarVolumeNode, vtkMRMLSegmentationNode

    from ..contrast.statistics import Contrast
    from ..core.region import Segment
    from ..result import Result

__all__ = ["cnr", "require_mrml", "save_mrb"]


def cnr(
    volume_node: vtkMRMLScalarVolumeNode,
    segmentation_node: vtkMRMLSegmentationNode,
    lesion: str = "Lesion",
    background: str = "Healthy",
) -> Contrast:
    """Measure two segments, by name or ID, on any grid and under any parent transforms."""
    from ..contrast.pairing import lesions_among
    from ..contrast.statistics import measure
    from .nodes.bridge import volume_of
    from .nodes.segments import find_segment, segment_names, segment_on

    ids = [find_segment(segmentation_node, name) for name in (lesion, background)]
    ids += lesions_among(segment_names(segmentation_node))
    inside, outside, *others = (segment_on(volume_node, segmentation_node, id_) for id_ in ids)
    return measure(volume_of(volume_node), inside, outside, others=others)


def save_mrb(
    result: Result,
    path: str | PathLike[str],
    segments: Sequence[Segment] = (),
    *,
    name: str | None = None,
    read_options: Mapping[str, Any] | None = None,
) -> None:
    """Write a scene that opens in Slicer with displacement over B-mode.

    With `read_options`, the options that the acquisition was read with, Apply can redo the run.
    """
    require_mrml()
    from .bundle import write_bundle

    write_bundle(result, Path(path), segments, name, read_options)


def require_mrml() -> None:
    """Say how to get MRML where it is missing."""
    try:
        from slicer import vtkMRMLScene  # noqa: F401
    except ImportError as error:
        raise ArfiError(
            "A Slicer scene needs the package slicer-core, which exists for Python 3.12 and 3.13 "
            "on Linux x86_64, macOS arm64 and Windows: pip install slicer-core==5.12.4.0. "
            f"The NRRD volumes open in Slicer without it. ({error})"
        ) from error
