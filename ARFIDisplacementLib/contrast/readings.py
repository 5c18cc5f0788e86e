"""One reader's outlines of a case."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from ..core.errors import ArfiError
from ..core.region import Segment
from ..formats.segmentation import Segmentation, read_segmentation
from .pairing import pair_segments

_HOW_TO_CHOOSE = "To choose segments, use --lesion and --background, or the cohort table's columns."


@dataclass(frozen=True)
class Reading:
    """One reader's segmentation of a case.

    Parameters
    ----------
    segmentation : path or Segmentation
    reader : str, optional
        Who drew it.
    lesion, background : str, optional
        A segment's name or label value. Without them, segments are told by their names.
    """

    segmentation: str | PathLike[str] | Segmentation
    reader: str = ""
    lesion: str | None = None
    background: str | None = None

    @property
    def path(self) -> Path:
        source = self.segmentation
        return source.path if isinstance(source, Segmentation) else Path(source)

    def read(self) -> Segmentation:
        source = self.segmentation
        return source if isinstance(source, Segmentation) else read_segmentation(source)

    def pairs(self, found: Segmentation) -> dict[Segment, Segment | ArfiError]:
        """Each lesion of the segmentation with its background, or the reason why it has none."""
        pairs = pair_segments(
            {segment: segment.name for segment in found.segments},
            [found.find(self.lesion)] if self.lesion else None,
            found.find(self.background) if self.background else None,
        )
        advice = f"It has {found.listing}. {_HOW_TO_CHOOSE}"
        if not pairs:
            raise ArfiError(f"{found.path}: no segment is named like a lesion. {advice}")
        return {
            lesion: each if isinstance(each, Segment) else ArfiError(f"{each} {advice}")
            for lesion, each in pairs.items()
        }
