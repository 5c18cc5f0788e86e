"""The record of how a result was made."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from importlib import import_module

from .. import __version__
from ..core.acquisition import Sweep
from ..core.settings import Settings
from ..estimators.run import methods_of, model_sha256
from ..result import Provenance
from .ensemble.schedule import EARLIEST_RECOVERY_MS, Schedule

_VERSIONS_OF = ("numpy", "scipy", "h5py", "onnxruntime")


def describe_estimation(
    schedule: Schedule,
    spoiled: Sequence[int],
    settings: Settings,
    matched_kernel: tuple[float, float] | None,
) -> Provenance:
    last_reference_ms = schedule.time_ms[schedule.references[-1]]
    processing = {
        "References": f"{len(schedule.references)}, the last at {last_reference_ms:.4g} ms",
        "Frames left out": _frames_left_out(schedule, spoiled),
        "Motion filter": _motion_filter(schedule, settings),
    }
    if matched_kernel:
        processing["Matched Loupas"] = "{:.1f} wavelengths by {:.1f} lines".format(*matched_kernel)
    return Provenance(
        model_sha256=model_sha256(settings),
        processing=processing,
        motion_filtered=bool(schedule.fitted),
        denoised=[each.name for each in methods_of(settings) if each.is_denoised],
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


def _motion_filter(schedule: Schedule, settings: Settings) -> str:
    if not settings.motion_filter:
        return "off: by setting"
    if not schedule.fitted:
        return (
            f"off: the ensemble ends at {schedule.time_ms[schedule.tracked[-1]]:.4g} ms, and the "
            f"fit needs frames from {settings.recovery_ms or EARLIEST_RECOVERY_MS:g} ms on"
        )
    curve = "a line" if schedule.motion_order == 1 else "a parabola"
    first_ms, last_ms = schedule.time_ms[[schedule.fitted[0], schedule.fitted[-1]]]
    return f"on: {curve} fitted to the references and {first_ms:.4g} to {last_ms:.4g} ms"
