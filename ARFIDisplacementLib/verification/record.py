"""The outcome of a verification."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from ..contrast.cautions import depth_mm
from ..core.arrays import Floats
from ..core.region import Region
from ..estimators import method_title
from ..result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TUNED_LOUPAS = "loupas_tuned"
Figures = list[float | None]

WITHOUT_OTHER_MAPS = {"all_times": False, "normalize": None, "shear_wave": False}
"""Only displacement is verified, at one time."""
_NOT_COMPARED = {"method", "model", "time_ms", "spacing_mm", "sign_check", *WITHOUT_OTHER_MAPS}
_DECORRELATION_TOLERANCE = 0.1


def title_of(method: str) -> str:
    return "Tuned Loupas" if method == TUNED_LOUPAS else method_title(method)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Verification:
    """What `verify` found. A figure that the case cannot give is None, and `notes` says why.

    Mappings are by method. `docs/verification.md` defines every field. `example_um` is the
    displacement with the planted lesions, as (run, truth and then each method, line, sample).
    """

    verdict: str = ""
    best_method: str | None = None
    notes: list[str]

    snr_db: float | None
    decorrelation: float | None
    clutter_db: float | None
    clipped_share: float | None
    background_um_per_ms: float | None
    push_um: float | None
    measured_share: float
    training_ranges: Mapping[str, Mapping[str, Figures]]
    inside_training: Mapping[str, Mapping[str, bool | None]]

    error_um: Mapping[str, float | None]
    scale: Mapping[str, float | None]
    std_um: Mapping[str, float | None]
    within_two_std: Mapping[str, float | None]
    tuned_kernel: list[float]

    lesion_contrast: float
    lesion_sizes_mm: list[float]
    lesion_depths_mm: list[float]
    contrast_kept: Mapping[str, list[Figures]]
    smallest_lesion_mm: Mapping[str, float | None]
    smallest_lesion_mm_by_depth: Mapping[str, Figures]
    usable_depth_mm: Mapping[str, float | None]

    depths_mm: list[float]
    snr_db_by_depth: Figures
    error_um_by_depth: Mapping[str, Figures]
    planes: list[int]
    snr_db_by_plane: Figures
    processed_planes: list[int]
    processed_correlation: Figures

    time_ms: float
    carrier_hz: float
    shape: list[int]
    extent_mm: list[float]
    settings: Mapping[str, Any]
    model_sha256: Mapping[str, str]
    version: str

    example_um: Floats = field(default_factory=lambda: np.empty((0, 0, 0, 0), np.float32))

    def __repr__(self) -> str:
        return f"<Verification: {self.verdict}>"

    @property
    def methods(self) -> list[str]:
        return list(self.error_um)

    def summary(self) -> dict[str, Any]:
        """Plain values for JSON, without any echo, image, name or path."""
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name != "example_um"}

    def kept_at(self, method: str, size_mm: float, depth_mm: float) -> float | None:
        """The share of its contrast that a lesion of this diameter keeps at this depth.

        It is interpolated between the planted lesions. A larger lesion gets the figure of the
        largest. It is None for a smaller one than any, at a depth where none could be measured,
        and for a method that was not verified.
        """
        by_depth = {}
        rows = self.contrast_kept.get(method, [])
        for row_mm, row in zip(self.lesion_depths_mm, rows, strict=False):
            pairs = zip(self.lesion_sizes_mm, row, strict=True)
            known = {size: kept for size, kept in pairs if kept is not None}
            if known and size_mm >= min(known):
                by_depth[row_mm] = np.interp(size_mm, list(known), list(known.values()))
        nearest_mm = min(self.lesion_depths_mm, key=lambda row_mm: abs(row_mm - depth_mm))
        if nearest_mm not in by_depth:
            return None
        return float(np.interp(depth_mm, list(by_depth), list(by_depth.values())))

    def kept_in(self, lesion: Region, result: Result) -> dict[str, float | None]:
        """`kept_at` for each of a result's methods, at the geometric mean of a lesion's extents."""
        is_one_plane = np.ptp(result.fan.angle_deg) == 0
        size_mm = float(np.exp(np.log(np.sort(lesion.extent_mm)[int(is_one_plane) :]).mean()))
        at_mm = depth_mm(lesion, result.fan.probe_radius_mm)
        return {method: self.kept_at(method, size_mm, at_mm) for method in result.methods}

    def describes(self, result: Result) -> bool:
        """Whether the result has the same echoes, time, settings and networks."""
        if list(result.fan.shape) != self.shape or abs(result.time_ms - self.time_ms) > 1e-3:
            return False
        settings, hashes = comparable_settings(result), result.provenance.model_sha256
        own = 1 - np.array(self.processed_correlation, float)
        difference = np.abs(1 - result.quality.correlation[self.processed_planes] - own)
        return (
            all(settings.get(name) == value for name, value in self.settings.items())
            and all(hashes.get(name, each) == each for name, each in self.model_sha256.items())
            and not (difference > _DECORRELATION_TOLERANCE * own + 1e-4).any()
        )

    def plot(self) -> "Figure":
        """Draw the planted lesions, and what each method made of them."""
        from .picture import draw_lesions

        return draw_lesions(self)


def comparable_settings(result: Result) -> dict[str, Any]:
    """Those that shape a displacement. A model is known by its hash, not by its file's name."""
    settings = result.settings.to_dict()
    return {k: v for k, v in settings.items() if k not in _NOT_COMPARED}
