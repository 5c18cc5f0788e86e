"""A result as an `.mrb` file, made without the desktop application."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import slicer

from ..core.errors import ArfiError
from ..core.files.atomic import atomic_file
from ..core.files.windows import utf8_file_names
from ..core.region import Segment
from ..result import Result
from .headless import headless_application
from .nodes import lesions
from .nodes.archive import Archive
from .nodes.layers import main_names
from .nodes.record import new_case_node, storable
from .presenter.case import Case

_NAME_CHARACTERS = 32


def write_bundle(
    result: Result,
    path: Path,
    segments: Sequence[Segment],
    name: str | None,
    read_options: Mapping[str, Any] | None,
) -> None:
    result, source = result.rounded(), result.provenance.source or ""
    with headless_application() as application, atomic_file(path.absolute()) as draft:
        scene = application.GetMRMLScene()
        case = Case(new_case_node(scene, name or Path(source).stem or "ARFI"))
        case.record.update(settings=result.settings.to_dict())
        if source and read_options is not None:
            case.record.update(
                source=str(Path(source).absolute()), read_options=storable(read_options)
            )
        archive = Archive()
        result.save(archive.path)
        case.set_result(archive, result, {name: result.volume(name) for name in main_names(result)})
        case.add_segments(segments)
        case.measure()
        for segment_id in lesions.lesion_ids(case.layers)[:1]:
            case.go_to(segment_id)
        case.updater.close()
        with TemporaryDirectory(prefix="arfi-scene-") as scratch:
            folder = Path(scratch, _plain(path.stem))
            _save_as_folder(scene, folder, path)
            _zip(folder, draft)


def _save_as_folder(scene: slicer.vtkMRMLScene, folder: Path, destination: Path) -> None:
    """MRML names a file after its node, whatever characters that has, unless it has a name."""
    for node in scene.GetNodesByClass("vtkMRMLStorableNode"):
        if node.GetSaveWithScene() and node.AddDefaultStorageNode() and node.GetStorageNode():
            suffix = node.GetStorageNode().GetDefaultWriteFileExtension()
            node.GetStorageNode().SetFileName(f"{_plain(node.GetName())}.{suffix}")
    folder.mkdir()
    messages = slicer.vtkMRMLMessageCollection()
    with utf8_file_names():
        saved = scene.SaveSceneToSlicerDataBundleDirectory(str(folder), None, messages)
    if not saved:
        raise ArfiError(
            f"{destination}: the scene could not be put together in {gettempdir()}. Check that "
            f"this folder has free space. MRML says: {messages.GetAllMessagesAsString()}"
        )


def _zip(folder: Path, path: Path) -> None:
    """An .mrb is a ZIP of that folder. On Windows, MRML's own takes ASCII paths only."""
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for each in [folder, *sorted(folder.rglob("*"))]:
            is_compressed = each.suffix == ".nrrd"
            archive.write(
                each, each.relative_to(folder.parent), ZIP_STORED if is_compressed else None
            )


def _plain(name: str) -> str:
    """A short file name that every system allows. MRML numbers those that are alike."""
    return "ARFI_" + re.sub(r"[^A-Za-z0-9]+", "_", name)[-_NAME_CHARACTERS:]
