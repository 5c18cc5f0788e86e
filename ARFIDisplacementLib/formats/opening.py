"""Opening a case's files, and making sure that every sample comes from those same files."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from ..core.acquisition import Sweep
from ..core.errors import ArfiError
from . import registry
from .assemble import assemble
from .containers.variables import Variables, open_variables
from .file_state import file_state
from .paths import check_present, naming
from .readers import duke_bmode, plain
from .recording import ReadFrames, Recording
from .sidecar.description import Description
from .sidecar.named_variables import names_variable, values_of
from .sweep import stack

if TYPE_CHECKING:
    from .sources import Source


def open_case(source: "Source") -> Sweep:
    files, description = _OpenFiles(source.files), source.description
    with ExitStack() as on_failure, naming(source.path), files.unchanged(source.files):
        on_failure.callback(files.close)
        bmode = None
        if bmode_path := description.options.get("bmode"):
            bmode, description = _open_bmode(bmode_path, description, files)

        def open_plane(plane: int) -> Recording:
            with files.unchanged(source.plane_files[plane]):
                recording = _open_file(source.plane_files[plane], description, files)
            return files.guarded(recording, source.plane_files[plane])

        recording = stack(source.data, open_plane) if source.data[1:] else open_plane(0)
        case = assemble(
            replace(recording, bmode=bmode or recording.bmode), description, source.path
        )
        on_failure.pop_all()
    return replace(case, origin=source, close=files.close)


class _OpenFiles:
    """The files of one case, as they were when it was opened."""

    def __init__(self, paths: list[Path]) -> None:
        self._states = {path: (path.absolute(), file_state(path)) for path in paths}
        self._open: WeakSet[Variables] = WeakSet()
        self._closed = False

    def open(self, path: Path) -> Variables:
        check_present(path)
        with naming(path):
            self._open.add(variables := open_variables(path))
        return variables

    def close(self) -> None:
        self._closed = True
        for variables in list(self._open):
            variables.close()

    @contextmanager
    def unchanged(self, paths: list[Path]) -> Iterator[None]:
        """Checks after the read, also if that failed: a file that is being copied looks damaged."""
        if self._closed:
            raise ArfiError(
                "the case was closed. Read it again, or use it inside its `with` block."
            )
        try:
            yield
        finally:
            for path, state in (self._states[path] for path in paths if path in self._states):
                if file_state(path) != state:
                    raise ArfiError(
                        f"{path.name} was changed or removed after the case was opened. Wait "
                        "until it is complete, and start again."
                    )

    def guarded(self, recording: Recording, paths: list[Path]) -> Recording:
        """The new readers hold on to `recording`, so that `close` finds its file."""

        def guard(name: str) -> ReadFrames:
            def read_unchanged(*where: Any) -> Any:
                with self.unchanged(paths):
                    return getattr(recording, name)(*where)

            return read_unchanged

        return replace(
            recording,
            read=guard("read"),
            read_correlation=recording.read_correlation and guard("read_correlation"),
            bmode=recording.bmode and self.guarded(recording.bmode, paths),
            off_axis=recording.off_axis and self.guarded(recording.off_axis, paths),
        )


def _open_file(paths: list[Path], description: Description, files: _OpenFiles) -> Recording:
    """`paths` are a data file and its companions."""
    path = paths[0]
    check_present(path)
    with naming(path), ExitStack() as parameters:
        if reader := registry.raw_reader_of(path):
            variables = parameters.enter_context(closing(files.open(paths[-1])))
        else:
            reader = registry.reader_of_variables(path, variables := files.open(path))
            if "variable" in description.options and reader.may_hold_arrays:
                reader = plain.READER
        unused = {"variable", "axes"} - set(reader.layout_keys)
        description.refuse(dict.fromkeys(unused, "this format has its own layout"))
        named = values_of(description.options, variables)
        recording = reader.read(path, variables, description.with_options(named))
        file = None if reader.raw_names else variables
        return replace(recording, stated={**recording.stated, **named}, file=file)


def _open_bmode(
    path: Path, description: Description, files: _OpenFiles
) -> tuple[Recording, Description]:
    """`bmode_angle_deg` may name a variable of this file, and is then replaced by its values."""
    with naming(path):
        variables = files.open(path)
        angles = description.options.get("bmode_angle_deg")
        if names_variable("bmode_angle_deg", angles) and variables.has(str(angles)):
            description = description.with_options(
                values_of({"bmode_angle_deg": angles}, variables)
            )
        bmode = replace(duke_bmode.READER.read(path, variables, description), file=variables)
        return files.guarded(bmode, [path]), description
