"""`arfi find` as one more reader."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..contrast.gland import Gland
from ..contrast.mirror import MIRROR
from ..contrast.readings import Reading, read_gland
from ..contrast.stiff_regions import find_stiff_regions, write_stiff_regions
from ..core.errors import ArfiError
from ..core.region import Segment
from ..formats.segmentation import Segmentation
from ..result import Result
from .cases import FOUND_FILE, CohortCase
from .outlines import Outlines, open_outlines
from .rows import FINDER


def gland_of(case: CohortCase, reads: Sequence[Outlines], result: Result) -> Gland | None:
    """That of the case's own file, or else of the first reader who outlined one."""
    known = result.fan.orientation_known
    if case.companions.gland_file:
        return read_gland(case.companions.gland_file, known)
    for read in filter(lambda read: read.drawn, reads):
        with suppress(ArfiError):  # This reader lacks the segment that was named as the gland.
            if gland := read.reading.gland_in(read.reading.read(), known):
                return gland
    return None


def found_outlines(result: Result, gland: Gland | None, folder: Path) -> Outlines:
    """Search the result, and write the stiff regions into `folder`."""
    regions = find_stiff_regions(result, gland)
    write_stiff_regions(regions, result, folder / FOUND_FILE)
    segments = [each.segment for each in regions]
    if gland:  # For their places and mirror images.
        masks = {"Prostate": gland.mask} | {f"{z} zone": mask for z, mask in gland.zones.items()}
        segments += [Segment(name, mask, gland.ijk_to_ras) for name, mask in masks.items()]
    found = Segmentation(Path(FOUND_FILE), tuple(segments))
    (outlines,) = open_outlines([Reading(found, FINDER, background=MIRROR)])
    return replace(outlines, drawn=outlines.lesions)
