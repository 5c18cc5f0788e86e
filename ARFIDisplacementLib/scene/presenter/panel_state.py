"""What the panel shows, as plain values. The widget only copies them into its controls."""

from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

from ...core.quantities import CORRECTED, DISPLACEMENT, QUANTITIES, Quantity
from ...core.settings import Settings
from ...estimators import method_title
from ...verification import Verification
from ..nodes import beside, display, lesions, mirror, verification
from ..nodes.record import MIRROR, nodes_of
from ..views import measurements
from ..views.measurements import Measurement
from .case import Case
from .presenter import Presenter


@dataclass(frozen=True)
class Choice:
    """The entries of a list, as titles by key, and the chosen key."""

    titles: dict[Any, str] = field(default_factory=dict)
    chosen: Any = None


@dataclass(frozen=True)
class PanelState:
    cases: Choice
    busy: bool
    progress: tuple[float, str]
    playing: bool
    unread: str
    source: str = ""
    read_options: dict[str, Any] = field(default_factory=dict)
    summary: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=lambda: Settings().to_dict())
    has_result: bool = False
    can_compare: bool = False
    has_waves: bool = False
    orientation_known: bool = True
    provenance: dict[str, str] = field(default_factory=dict)
    overlays: Choice = field(default_factory=Choice)
    comparisons: Choice = field(default_factory=Choice)
    comparison: str = ""
    corrected: bool | None = None
    """Whether the overlay is depth-corrected. None if the result has no displacement."""
    besides: Choice = field(default_factory=Choice)
    missing_shares: dict[str, float] = field(default_factory=dict)
    opacity: float = 0.0
    limits: tuple[float, float] = (0.0, 0.0)
    quantity: Quantity = QUANTITIES[DISPLACEMENT]
    """That of the overlay."""
    times_ms: tuple[float, ...] = ()
    time_index: int = 0
    curves: bool = False
    has_point: bool = False
    segmentations: Choice = field(default_factory=Choice)
    segments: dict[str, str] = field(default_factory=dict)
    lesions: tuple[str, ...] = ()
    background: str | None = None
    midline_mm: float | None = None
    quantities: Choice = field(default_factory=Choice)
    measured_unit: str = ""
    measures_stiffness: bool = False
    slice_view: str = ""
    search: tuple[int, int] | None = None
    gland_ml: float | None = None
    measurements: tuple[Measurement, ...] = ()
    verification: Verification | None = None
    is_verified: bool = False


def panel_state(presenter: Presenter) -> PanelState:
    # After a failed read, Apply must not seem to be for that file while it is for an earlier one.
    case = None if presenter.unread else presenter.case
    cases = Choice({each: each.name for each in presenter.cases}, case)
    panel = PanelState(
        cases, presenter.busy, presenter.work.progress, presenter.playing, presenter.unread
    )
    if case is None:
        return panel
    state = case.state
    panel = replace(
        panel,
        source=state.source,
        read_options=state.read_options,
        summary=state.summary,
        settings=panel.settings | state.settings,
        can_compare=bool(state.source),
        verification=verification.latest(case.record),
        is_verified=bool(verification.of_result(case.layers)),
    )
    return _with_measuring(_with_viewing(panel, case), case) if case.layers.has_result else panel


def _with_viewing(panel: PanelState, case: Case) -> PanelState:
    state, result = case.state, case.result
    quantity = QUANTITIES[result.key(state.overlay).quantity]
    shown, made = case.layers.volumes.get(state.overlay), result.provenance
    compared = case.layers.compared
    times_ms = tuple(map(float, result.times_ms))
    time_ms = [state.time_ms, *case.updater.times.asked_ms][-1]
    return replace(
        panel,
        has_result=True,
        orientation_known=result.fan.orientation_known,
        can_compare=panel.can_compare or len(result.methods) > 1,
        has_waves=result.waves is not None,
        provenance={
            "created": made.created,
            **made.processing,
            **{
                name: str(value)
                for name, value in result.applied_settings(include_paths=True).items()
                if value is not None
            },
            **made.versions,
            **{f"{method} model": digest[:12] for method, digest in made.model_sha256.items()},
        },
        overlays=Choice(
            {key.name: case.layers.title(key.name) for key in result.keys}, state.overlay
        ),
        comparisons=Choice(
            {
                pair: " and ".join(map(method_title, pair))
                for pair in [*combinations(result.methods, 2), compared]
                if len(pair) == 2
            },
            compared,
        ),
        comparison=state.comparison,
        corrected=quantity.name == CORRECTED if result.methods else None,
        besides=Choice(
            {node: node.GetName() for node in beside.candidates(case.layers)},
            case.get(beside.BESIDE),
        ),
        missing_shares=case.updater.missing_shares,
        opacity=state.opacity,
        limits=display.limits_of(shown) if shown else quantity.limits,
        quantity=quantity,
        times_ms=times_ms,
        time_index=times_ms.index(time_ms) if time_ms in times_ms else 0,
        curves=state.curves,
        has_point=case.get("point") is not None,
    )


def _with_measuring(panel: PanelState, case: Case) -> PanelState:
    nodes = nodes_of(case.record.scene, "vtkMRMLSegmentationNode")
    background = lesions.chosen_background(case.layers)
    present = [QUANTITIES[key.quantity] for key in case.result.keys]
    measured = measurements.measured_quantity(case.layers)
    has_midline = background == MIRROR and case.get("midline")
    return replace(
        panel,
        segmentations=Choice({node: node.GetName() for node in nodes}, case.get("segmentation")),
        segments=lesions.drawn_segments(case.layers),
        lesions=tuple(lesions.lesion_ids(case.layers)),
        background=background,
        midline_mm=mirror.offset_mm(case.layers) if has_midline else None,
        quantities=Choice({each.name: each.title for each in present if not each.labels}, measured),
        measured_unit=QUANTITIES[measured].unit,
        measures_stiffness=QUANTITIES[measured].is_stiffness,
        slice_view=case.state.slice_view,
        search=case.search,
        gland_ml=case.updater.gland.volume_ml if case.updater.gland else None,
        # While the times play, the numbers are those of a picture that has passed.
        measurements=() if panel.playing else tuple(case.updater.measurements),
    )
