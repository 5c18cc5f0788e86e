"""A reader's suspicion score. It is a tag of the segment, which Slicer saves with it."""

from math import isfinite

import slicer
from vtkmodules.vtkCommonCore import reference

from ...core.errors import ArfiError
from ...formats.segmentation import SCORE_TAG


def score_of(node: slicer.vtkMRMLSegmentationNode, segment_id: str) -> float | None:
    has_tag = node.GetSegmentation().GetSegment(segment_id).GetTag(SCORE_TAG, text := reference(""))
    return float(str(text)) if has_tag else None


def set_score(node: slicer.vtkMRMLSegmentationNode, segment_id: str, score: float | None) -> None:
    segment = node.GetSegmentation().GetSegment(segment_id)
    if score is None:
        segment.RemoveTag(SCORE_TAG)
    elif isfinite(score):
        segment.SetTag(SCORE_TAG, str(float(score)))
    else:
        raise ArfiError(f"A score is a number, such as 1 to 5, not {score}.")
