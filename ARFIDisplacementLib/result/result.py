"""What the pipeline makes of an acquisition. Any view or report can be made again from it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.arrays import Floats, Mask
from ..core.errors import ArfiError
from ..core.fan import Fan
from ..core.progress import Progress, silent
from ..core.quantities import (
    BMODE,
    CAUSE,
    CORRECTED,
    DIFFERENCE,
    DISPLACEMENT,
    NORMALIZED,
    QUANTITIES,
    SHEAR_WAVE_SPEED,
    MapKey,
)
from ..core.region import PLANE_NOTE
from ..core.settings import DECLARATIONS, MATCHED_LOUPAS, NORMALIZE_BY_CASE, Settings
from ..core.times import nearest_time
from ..core.volume import Volume
from ..estimators import method_title
from ..executors.threads import for_each
from ..scan_conversion import Grid, ScanConverter, nearest_samples
from . import stored
from .colour_range import FOLLOWING_THE_DATA, colour_range
from .depth_profile import depth_profile_um
from .records import PlaneQuality, Provenance
from .stored_maps import RoundedMap, Sliceable
from .waves import ShearWaves, Wave

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A result and its copies from `at` and `rounded` share the converters of its two fans.
_converter_of = lru_cache(maxsize=2)(ScanConverter)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Maps in the fan's own coordinates, which become volumes on demand.

    Wherever a `name` is asked for, give one of `names`, or a method for its displacement, or
    "corrected_" and a method for its displacement over that of ordinary tissue at the same depth.

    Attributes
    ----------
    fan, bmode_fan : Fan
        Where the samples of the ARFI maps, and those of B-mode, lie.
    times_ms : ndarray, shape (time,)
        The times that were kept.
    time_ms : float
        The one of them that is shown unless another is asked for.
    maps : mapping
        By `(quantity, method)`. Each is (time, plane, line, sample), or (plane, line, sample) if
        it holds for all times.
    is_rounded : bool
        Whether the maps are in whole steps, as files hold them. Then so are the volumes.
    """

    fan: Fan
    bmode_fan: Fan | None
    times_ms: Floats
    time_ms: float
    maps: Mapping[MapKey, Sliceable]
    quality: PlaneQuality
    settings: Settings
    provenance: Provenance
    waves: ShearWaves | None = None
    is_rounded: bool = False

    def __repr__(self) -> str:
        times = f" of {len(self.times_ms)} times" * (len(self.times_ms) > 1)
        methods, size = ", ".join(self.methods) or "B-mode", " x ".join(map(str, self.fan.shape))
        return f"<Result: {methods} at {self.time_ms:.3g} ms{times}, {size} samples>"

    @cached_property
    def methods(self) -> tuple[str, ...]:
        """The methods that have a displacement map, in the order in which they were asked for."""
        found = [key.method for key in self.maps if key.quantity == DISPLACEMENT]
        return tuple(
            dict.fromkeys(name for name in (*self.settings.methods, *found) if name in found)
        )

    @cached_property
    def keys(self) -> tuple[MapKey, ...]:
        """Every map, by quantity and then by method. `DIFFERENCE` is the first two methods'."""
        present = {*self.maps, *[DIFFERENCE] * (len(self.methods) > 1)}
        present |= {MapKey(CORRECTED, method) for method in self.methods}
        every = (MapKey(name, method) for name in QUANTITIES for method in ("", *self.methods))
        return tuple(key for key in every if key in present)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the maps that get a file. Corrected displacement is made on demand."""
        return tuple(sorted(key.name for key in self.keys if key.quantity != CORRECTED))

    @cached_property
    def grid(self) -> Grid:
        """The one grid of all volumes."""
        return Grid.around(filter(None, [self.fan, self.bmode_fan]), self.settings.spacing_mm)

    @cached_property
    def swept(self) -> Mask:
        """The voxels inside the ARFI fan. A NaN among them is tissue without an estimate."""
        return _converter_of(self.fan, self.grid).inside

    def applied_settings(self, method: str = "", *, include_paths: bool = False) -> dict[str, Any]:
        """The settings as they turned out: for the whole run, or for one of its methods."""
        made, values = self.provenance, self.settings.to_dict(include_paths=include_paths)
        values["time_ms"] = round(self.time_ms, 6)
        if not set(self.methods) & set(self.settings.methods):
            return {k: v for k, v in values.items() if not DECLARATIONS[k].is_for_estimation}
        values["motion_filter"] = made.motion_filtered
        if made.denoised is not None:
            values["denoise"] = method in made.denoised if method else bool(made.denoised)
        if method == MATCHED_LOUPAS and made.matched_kernel:
            values["kernel_wavelengths"], values["kernel_lines"] = made.matched_kernel
        if digest := made.model_sha256.get(method):
            values["model_sha256"] = digest
        return values

    def at(self, time_ms: float) -> "Result":
        """The same result, showing the nearest of the times that it kept."""
        return replace(self, time_ms=float(self.times_ms[self._time_index(time_ms)]))

    def rounded(self) -> "Result":
        """The same result with exactly the values that its files hold, which compress well."""
        if self.is_rounded:
            return self
        maps = {key: RoundedMap(each, QUANTITIES[key.quantity]) for key, each in self.maps.items()}
        return replace(self, maps=maps, is_rounded=True)

    def key(self, name: str | MapKey) -> MapKey:
        """The quantity and the method that a name stands for."""
        for key in self.keys:
            if name in (key, key.name) or key == (DISPLACEMENT, name):
                return key
        present = ", ".join(sorted(key.name for key in self.keys))
        raise ArfiError(f"This result has no {name!r}. It has {present}.")

    def keys_of(self, quantity: str) -> list[MapKey]:
        """The maps of one quantity. It is an error if there are none."""
        if keys := [key for key in self.keys if key.quantity == quantity]:
            return keys
        present = ", ".join(dict.fromkeys(key.quantity for key in self.keys))
        raise ArfiError(f"This result has no quantity {quantity!r}. It has {present}.")

    def measurable_keys(self, quantity: str) -> list[MapKey]:
        """Those of `keys_of`, unless the quantity holds codes, which have no mean."""
        keys = self.keys_of(quantity)
        if QUANTITIES[quantity].labels:
            raise ArfiError(f"The quantity {quantity!r} holds codes, which have no contrast.")
        return keys

    def title(self, name: str | MapKey) -> str:
        """What a map is called in legends and lists."""
        quantity, method = key = self.key(name)
        if key == DIFFERENCE:
            return " minus ".join(map(method_title, self.methods[:2]))
        title = QUANTITIES[quantity].title
        return f"{method_title(method)} {title[0].lower()}{title[1:]}" if method else title

    def limits(self, quantity: str = DISPLACEMENT) -> tuple[float, float]:
        """The ends of a colour scale that suit the data at the time shown, for all methods."""
        if quantity == DIFFERENCE.quantity:
            zoom = np.ptp(self.limits()) / np.ptp(QUANTITIES[DISPLACEMENT].limits)
            low, high = (float(f"{zoom * each:.2g}") for each in QUANTITIES[quantity].limits)
            return low, high
        keys = [key for key in self.keys if key.quantity == quantity]
        if quantity not in FOLLOWING_THE_DATA or not keys:
            return QUANTITIES[quantity].limits
        sparse = tuple(slice(None, None, max(size // 32, 1)) for size in self.fan.shape[:2])
        time = self._time_index(None)
        return colour_range(quantity, (self._read(k, time, (*sparse, slice(None))) for k in keys))

    def samples(self, name: str | MapKey, time_ms: float | None = None) -> Floats:
        """A map as float32, shaped (plane, line, sample). NaN means no estimate."""
        return self._read(name, self._time_index(time_ms), (slice(None),) * 3)

    def volume(
        self, name: str | MapKey, time_ms: float | None = None, *, threads: int | None = None
    ) -> Volume:
        """A map on the grid, as float32. It is converted now, and not kept."""
        key, shown = self.key(name), self if time_ms is None else self.at(time_ms)
        quantity, samples = QUANTITIES[key.quantity], shown.samples(key)
        fan = self.bmode_fan if key == BMODE else None
        converter = _converter_of(fan or self.fan, self.grid)
        volume = (converter.codes if quantity.labels else converter)(samples, threads)
        if self.is_rounded and not quantity.labels:
            for_each(quantity.round_in_place, volume.array, threads)
        return replace(volume, unit=quantity.unit, notes=shown.notes(key))

    def notes(self, key: MapKey) -> dict[str, str]:
        """What the header of a map's volume says about it."""
        notes = key._asdict() | {"time_ms": f"{self.time_ms:g}"}
        notes["settings"] = json.dumps(self.applied_settings(key.method))
        notes["probe_radius_mm"] = f"{self.fan.probe_radius_mm:g}"
        notes["orientation_known"] = json.dumps(bool(self.fan.orientation_known))
        if np.ptp(self.fan.angle_deg) == 0:
            notes[PLANE_NOTE] = json.dumps(self.grid.plane_ijk(self.fan.angle_deg[0]))
        return notes

    def missing_shares(self) -> dict[str, float]:
        """For each cause, the share of the samples that it left without an estimate."""
        if CAUSE not in self.maps:
            return {}
        codes = self.samples(CAUSE)
        by_code = np.bincount(codes[codes > 0].astype(int))
        counts = zip(QUANTITIES[CAUSE.quantity].labels, by_code, strict=False)
        return {label: float(count / codes.size) for label, count in counts if count}

    def plot(
        self,
        *names: str,
        point_ras: Floats | None = None,
        limits: tuple[float, float] | None = None,
    ) -> "Figure":
        """Draw maps over B-mode, in axial, coronal and sagittal slices.

        Parameters
        ----------
        *names : str
            A row for each. By default, every method's displacement.
        point_ras : array_like, shape (3,), optional
            The slices go through this point, in mm. By default, through the middle.
        limits : tuple of float, optional
            The values at the ends of the colour scale. By default, they follow the data.

        Returns
        -------
        matplotlib.figure.Figure
            A notebook shows it, and its `savefig` writes it.
        """
        from .. import figures

        keys = [self.key(name) for name in names or self.methods or [BMODE.name]]
        layers = [
            figures.layer_of(
                key, self.title(key), self.volume(key), limits or self.limits(key.quantity)
            )
            for key in keys
        ]
        bmode = self.volume(BMODE) if BMODE in self.maps else None
        backdrop = figures.Backdrop(self.fan, self.grid, self.swept, bmode)
        with figures.figure_style():
            return figures.draw_slices(backdrop, layers, point_ras)

    def profile(
        self, name: str | MapKey, point_ras: Floats, time_ms: float | None = None
    ) -> Floats:
        """A map against `fan.depth_mm`, along the line nearest to a point; NaN outside the fan."""
        for plane, line, _ in nearest_samples(self.fan, point_ras, self.settings.spacing_mm):
            return self._read(name, self._time_index(time_ms), (plane, line, slice(None)))
        return np.full(len(self.fan.depth_mm), np.nan, dtype=np.float32)

    def curve(self, name: str | MapKey, where: Floats | Mask) -> Floats:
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

    def wave(self, point_ras: Floats) -> Wave | None:
        """The shear wave that passes a point, and the speed there. None outside the fan."""
        if self.waves is None:
            raise ArfiError("This result has no waves. Process it with shear_wave (--shear-wave).")
        for plane, line, sample in nearest_samples(self.fan, point_ras, self.settings.spacing_mm):
            speed_m_s = float(self._read(SHEAR_WAVE_SPEED, 0, (plane, line, sample)))
            place_mm = self.fan.lateral_mm[line], self.fan.depth_mm[sample]
            return self.waves.passing(plane, *place_mm, speed_m_s)
        return None

    def save(
        self, path: Path | str, *, progress: Progress = silent, threads: int | None = None
    ) -> None:
        """Write `result.h5` alone, with rounded values. `write_folder` adds the volumes."""
        by_name = {each.name: getattr(self, each.name) for each in fields(self)}
        stored.save(by_name, Path(path), progress, threads)

    @staticmethod
    def load(path: Path | str) -> "Result":
        """Open a `result.h5`, or the folder that holds one."""
        return Result(**stored.load(Path(path)))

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

    def _read(self, name: str | MapKey, time: int, box: tuple[Any, ...]) -> Floats:
        if (key := self.key(name)) == DIFFERENCE:
            return np.subtract(*(self._read(method, time, box) for method in self.methods[:2]))
        if key.quantity == CORRECTED:
            return self._corrected(key.method, time, box)
        values = self.maps[key]
        return np.asarray(values[(time, *box) if len(values.shape) == 4 else box], np.float32)

    def _corrected(self, method: str, time: int, box: tuple[Any, ...]) -> Floats:
        """By the phantom's profile if the run had one, and else by the case's own."""
        if self.settings.normalize != NORMALIZE_BY_CASE and (NORMALIZED, method) in self.maps:
            return self._read(MapKey(NORMALIZED, method), time, box)
        if (method, time) not in self._profiles_um:
            samples_um = self._read(method, time, (slice(None),) * 3)
            self._profiles_um[method, time] = depth_profile_um(samples_um, self.fan)
        return self._read(method, time, box) / self._profiles_um[method, time][box[2]]

    @cached_property
    def _profiles_um(self) -> dict[tuple[str, int], Floats]:
        return {}


def difference(first: Volume, second: Volume) -> Volume:
    """Of two volumes on one grid. Scan conversion is linear, so their maps are not needed."""
    return Volume(first.array - second.array, first.ijk_to_ras, first.unit)
