"""What spoils a real scan. Each trouble has a switch, and all are off by default."""

from dataclasses import dataclass, fields

import numpy as np

from ..core.errors import ArfiError


@dataclass(frozen=True)
class Troubles:
    """Levels in dB are relative to the echo of ordinary tissue. The seed places each trouble.

    Examples
    --------
    >>> Troubles(clutter_db=-20, dead_lines=2).names
    ['clutter_db', 'dead_lines']
    """

    attenuation_db_cm_mhz: float = 0.0
    clutter_db: float | None = None  # still echoes everywhere, in patches
    reverberation_db: float | None = None  # still bands at the probe, which fade with depth
    air_gaps: int = 0
    planes_without_contact: int = 0
    dead_lines: int = 0  # the same in every plane
    dropout_share: float = 0.0  # of the frames, each of which loses a few lines
    clipping_db: float | None = None  # the largest I or Q that is stored
    breathing_um_per_ms: float = 0.0  # peak velocity
    acceleration_um_per_ms2: float = 0.0  # peak, of the quicker motion that rides on breathing
    pulsation_um_per_ms: float = 0.0  # peak velocity at a vessel

    def __post_init__(self) -> None:
        for name in self.names:
            value = getattr(self, name)
            if not np.isfinite(value) or (value < 0 and not name.endswith("_db")):
                raise ArfiError(
                    f"{name} is {value}. Give a finite number; only dB may be negative."
                )

    @property
    def names(self) -> list[str]:
        """The troubles that are switched on."""
        return [each.name for each in fields(self) if getattr(self, each.name) != each.default]


def random_troubles(seed: int) -> Troubles:
    """A mix such as a clinic sees: always attenuation, clutter and breathing, and often more."""
    rng = np.random.default_rng([seed, 6])

    def sometimes(odds: float, low: float, high: float) -> float | None:
        value = rng.uniform(low, high)
        return value if rng.random() < odds else None

    return Troubles(
        attenuation_db_cm_mhz=rng.uniform(0.4, 0.9),
        clutter_db=rng.uniform(-35, -18),
        reverberation_db=sometimes(0.5, -12, 3),
        air_gaps=int(sometimes(0.4, 1, 3) or 0),
        planes_without_contact=int(sometimes(0.25, 1, 4) or 0),
        dead_lines=int(sometimes(0.35, 1, 4) or 0),
        dropout_share=sometimes(0.2, 0.01, 0.08) or 0.0,
        clipping_db=sometimes(0.35, 10, 18),
        breathing_um_per_ms=rng.uniform(0.5, 4),
        acceleration_um_per_ms2=sometimes(0.6, 0.03, 0.3) or 0.0,
        pulsation_um_per_ms=sometimes(0.5, 1, 4) or 0.0,
    )
