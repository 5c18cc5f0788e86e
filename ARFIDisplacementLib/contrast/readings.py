"""One reader's outlines of a case."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from ..core.errors import ArfiError
from ..core.region import Region, Segment
from ..core.text import name_key
from ..core.volume import Volume
from ..formats.segmentation import Segmentation, read_segmentation
from .gland import Gland
from .gland_outline import gland_among
from .mirror import MIRROR, midline_reflection, mirror_image
from .names import STIFF_REGION, Role, meaning_of, zone_of
from .pairing import lesions_among, pair_segments
from .statistics import regions_of

_HOW_TO_CHOOSE = "To choose segments, use --lesion and --background, or the cohort table's columns."
_COVERED = "The mirror image of {!r} lies wholly in a lesion. Outline healthy tissue at its depth."
_MIRROR_IMAGE = Segment(MIRROR, np.zeros((1, 1, 1), bool), np.eye(4))  # Stands for each lesion's.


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
        The background "mirror" is each lesion's mirror image, unless a segment has that name.
    gland : str, Path or Gland, optional
        The segment that outlines the gland, if it is not named "Prostate" or "Gland". Or a `Path`
        to another file, which holds the gland under such a name, or as its only segment.
    """

    segmentation: str | PathLike[str] | Segmentation
    reader: str = ""
    lesion: str | None = None
    background: str | None = None
    gland: str | Path | Gland | None = None

    @property
    def path(self) -> Path:
        source = self.segmentation
        return source.path if isinstance(source, Segmentation) else Path(source)

    @property
    def files(self) -> list[Path]:
        return [self.path, *([self.gland] if isinstance(self.gland, Path) else [])]

    def read(self) -> Segmentation:
        source = self.segmentation
        return source if isinstance(source, Segmentation) else read_segmentation(source)

    def gland_in(self, found: Segmentation, orientation_known: bool = True) -> Gland | None:
        if isinstance(self.gland, Gland):
            return self.gland
        if isinstance(self.gland, Path):
            return read_gland(self.gland, orientation_known)
        chosen = found.find(self.gland) if self.gland else None
        return gland_among(found.segments, orientation_known, chosen)

    def pairs(
        self, found: Segmentation, gland: Gland | None = None, orientation_known: bool = True
    ) -> dict[Segment, Segment | ArfiError]:
        """Each lesion of the segmentation with its background, or the reason why it has none."""
        names = {segment: segment.name for segment in found.segments}
        is_mirrored = name_key(self.background or "") == MIRROR not in map(name_key, names.values())
        # What `arfi find` wrote holds no healthy tissue.
        if names and all(name.startswith(STIFF_REGION) for name in names.values()):
            is_mirrored |= not self.background
        chosen = [found.find(self.lesion)] if self.lesion else None
        background = found.find(self.background) if self.background and not is_mirrored else None
        pairs = pair_segments(names, chosen, _MIRROR_IMAGE if is_mirrored else background)
        advice = f"It has {found.listing}. {_HOW_TO_CHOOSE}"
        if not pairs:
            raise ArfiError(f"{found.path}: no segment is named like a lesion. {advice}")
        if is_mirrored:
            reflection = midline_reflection(gland, orientation_known)
            avoided = {*lesions_among(names), *(chosen or [])}
            for lesion in [key for key, each in pairs.items() if each is _MIRROR_IMAGE]:
                image = mirror_image(lesion, reflection, avoided)
                is_covered = lesion.mask.any() and not image.mask.any()
                pairs[lesion] = ArfiError(_COVERED.format(lesion.name)) if is_covered else image
        return {
            lesion: each if isinstance(each, Segment) else ArfiError(f"{each} {advice}")
            for lesion, each in pairs.items()
        }


def paired_regions(
    volume: Volume, found: Segmentation, lesion: Segment, background: Segment | ArfiError
) -> tuple[Region, Region]:
    """One of `Reading.pairs` on the volume's grid. Without a background, this raises the reason."""
    if isinstance(background, ArfiError):
        raise background
    return regions_of(volume, lesion, background, found.segments)


def read_gland(path: str | PathLike[str], orientation_known: bool = True) -> Gland:
    """The gland of a file: the segment named "Prostate" or "Gland", or else its only segment."""
    found = read_segmentation(path)
    # A label map's value 0 is listed as a segment too.
    unnamed = [each for each in found.segments if each.label != 0]
    is_alone = len(unnamed) == 1 and meaning_of(unnamed[0].name).role is Role.OTHER
    chosen = unnamed[0] if is_alone and not zone_of(unnamed[0].name) else None
    if gland := gland_among(found.segments, orientation_known, chosen):
        return gland
    raise ArfiError(
        f"{found.path}: no segment outlines the gland. It has {found.listing}. "
        'Name that segment "Prostate", or give a file that holds it alone.'
    )
