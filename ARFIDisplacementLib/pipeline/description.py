"""The record of how a result was made."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from importlib import import_module

from .. import __version__
from ..core.acquisition import Sweep
from ..core.settings import Settings
from ..estimators.ensemble_loupas import EnsembleLoupas
from ..estimators.run import methods_of, model_sha256
from ..result import Provenance
from .ensemble.schedule import EARLIEST_RECOVERY_MS, Schedule
from .ensemble.time_basis import TimeBasis

_VERSIONS_OF = ("numpy", "scipy", "h5py", "onnxruntime")


def describe_estimation(
    schedule: Schedule,
    spoiled: Sequence[int],
    settings: Settings,
    basis: TimeBasis | None,
    matched: EnsembleLoupas | None,
) -> Provenance:
    processing = {
        "References": _references(schedule),
        "Frames left out": _frames_left_out(schedule, spoiled),
        "Motion filter": _motion_filter(schedule, settings),
    }
    if basis:
        frames, count = basis.curves.shape
        processing["Frames combined"] = f"{frames}, in {count} component{'s' * (count > 1)}"
    matched_kernel = (matched.kernel_wavelengths, matched.kernel_lines) if matched else None
    if matched:
        size = f"{matched.kernel_wavelengths:.1f} wavelengths by {matched.kernel_lines:.1f} lines"
        planes = matched.thickness_mm / matched.plane_step_mm
        processing["Matched Loupas"] = f"{size} by {planes:.1f} planes" if planes > 1 else size
    return Provenance(
        model_sha256=model_sha256(settings),
        processing=processing,
        motion_filtered=schedule.removes_motion,
        denoised=[each.name for each in methods_of(settings) if each.is_denoised and basis],
        matched_kernel=matched_kernel,
    )


def with_source_and_versions(provenance: Provenance, case: Sweep) -> Provenance:
    """With when, from what and by what software the result was made."""
    versions = {name: import_module(name).__version__ for name in _VERSIONS_OF}
    return replace(
        provenance,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        source=str(case.source) if case.source else None,
        versions={"ARFIDisplacement": __version__} | versions,
        read_notes=dict(case.notes),
    )


def _frames_left_out(schedule: Schedule, spoiled: Sequence[int]) -> str:
    used = {*schedule.references, *schedule.tracked}
    times = [f"{ms:.4g}" for frame, ms in enumerate(schedule.time_ms) if frame not in used]
    return f"{', '.join(times)} ms ({len(spoiled)} of them found in the data)" if times else "none"


def _references(schedule: Schedule) -> str:
    last_ms = schedule.time_ms[schedule.references[-1]]
    counted = f"{len(schedule.references)}, the last at {last_ms:.4g} ms"
    if schedule.has_reference_before_push:
        return counted
    return f"{counted}: recovered frames, as there is none before the push"


def _motion_filter(schedule: Schedule, settings: Settings) -> str:
    time_ms = schedule.time_ms
    if not settings.motion_filter:
        return "off: by setting"
    if not schedule.removes_motion:
        return (
            "off: there is one reference, and no other frame from "
            f"{settings.recovery_ms or EARLIEST_RECOVERY_MS:g} ms on"
        )
    if not schedule.has_reference_before_push:
        fit = "the drift that the last frames show"
    elif not schedule.recovered:
        shown = "the references show" if len(schedule.references) > 1 else "differs by push"
        fit = f"the drift that {shown}, as the ensemble ends at {time_ms[schedule.late[-1]]:.4g} ms"
    else:
        curve = "a line" if settings.motion_order == 1 else "a parabola"
        first_ms, last_ms = time_ms[[schedule.recovered[0], schedule.recovered[-1]]]
        fit = f"{curve} fitted to the references and {first_ms:.4g} to {last_ms:.4g} ms"
    is_bent = schedule.recovered and schedule.unrecovered_share is not None
    if schedule.pushes_per_ms or (is_bent and settings.motion_order == 1):
        fit = f"acceleration, and {fit}"
    return f"on: {fit}"
