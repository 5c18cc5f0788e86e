"""Which segment is measured against which."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from ..core.errors import ArfiError
from ..core.segment_names import is_background_name, is_lesion_name, qualifier
from ..formats.segmentation import Segment, Segmentation, read_segmentation


@dataclass(frozen=True)
class Reading:
    """One reader's segmentation of a case.

    Without `lesion`, every segment named like one is measured. Without `background`, each takes
    the one segment named like one or, of several, its namesake: "Healthy 2" for "Lesion 2".
    """

    segmentation: str | PathLike[str] | Segmentation
    reader: str = ""
    lesion: str | None = None
    background: str | None = None

    @property
    def path(self) -> Path:
        source = self.segmentation
        return source.path if isinstance(source, Segmentation) else Path(source)

    def pairs(self) -> list[tuple[Segment, Segment]]:
        """Each lesion with its background."""
        source = self.segmentation
        found = source if isinstance(source, Segmentation) else read_segmentation(source)
        given = found.find(self.background) if self.background else None
        lesions = [found.find(self.lesion)] if self.lesion else _lesions(found, given)
        return [(lesion, given or _background(found, lesion)) for lesion in lesions]


def _lesions(found: Segmentation, background: Segment | None) -> list[Segment]:
    lesions = [
        each for each in found.segments if is_lesion_name(each.name) and each is not background
    ]
    if not lesions:
        raise ArfiError(
            f"{found.path}: no segment is named like a lesion. It has {found.listing}. "
            "Name one with --lesion, or in the cohort table's lesion column."
        )
    return [found.find(each.name) for each in lesions]  # Refuses two of one name.


def _background(found: Segmentation, lesion: Segment) -> Segment:
    candidates = [each for each in found.segments if is_background_name(each.name)]
    if len(candidates) > 1:
        candidates = [each for each in candidates if qualifier(each.name) == qualifier(lesion.name)]
    if len(candidates) != 1:
        raise ArfiError(
            f"{found.path}: cannot tell which segment is the background of {lesion.name!r}. "
            f"It has {found.listing}. Name one with --background, or in the cohort table's "
            "background column."
        )
    return candidates[0]
