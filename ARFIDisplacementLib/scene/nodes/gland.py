"""The gland, as the case's segments outline it."""

from functools import lru_cache
from typing import Any

from ...contrast.gland import Gland
from ...contrast.gland_outline import gland_among
from ...contrast.names import Role, is_gland, meaning_of, zone_of
from . import lesions
from .layers import Layers
from .segments import fingerprint


class _Outlines:
    """Segments that are equal when their voxels are."""

    def __init__(self, layers: Layers, ids: list[str]) -> None:
        self.segments = [lesions.in_result_frame(layers, id_) for id_ in ids]
        self._key = [each.name for each in self.segments], fingerprint(self.segments)

    def __hash__(self) -> int:
        return hash(self._key[1])

    def __eq__(self, other: Any) -> bool:
        return bool(self._key == other._key)


def gland_of(layers: Layers) -> Gland | None:
    """In the result's frame. None unless a segment is named "Prostate", or both zones are."""
    names = lesions.drawn_segments(layers)
    ids = [id_ for id_, name in names.items() if is_gland(name) or zone_of(name)]
    if not ids or layers.is_edited:
        return None
    ids += [id_ for id_, name in names.items() if meaning_of(name).role is Role.LESION]
    return _gland(_Outlines(layers, ids), layers.result.fan.orientation_known)


@lru_cache(maxsize=1)  # The midline, the table and the 3-D view all ask after each stroke.
def _gland(outlines: _Outlines, orientation_known: bool) -> Gland | None:
    return gland_among(outlines.segments, orientation_known)
