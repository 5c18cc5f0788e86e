"""HDF5 files, opened so that they stay self-contained and are quick to read in pieces."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ..errors import ArfiError

# A chunk often spans several planes. While it stays cached it is decompressed only once.
CHUNK_CACHE_BYTES = 384 * 2**20
CHUNK_CACHE_SLOTS = 200_003
MAX_SMALL_FIELD_VALUES = 2**22
_REPACK = "Only self-contained files are read: copy the data in, for example with h5repack."


def open_file(path: Path) -> h5py.File:
    """Open for reading. Links to other files could lead onto a network, and are refused."""
    file = h5py.File(
        path, "r", rdcc_nbytes=CHUNK_CACHE_BYTES, rdcc_nslots=CHUNK_CACHE_SLOTS, rdcc_w0=1
    )
    external = file.id.links.visit(
        lambda name, link: name if link.type == h5py.h5l.TYPE_EXTERNAL else None, info=True
    )
    if external:
        raise ArfiError(f"{external.decode()} is a link to another file. {_REPACK}")
    return file


def find(group: h5py.Group, name: str) -> Any:
    """The member at `name`, in any letter case, or None."""
    if name in group:
        return group.get(name)
    first, _, rest = name.strip("/").partition("/")
    member = next((group.get(key) for key in group if key.casefold() == first.casefold()), None)
    if not rest:
        return member
    return find(member, rest) if isinstance(member, h5py.Group) else None


def dataset(group: h5py.Group, name: str) -> h5py.Dataset:
    member = find(group, name)
    if not isinstance(member, h5py.Dataset) or member.shape is None:
        raise ArfiError(f"the field {group.name.rstrip('/')}/{name} is missing.")
    if member.is_virtual or member.external:
        raise ArfiError(f"{member.name} keeps its values in other files. {_REPACK}")
    return member


def values(group: h5py.Group, name: str) -> NDArray[Any]:
    """All of a small field, such as an axis."""
    member = dataset(group, name)
    if member.size > MAX_SMALL_FIELD_VALUES:
        raise ArfiError(f"{member.name} has {member.size} values, far too many for an axis.")
    return np.asarray(member[()])


def attribute(owner: h5py.HLObject, name: str) -> Any:
    """The attribute's value, with its name in any letter case, or None."""
    key = next((key for key in owner.attrs if key.casefold() == name.casefold()), None)
    return None if key is None else owner.attrs[key]


def text_attribute(owner: h5py.HLObject, name: str) -> str | None:
    value = attribute(owner, name)
    if value is None:
        return None
    text = np.ravel(value)[0]
    return text.decode(errors="replace") if isinstance(text, bytes) else str(text)
