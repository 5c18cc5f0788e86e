"""HDF5 files, opened so that they stay self-contained and are quick to read in pieces."""

import math
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ...core.errors import ArfiError
from ..paths import folded
from .stored import Stored

# A chunk often spans several planes. While it stays cached it is decompressed only once.
CHUNK_CACHE_BYTES = 384 * 2**20
CHUNK_CACHE_SLOTS = 50_021
MAX_SMALL_FIELD_VALUES = 2**22
_REPACK = "Only self-contained files are read: copy the data itself into this one."


def open_file(path: Path) -> h5py.File:
    """Open for reading. Links to other files could lead onto a network, and are refused."""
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
    member = next((group.get(key) for key in group if folded(key) == folded(first)), None)
    if not rest:
        return member
    return find(member, rest) if isinstance(member, h5py.Group) else None


def stored(dataset: h5py.Dataset) -> Stored:
    """The only way to a dataset's values, as they too can lie in other files."""
    if dataset.is_virtual or dataset.external:
        raise ArfiError(f"{dataset.name} keeps its values in other files. {_REPACK}")
    return dataset


def small(name: str, array: Stored) -> NDArray[Any]:
    """All of a small field, such as an axis."""
    if math.prod(array.shape) > MAX_SMALL_FIELD_VALUES:
        raise ArfiError(f"{name} is past the limit of {MAX_SMALL_FIELD_VALUES:,} values.")
    return np.asarray(array[(slice(None),) * len(array.shape)])


def attribute(owner: h5py.HLObject | None, name: str) -> Any:
    """The attribute's value, with its name in any letter case, or None."""
    attributes = {} if owner is None else owner.attrs
    return next((attributes[key] for key in attributes if folded(key) == folded(name)), None)


def text_attribute(owner: h5py.HLObject | None, name: str) -> str | None:
    value = attribute(owner, name)
    if value is None:
        return None
    text = np.ravel(value)[0]
    return (text.decode(errors="replace") if isinstance(text, bytes) else str(text)).strip()
