"""Named masks, from and to Slicer's `.seg.nrrd` and plain label maps, without VTK."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, takewhile
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats
from ..core.errors import ArfiError
from ..core.files import image_suffix
from ..core.files.image import read_image, write_image
from ..core.region import Segment, bounding_box
from ..core.text import name_key

MAX_LABELS = 1000
SCORE_TAG = "ARFI.Score"
"""The tag that holds a segment's score, in Slicer and in its files."""


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The segments of one file."""

    path: Path
    segments: tuple[Segment, ...]

    def find(self, name: str | int) -> Segment:
        """The one segment with this name, or else this name in another case, or label value."""
        wanted = str(name)
        for matches in (
            [each for each in self.segments if each.name == wanted],
            [each for each in self.segments if name_key(each.name) == name_key(wanted)],
            [
                each
                for each in self.segments
                if str(each.label) == wanted.strip().removesuffix(".0")
            ],
        ):
            if len(matches) == 1:
                return matches[0]
            if matches:
                raise ArfiError(
                    f"{self.path}: {len(matches)} segments match {wanted!r}. "
                    f"Give each its own name, and use that. It has {self.listing}."
                )
        raise ArfiError(f"{self.path}: no segment {wanted!r}. It has {self.listing}.")

    @property
    def listing(self) -> str:
        return ", ".join(repr(each.name) for each in self.segments) or "no segments"


def read_segmentation(path: str | PathLike[str]) -> Segmentation:
    """Read a `.seg.nrrd`, or a label map as NRRD, NIfTI or MetaImage.

    The segments of a label map from another program are named for their values.
    """
    path = Path(path)
    array, ijk_to_ras, header = read_image(path)
    layers = np.moveaxis(array, 3, 0) if array.ndim == 4 else array[None]
    is_label_map = not any(key.startswith("Segment0_") for key in header)
    try:
        segments = tuple(
            _labelled(layers, ijk_to_ras) if is_label_map else _named(layers, ijk_to_ras, header)
        )
    except ArfiError as error:
        raise ArfiError(f"{path}: {error}") from error
    except (ValueError, IndexError) as error:
        raise ArfiError(
            f"{path}: its segment table does not fit its voxels ({error}). Save it again in Slicer."
        ) from error
    return Segmentation(path, segments)


def write_segmentation(segments: Sequence[Segment], path: str | PathLike[str]) -> None:
    """Write segments that share a grid as a `.seg.nrrd`, or as a label map, by the suffix.

    Their label values are 1, 2, 3 and so on. Only NRRD can hold segments that overlap.
    """
    first = segments[0]
    layers: list[NDArray[Any]] = []
    fields = {
        "Segmentation_ContainedRepresentationNames": "Binary labelmap|",
        "Segmentation_MasterRepresentation": "Binary labelmap",
        "Segmentation_ReferenceImageExtentOffset": "0 0 0",
    }
    for index, segment in enumerate(segments):
        mask = segment.mask
        if mask.shape != first.voxels.shape or not np.allclose(
            segment.ijk_to_ras, first.ijk_to_ras
        ):
            raise ArfiError(f"{path}: {segment.name!r} is on another grid than {first.name!r}.")
        free = (number for number, labels in enumerate(layers) if not labels[mask].any())
        layer = next(free, len(layers))
        if layer == len(layers):
            layers.append(np.zeros(mask.shape, np.min_scalar_type(len(segments))))
        layers[layer][mask] = index + 1
        properties = {
            "ID": f"Segment_{index + 1}",
            "Name": segment.name,
            "Color": " ".join(f"{channel:g}" for channel in segment.colour),
            "Layer": str(layer),
            "LabelValue": str(index + 1),
            "Extent": " ".join(
                f"{axis.start} {axis.stop - 1}" for axis in bounding_box(mask)[::-1]
            ),
        }
        if segment.score is not None:
            properties["Tags"] = f"{SCORE_TAG}:{float(segment.score)}|"
        fields |= {f"Segment{index}_{key}": text for key, text in properties.items()}
    if len(layers) > 1 and not image_suffix(Path(path)).endswith(".nrrd"):
        raise ArfiError(f"{path}: a label map cannot hold segments that overlap. Use .seg.nrrd.")
    array = np.stack(layers, axis=3) if len(layers) > 1 else layers[0]
    write_image(Path(path), array, first.ijk_to_ras, fields, compressed=True)


def _named(
    layers: NDArray[Any], ijk_to_ras: Floats, header: Mapping[str, Any]
) -> Iterator[Segment]:
    for index in takewhile(lambda index: f"Segment{index}_ID" in header, count()):
        key = f"Segment{index}_"
        # Before segments shared layers, each had its own, and no label value.
        labels = layers[int(header.get(key + "Layer", index))]
        label = int(header[key + "LabelValue"]) if key + "LabelValue" in header else None
        colour = header.get(key + "Color") or header.get(key + "DefaultColor", "0.5 0.5 0.5")
        red, green, blue = map(float, colour.split())
        name = header.get(key + "Name", header[key + "ID"])
        tags = dict(tag.partition(":")[::2] for tag in header.get(key + "Tags", "").split("|"))
        score = float(tags[SCORE_TAG]) if SCORE_TAG in tags else None
        yield Segment(name, labels, ijk_to_ras, (red, green, blue), label, score)


def _labelled(layers: NDArray[Any], ijk_to_ras: Floats) -> Iterator[Segment]:
    values = np.union1d(layers[layers != 0], [0])
    if len(layers) > 1 or len(values) > MAX_LABELS or np.any(values != np.round(values)):
        raise ArfiError(
            f"not a label map, which holds up to {MAX_LABELS} whole numbers in one layer. "
            "Give a .seg.nrrd or a label map as the segmentation."
        )
    for value in values:
        yield Segment(str(int(value)), layers[0], ijk_to_ras, label=int(value))
