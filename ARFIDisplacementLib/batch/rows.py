"""`cohort.csv`: a row for each case, reader, lesion and method."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..core.quantities import DISPLACEMENT
from ..core.text import name_key
from .spreadsheet import write_csv

OK, UNSEGMENTED, FAILED, PENDING = "ok", "no segmentation", "failed", "pending"
NO_LESION, NO_BACKGROUND = "no lesion", "no background"
FINDER = "arfi find"
"""The reader whose outlines are the stiff regions that were found."""
_NOT_COLUMNS = (
    "is_softer",
    "verified",
    "quantities",
    "columns",
    "reading",
    "outline",
    "shared_mm3",
)


@dataclass(frozen=True)
class Row:
    """Rows with the same `settings_id` were made alike, and only those may be pooled."""

    case: str
    reader: str = ""
    segmentation: str = ""
    lesion: str = ""
    background: str = ""
    method: str = ""
    status: str = OK
    error: str = ""
    cnr: float | None = None
    cnr_low: float | None = None
    cnr_high: float | None = None
    contrast: float | None = None
    gcnr: float | None = None
    lesion_mean_um: float | None = None
    lesion_std_um: float | None = None
    lesion_volume_mm3: float | None = None
    lesion_measured_share: float | None = None
    background_mean_um: float | None = None
    background_std_um: float | None = None
    background_volume_mm3: float | None = None
    background_measured_share: float | None = None
    time_ms: float | None = None
    report: str = ""
    settings_id: str = ""
    settings: dict[str, str] = field(default_factory=dict)
    score: float | None = None
    lesion_x_mm: float | None = None
    lesion_y_mm: float | None = None
    lesion_z_mm: float | None = None
    place: str = ""
    side: str = ""
    level: str = ""
    half: str = ""
    zone: str = ""
    capsule_distance_mm: float | None = None
    longest_diameter_mm: float | None = None
    gland_volume_ml: float | None = None
    lesion_depth_mm: float | None = None
    background_depth_mm: float | None = None
    caution: str = ""
    is_softer: bool = False
    """Whether the lesion moves more than its background. Its CNR is then never pooled."""
    quantities: dict[str, dict[str, float | None]] = field(default_factory=dict)
    """The numbers of each quantity besides displacement. They become columns such as `peak_cnr`."""
    verified: dict[str, Any] = field(default_factory=dict)
    """The columns of a case that was verified."""
    columns: dict[str, str] = field(default_factory=dict)
    """The user's own, from the case table."""
    reading: int | None = None
    """Which of the case's readings this is."""
    outline: int | None = None
    """Which of the lesions that the case's readers outlined this is."""
    shared_mm3: list[float] = field(default_factory=list)
    """The volume that it shares with each of those."""

    @property
    def centre_mm(self) -> tuple[Any, ...]:
        return self.lesion_x_mm, self.lesion_y_mm, self.lesion_z_mm

    @property
    def lesion_key(self) -> tuple[str, ...]:
        """What the rows of one lesion's methods share."""
        return self.case, self.reader, self.segmentation, self.lesion, self.background

    def numbers_of(self, quantity: str) -> Mapping[str, Any]:
        return vars(self) if quantity == DISPLACEMENT else self.quantities.get(quantity, {})


def grouped(rows: Iterable[Row], key: Callable[[Row], Hashable]) -> list[list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return list(groups.values())


def write_table(rows: Sequence[Row], path: Path) -> None:
    cells = [_cells(row) for row in rows]
    blank = dict.fromkeys(name for row in (_cells(Row("")), *cells) for name in row)
    whole = [
        with_own_columns(blank | ours, row.columns) for ours, row in zip(cells, rows, strict=True)
    ]
    write_csv(whole, path, blank)


def with_own_columns(cells: dict[str, object], own: Mapping[str, str]) -> dict[str, object]:
    """A user's column that has the name of one of ours gets "table_" before it."""
    cells = dict(cells)
    for name, text in own.items():
        while name in cells or name_key(name) in cells:
            name = f"table_{name}"
        cells[name] = text
    return cells


def _cells(row: Row) -> dict[str, object]:
    cells = {name: value for name, value in vars(row).items() if name not in _NOT_COLUMNS}
    for quantity, numbers in row.quantities.items():
        cells |= {f"{quantity}_{name}": value for name, value in numbers.items()}
    return cells | row.verified
