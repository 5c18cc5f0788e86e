"""HDF5 files, opened so that they stay self-contained and are quick to read in pieces.

h5py is imported on use, since Slicer asks which files we open before it is installed.
"""

from __future__ import annotations

import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...core.errors import ArfiError
from ...core.text import caseless
from .stored import Stored

if TYPE_CHECKING:
    import h5py

# A chunk often spans several planes. While it stays cached it is decompressed only once.
CHUNK_CACHE_BYTES = 384 * 2**20
CHUNK_CACHE_SLOTS = 50_021
MAX_SMALL_FIELD_VALUES = 2**22
_REPACK = "Only self-contained files are read: copy the data itself into this one."


def is_hdf5(path: Path) -> bool:
    """The signature may follow a user's block, such as MATLAB's header, of 512 times 2**n bytes."""
    with path.open("rb") as file:
        for offset in (0, *(512 << n for n in range(12))):
            file.seek(offset)
            if file.read(8) == b"\x89HDF\r\n\x1a\n":
                return True
    return False


def words_at_start(path: Path) -> frozenset[str]:
    """The text in a file's first bytes, in lower case. That includes its top-level names."""
    with path.open("rb") as file:
        return frozenset(word.decode().lower() for word in re.findall(rb"[ -~]+", file.read(2**16)))


def is_group(node: Any) -> bool:
    import h5py

    return isinstance(node, h5py.Group)


def is_dataset(node: Any) -> bool:
    import h5py

    return isinstance(node, h5py.Dataset)


def open_file(path: Path) -> h5py.File:
    """Open for reading. Links to other files could lead onto a network, and are refused."""
    import h5py

    file = h5py.File(path, "r", rdcc_nbytes=CHUNK_CACHE_BYTES, rdcc_nslots=CHUNK_CACHE_SLOTS)
    external = file.id.links.visit(
        lambda name, link: name if link.type == h5py.h5l.TYPE_EXTERNAL else None, info=True
    )
    if external:
        file.close()
        raise ArfiError(f"{external.decode()} is a link to another file. {_REPACK}")
    return file


def find(group: h5py.Group, name: str) -> Any:
    """The member at `name`, in any letter case, or None."""
    if name in group:
        return group.get(name)
    first, _, rest = name.strip("/").partition("/")
    member = next((group.get(key) for key in group if caseless(key) == caseless(first)), None)
    if not rest:
        return member
    return find(member, rest) if is_group(member) else None


def stored(dataset: h5py.Dataset) -> Stored:
    """The only way to a dataset's values, as they too can lie in other files."""
    if dataset.is_virtual or dataset.external:
        raise ArfiError(f"{dataset.name} keeps its values in other files. {_REPACK}")
    from ...core.files.chunks import known_filters
    from .chunked import Chunked

    filters = known_filters(dataset) if dataset.ndim >= 3 else None
    return dataset if filters is None else Chunked(dataset, filters, CHUNK_CACHE_BYTES)


def small(name: str, array: Stored) -> NDArray[Any]:
    """All of a small field, such as an axis."""
    if math.prod(array.shape) > MAX_SMALL_FIELD_VALUES:
        raise ArfiError(f"{name} is past the limit of {MAX_SMALL_FIELD_VALUES:,} values.")
    return np.asarray(array[(slice(None),) * len(array.shape)])


def attribute(owner: h5py.HLObject | None, name: str) -> Any:
    """The attribute's value, with its name in any letter case, or None."""
    attributes = {} if owner is None else owner.attrs
    return next((attributes[key] for key in attributes if caseless(key) == caseless(name)), None)


def text_attribute(owner: h5py.HLObject | None, name: str) -> str | None:
    value = attribute(owner, name)
    if value is None:
        return None
    text = np.ravel(value)[0]
    return (text.decode(errors="replace") if isinstance(text, bytes) else str(text)).strip()
