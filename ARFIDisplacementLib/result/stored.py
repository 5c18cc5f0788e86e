"""The file `result.h5`. It holds the fields of a `Result`, by their names."""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import h5py

from ..core.errors import ArfiError, file_error
from ..core.fan import Fan
from ..core.files.atomic import atomic_file
from ..core.files.shared_hdf5 import SharedHdf5
from ..core.progress import Progress, part_of
from ..core.quantities import QUANTITIES, MapKey
from ..core.settings import Settings
from .records import PlaneQuality, Provenance
from .stored_maps import StoredMap, damaged, write_map
from .waves import ShearWaves

FORMAT = "arfi-result"
VERSION = 2
RESULT_FILE = "result.h5"


def save(result: Mapping[str, Any], path: Path, progress: Progress, threads: int | None) -> None:
    # Through a Python file a full disk is an ordinary OSError; HDF5's own driver can crash on it.
    with atomic_file(path) as draft, draft.open("w+b") as stream, h5py.File(stream, "w") as file:
        file.attrs.update(
            format=FORMAT,
            version=VERSION,
            rounded=True,
            time_ms=result["time_ms"],
            settings=json.dumps(result["settings"].to_dict()),
            provenance=json.dumps(asdict(result["provenance"])),
        )
        file["times_ms"] = result["times_ms"]
        for name in ("fan", "bmode_fan", "quality", "waves"):
            if record := result[name]:
                file.create_group(name).update(asdict(record))
        maps = file.create_group("maps")
        count = len(result["maps"])
        for done, (key, values) in enumerate(result["maps"].items()):
            share = part_of(progress, done / count, (done + 1) / count)
            write_map(maps, key, values, share, threads)


def load(path: Path) -> dict[str, Any]:
    """Maps are unpacked on use. With several times they can be gigabytes, and stay on disk."""
    path = path / RESULT_FILE if path.is_dir() else path
    if not path.exists():
        raise ArfiError(f"{path}: no such result. Make one with 'arfi process'.")
    if path.suffix.lower() == ".nrrd":
        raise ArfiError(f"{path}: this is one volume. Give the folder that 'arfi process' wrote.")
    shared = SharedHdf5(path)
    try:
        with shared.open() as file:
            _check_format(file, path)
            maps = {
                _key(name, each): StoredMap(shared, each.name, each.shape, each.dtype)
                for name, each in file["maps"].items()
            }
            result = _read(file, maps)
        if len(result["times_ms"]) == 1:
            shared.keep_in_memory()
        return result
    except (OSError, KeyError, json.JSONDecodeError) as error:
        if isinstance(error, PermissionError):  # Windows locks a file against reading too.
            raise file_error(path, error) from error
        raise damaged(path, error) from error


def _check_format(file: h5py.File, path: Path) -> None:
    if file.attrs.get("format") != FORMAT:
        raise ArfiError(f"{path}: not a result. Give the folder that 'arfi process' wrote.")
    if (version := file.attrs["version"]) > VERSION:
        raise ArfiError(
            f"{path}: a newer release wrote this result (format version {version}; this one "
            f"reads up to {VERSION}). Update ARFIDisplacement."
        )


def _key(name: str, dataset: h5py.Dataset) -> MapKey:
    """Version 1 has only the map's name."""
    if "quantity" in dataset.attrs:
        key = MapKey(dataset.attrs["quantity"], dataset.attrs["method"])
    else:
        quantity = max((each for each in QUANTITIES if name.startswith(each)), key=len, default="")
        key = MapKey(quantity, name[len(quantity) + 1 :])
    if key.quantity not in QUANTITIES:
        raise ArfiError(
            f"{dataset.file.filename}: this release does not know its map {name}. "
            "Update ARFIDisplacement."
        )
    return key


def _read(file: h5py.File, maps: dict[MapKey, Any]) -> dict[str, Any]:
    provenance = json.loads(file.attrs["provenance"])
    provenance["matched_kernel"] = tuple(provenance["matched_kernel"] or ()) or None
    if "reading" in provenance:  # Its name in version 1.
        provenance["read_notes"] = provenance.pop("reading")
    return dict(  # noqa: C408
        fan=_record(Fan, file["fan"]),
        bmode_fan=_record(Fan, file["bmode_fan"]) if "bmode_fan" in file else None,
        times_ms=file["times_ms"][()],
        time_ms=float(file.attrs["time_ms"]),
        maps=maps,
        quality=_record(PlaneQuality, file["quality"]),
        settings=Settings().changed(**json.loads(file.attrs["settings"])),
        provenance=Provenance(**provenance),
        waves=_record(ShearWaves, file["waves"]) if "waves" in file else None,
        is_rounded=bool(file.attrs.get("rounded", False)),
    )


def _record(kind: type, group: h5py.Group) -> Any:
    values = {field.name: group[field.name][()] for field in fields(kind)}
    return kind(**{name: value if value.ndim else value.item() for name, value in values.items()})
