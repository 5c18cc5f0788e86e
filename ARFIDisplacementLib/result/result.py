"""What the pipeline makes of an acquisition. Any view or report can be made again from it."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from ..core.arrays import Floats, Mask
from ..core.errors import ArfiError
from ..core.fan import Fan
from ..core.settings import Settings
from ..core.times import nearest_time
from ..core.volume import Volume
from ..scan_conversion import Grid, ScanConverter, nearest_samples
from .names import MATCHED_LOUPAS, method_of, unit_of
from .records import PlaneQuality, Provenance

_SETTINGS_WITHOUT_ESTIMATION = ("time_ms", "all_times", "spacing_mm", "normalize")


class Sliceable(Protocol):
    """A NumPy array, or an HDF5 dataset that is read as it is sliced."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    def __getitem__(self, index: Any, /) -> Any: ...


@dataclass(frozen=True, eq=False)
class Result:
    """Named maps in the fan's own coordinates, which become volumes on demand.

    A map is (time, plane, line, sample), or (plane, line, sample) if it holds for all
    times. `time_ms` is the one of `times_ms` that is shown unless another is asked for.
    The map "bmode" lies on `bmode_fan`.
    """

    fan: Fan
    bmode_fan: Fan | None
    times_ms: Floats
    time_ms: float
    maps: Mapping[str, Sliceable]
    quality: PlaneQuality
    settings: Settings
    provenance: Provenance

    @property
    def methods(self) -> tuple[str, ...]:
        """The methods that have a displacement map, Loupas at the CNN's edge width last."""
        kind = "displacement_"
        found = [name.removeprefix(kind) for name in self.maps if name.startswith(kind)]
        return tuple(sorted(found, key=lambda method: (method == MATCHED_LOUPAS, method)))

    @property
    def names(self) -> tuple[str, ...]:
        """Every name that `volume` and `samples` take."""
        has_both = {"cnn", "loupas"} <= set(self.methods)
        return (*sorted(self.maps), *(["difference"] if has_both else []))

    @cached_property
    def grid(self) -> Grid:
        """The one grid of all volumes."""
        return Grid.around(filter(None, [self.fan, self.bmode_fan]), self.settings.spacing_mm)

    @cached_property
    def swept(self) -> Mask:
        """The voxels inside the ARFI fan. A NaN among them is tissue without an estimate."""
        return self._converter.inside

    def applied_settings(self, include_paths: bool = False) -> dict[str, Any]:
        """The settings as they turned out: the time shown, and whether the motion filter ran."""
        values = asdict(self.settings if include_paths else self.settings.without_folders())
        values |= {"time_ms": self.time_ms, "motion_filter": self.provenance.motion_filtered}
        if set(self.methods) & set(self.settings.methods):
            return values
        return {name: values[name] for name in _SETTINGS_WITHOUT_ESTIMATION}

    def at(self, time_ms: float) -> "Result":
        """The same result, showing the nearest of the times that it kept."""
        return replace(self, time_ms=float(self.times_ms[self._time_index(time_ms)]))

    def full_name(self, name: str) -> str:
        """A method's name stands for its displacement."""
        name = f"displacement_{name}" if name in self.methods else name
        if name not in self.names:
            raise ArfiError(f"This result has no {name!r}. It has {', '.join(self.names)}.")
        return name

    def samples(self, name: str, time_ms: float | None = None) -> Floats:
        """A map as (plane, line, sample)."""
        return self._read(name, self._time_index(time_ms), (slice(None),) * 3)

    def volume(
        self, name: str, time_ms: float | None = None, *, threads: int | None = None
    ) -> Volume:
        """A map on the grid, converted now and not kept."""
        name = self.full_name(name)
        converter = self._bmode_converter if name == "bmode" else self._converter
        method, kept_ms = method_of(name), float(self.times_ms[self._time_index(time_ms)])
        settings = self.applied_settings() | {"time_ms": round(kept_ms, 6)}
        if method == MATCHED_LOUPAS and (kernel := self.provenance.matched_kernel):
            settings["kernel_wavelengths"], settings["kernel_lines"] = kernel
        if digest := self.provenance.model_sha256.get(method):
            settings["model_sha256"] = digest
        notes = {"method": method, "time_ms": f"{kept_ms:g}", "settings": json.dumps(settings)}
        volume = converter(self.samples(name, time_ms), threads)
        return replace(volume, unit=unit_of(name), notes=notes)

    def profile(self, name: str, point_ras: Floats, time_ms: float | None = None) -> Floats:
        """A map against `fan.depth_mm`, along the line nearest to a point; NaN outside the fan."""
        for plane, line, _ in nearest_samples(self.fan, point_ras, self.settings.spacing_mm):
            return self._read(name, self._time_index(time_ms), (plane, line, slice(None)))
        return np.full(len(self.fan.depth_mm), np.nan, dtype=np.float32)

    def curve(self, name: str, where: Floats | Mask) -> Floats:
        """A map's mean against `times_ms`, skipping NaN.

        `where` is a RAS point, (n, 3) of them, or a boolean mask on the grid. Each point takes
        the nearest sample.
        """
        points_ras: Any = np.asarray(where)
        if points_ras.ndim == 3:
            mask = points_ras != 0
            points_ras = Volume(mask, self.grid.ijk_to_ras).points_ras(mask)
        indices = nearest_samples(self.fan, points_ras, self.settings.spacing_mm)
        means = np.full(len(self.times_ms), np.nan)
        if len(indices):
            first, last = indices.min(axis=0), indices.max(axis=0)
            box = (*map(slice, first[:2], last[:2] + 1), slice(None))
            inside_box = tuple((indices - (*first[:2], 0)).T)
            for time in range(len(means)):
                values = self._read(name, time, box)[inside_box]
                if np.isfinite(values).any():
                    means[time] = np.nanmean(values)
        return means

    def save(self, path: Path | str) -> None:
        """Write `result.h5` alone. `write_folder` adds the volumes."""
        from .stored import save

        save(self, Path(path))

    @staticmethod
    def load(path: Path | str) -> "Result":
        """Open a `result.h5`, or the folder that holds one."""
        from .stored import load

        return load(Path(path))

    @cached_property
    def _converter(self) -> ScanConverter:
        return ScanConverter(self.fan, self.grid)

    @cached_property
    def _bmode_converter(self) -> ScanConverter:
        return ScanConverter(self.bmode_fan or self.fan, self.grid)

    def _time_index(self, time_ms: float | None) -> int:
        try:
            return nearest_time(self.times_ms, self.time_ms if time_ms is None else time_ms)
        except ArfiError as error:
            if self.settings.all_times:
                raise
            raise ArfiError(
                f"The time {time_ms:g} ms is outside this result, which kept only "
                f"{self.time_ms:g} ms. Process the case with all_times (--all-times)."
            ) from error

    def _read(self, name: str, time: int, box: tuple[Any, ...]) -> Floats:
        name = self.full_name(name)
        if name == "difference":
            return self._read("cnn", time, box) - self._read("loupas", time, box)
        stored = self.maps[name]
        return np.asarray(stored[(time, *box) if len(stored.shape) == 4 else box], np.float32)
