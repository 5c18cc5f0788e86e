"""What a result says about how it was made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..core.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class PlaneQuality:
    """One value for each plane, in recorded order, at the time shown. NaN where unknown."""

    correlation: Floats
    """The median over the samples that have an estimate."""
    measured_share: Floats
    """The share of samples that have an estimate."""
    background_um_per_ms: Floats
    """The median speed of the background motion that was removed."""
    dropped_frames: Integers
    """Frames that the file calls usable, but which hold a push or its reverberation."""


@dataclass(frozen=True)
class Provenance:
    """`source` is a local path: show it only when asked."""

    created: str = ""
    source: str | None = None
    versions: Mapping[str, str] = field(default_factory=dict)
    model_sha256: Mapping[str, str] = field(default_factory=dict)
    """By method."""
    read_notes: Mapping[str, str] = field(default_factory=dict)
    """How the file was read: its format, conjugation and the like."""
    processing: Mapping[str, str] = field(default_factory=dict)
    """What the pipeline decided, in words: references, motion filter and the like."""
    motion_filtered: bool = False
    denoised: Sequence[str] | None = None
    """The methods that used neighbouring times and planes. Version 1 did not record them."""
    matched_kernel: tuple[float, float] | None = None
    """The wavelengths and lines of the Loupas kernel that has the edge width of another method."""
