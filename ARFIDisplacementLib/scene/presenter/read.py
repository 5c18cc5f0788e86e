"""One reader's outlines of one case, kept in step with their file."""

from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from ...batch.outlines import NO_LESION_SEGMENT, Outlines, open_outlines
from ...contrast.readings import Reading
from ...core.errors import ArfiError
from ...core.region import Segment, region_on
from ...formats.segmentation import Segmentation, read_segmentation, write_segmentation
from ..nodes import bridge, lesions, scores
from ..nodes.record import nodes_of
from ..nodes.segments import segment_on
from .case import Case


class Read:
    """It is a read once it has a lesion, or once the reader says that there is none.

    Until then, what was drawn goes into a hidden draft, which `arfi batch` does not count.
    """

    def __init__(self, case: Case, path: Path, earlier: Segmentation | None) -> None:
        self.case, self.path = case, path
        for node in nodes_of(case.record.scene, "vtkMRMLSegmentationNode"):
            node.SetDisplayVisibility(False)  # They may be another reader's.
        case.use_segments(None)
        segments = [each for each in earlier.segments if each.mask.any()] if earlier else []
        case.add_segments(segments)
        for segment_id, segment in zip(lesions.drawn_segments(case.layers), segments, strict=True):
            scores.set_score(case.get("segmentation"), segment_id, segment.score)
        case.segment_to_edit()
        self.outlines = self._outlines(segments)
        self.has_no_lesion = path.exists() and self.outlines.has_no_lesion
        self._saved = self._version()

    @property
    def is_open(self) -> bool:
        return bool(self.case.node.GetScene()) and self.case.layers.has_result

    @property
    def is_done(self) -> bool:
        return self.has_no_lesion or not self.outlines.has_no_lesion

    @property
    def is_saved(self) -> bool:
        """A case or a segmentation that has left the scene leaves its file as it is."""
        return (
            not (self.is_open and self.case.get("segmentation")) or self._saved == self._version()
        )

    def set_no_lesion(self, has_no_lesion: bool) -> None:
        self.case.segment_to_edit()
        self.save()
        if has_no_lesion and not self.outlines.has_no_lesion:
            raise ArfiError("This case has an outline that may be a lesion. Erase it first.")
        self.has_no_lesion = has_no_lesion
        self.save()

    def save(self) -> None:
        if self.is_saved:
            return
        if not self.path.parent.is_dir():
            raise ArfiError(f"{self.path.parent}: the study's folder is gone. Connect its disk.")
        self.outlines = self._outlines(segments := self._drawn())
        self.has_no_lesion &= self.outlines.has_no_lesion
        path, other = (self.path, draft_of(self.path))[:: 1 if self.is_done else -1]
        if segments or self.is_done:
            nothing = Segment(NO_LESION_SEGMENT, np.zeros((1, 1, 1), bool), np.eye(4))
            write_segmentation(_on_one_grid(segments) if segments else [nothing], path)
        else:
            path.unlink(missing_ok=True)
        other.unlink(missing_ok=True)
        self._saved = self._version()

    def _outlines(self, segments: list[Segment]) -> Outlines:
        return open_outlines([Reading(Segmentation(self.path, tuple(segments)))])[0]

    def _drawn(self) -> list[Segment]:
        """As if the case had never been moved. An edited volume must not stop a save."""
        layers, node = self.case.layers, self.case.get("segmentation")
        segments = {
            id_: segment_on(layers.anchor, node, id_) for id_ in lesions.drawn_segments(layers)
        }
        return [
            replace(
                each,
                ijk_to_ras=np.linalg.solve(layers.hardened, each.ijk_to_ras),
                score=scores.score_of(node, id_),
            )
            for id_, each in segments.items()
            if each.mask.any()
        ]

    def _version(self) -> list[Any]:
        """Changes with all that the file would hold."""
        node = self.case.get("segmentation")
        segmentation, transform = node.GetSegmentation(), node.GetParentTransformNode()
        version = [self.has_no_lesion, transform and transform.GetTransformToWorldMTime()]
        for id_, name in lesions.drawn_segments(self.case.layers).items():
            source = segmentation.GetSourceRepresentationName()
            shape = segmentation.GetSegment(id_).GetRepresentation(source)
            version.append((id_, name, shape and shape.GetMTime(), scores.score_of(node, id_)))
        return version


def draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}")


def earlier_work(path: Path) -> Segmentation | None:
    return next((read_segmentation(f) for f in (path, draft_of(path)) if f.exists()), None)


def _on_one_grid(segments: list[Segment]) -> list[Segment]:
    """The first one's lattice, made to cover them all."""
    lattice = segments[0].ijk_to_ras
    corners = [
        each.ijk_to_ras @ [*corner, 1]
        for each in segments
        for corner in product(*((-1, size) for size in each.voxels.shape[::-1]))
    ]
    reach = np.linalg.solve(lattice, np.transpose(corners))[:3]
    first, last = np.floor(reach.min(axis=1)), np.ceil(reach.max(axis=1))
    shape, ijk_to_ras = tuple((last - first + 1).astype(int)[::-1]), bridge.shifted(lattice, first)
    placed = []
    for each in segments:
        region, mask = region_on(each, shape, ijk_to_ras), np.zeros(shape, bool)
        mask[region.box] = region.mask
        placed.append(replace(each, voxels=mask, ijk_to_ras=ijk_to_ras, label=None))
    return placed
