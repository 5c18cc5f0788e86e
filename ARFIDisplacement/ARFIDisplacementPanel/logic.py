"""The module for Slicer's Python console."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import slicer

import ARFIDisplacementLib as arfi

from . import session
from .navigation import showModule

if TYPE_CHECKING:
    from ARFIDisplacementLib.scene.presenter.case import Case
    from ARFIDisplacementLib.scene.presenter.presenter import Presenter


class ConsoleLogic:
    """Opens and processes cases. Viewing and measuring are methods of the case.

    Long work runs in a child process. With `wait=False` a call returns at once, with no case.
    """

    @property
    def presenter(self) -> Presenter:
        return session.current().presenter

    @property
    def cases(self) -> list[Case]:
        return self.presenter.cases

    @property
    def case(self) -> Case | None:
        """The case that the panel shows, and that `apply` processes."""
        return self.presenter.case

    @case.setter
    def case(self, case: Case) -> None:
        self.presenter.select(case)

    def load(self, path: str | PathLike[str], *, wait: bool = True, **options: Any) -> Any:
        """Open an acquisition or a result folder. `options` are those of `arfi.read`."""
        self.presenter.open(path, options)
        return self.wait() if wait else None

    def loadSample(self, phantom: str = "prostate", *, wait: bool = True, **sizes: Any) -> Any:
        """Simulate and open "prostate", "sphere" or "waves". `sizes` as for `prostate_case`."""
        self.presenter.open_sample(phantom, Path(slicer.app.cachePath), sizes)
        return self.wait() if wait else None

    def apply(self, *, wait: bool = True, **settings: Any) -> Any:
        """Process the current case. Fields of `Settings` that are not given stay as they are."""
        self.presenter.apply(**settings)
        return self.wait() if wait else None

    def verify(self, *, wait: bool = True, **settings: Any) -> Any:
        """Check the current case on its own echoes, and give what `arfi.verify` gives."""
        from ARFIDisplacementLib.scene.nodes import verification

        record = self.presenter.require_case().record
        self.presenter.verify(**settings)
        if not wait:
            return None
        self.wait()
        return verification.latest(record)

    def loadSegments(self, path: str | PathLike[str]) -> None:
        """Add the segments of a `.seg.nrrd` or a label map to the current case."""
        self.presenter.require_case().add_segments(arfi.read_segmentation(path).segments)

    def findStiffRegions(self, point: Sequence[float] | None = None, *, wait: bool = True) -> None:
        """Add the current case's stiff regions as segments, or only the one at a RAS point."""
        self.presenter.find(point)
        if wait:
            self.wait()

    def editSegment(self, segment: str | None = None) -> None:
        """Open the Segment Editor on a segment, or else the first lesion, ready to paint."""
        case = self.presenter.require_case()
        segmentId = case.segment_to_edit(segment)
        showModule("SegmentEditor")
        editor = slicer.util.getModuleWidget("SegmentEditor").editor
        editor.setSegmentationNode(case.get("segmentation"))
        editor.setSourceVolumeNode(case.layers.anchor)
        editor.setCurrentSegmentID(segmentId)
        editor.setActiveEffectByName("Paint")
        case.restore_views()  # The editor has cleared the label layer.

    def play(self, playing: bool = True) -> None:
        self.presenter.play(playing)

    def writeReport(self, path: str | PathLike[str], *, wait: bool = True) -> None:
        """The current case as one HTML page, or its first page as `.pdf` or `.png`."""
        self.presenter.write_report(path)
        if wait:
            self.wait()

    def export(self, folder: str | PathLike[str], *, wait: bool = True) -> None:
        """The volumes and outlines as NIfTI, and the lesion centres as markups."""
        self.presenter.export(folder)
        if wait:
            self.wait()

    def remove(self, case: Case) -> None:
        self.presenter.remove(case)

    def cancel(self) -> None:
        self.presenter.cancel()

    def wait(self) -> Case | None:
        """Finish all work, and give the current case. A failure or a cancel raises `ArfiError`."""
        session.current().wait()
        return self.case
