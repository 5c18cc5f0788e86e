"""The range of scanners that a network is trained for."""

import tomllib
from dataclasses import dataclass, fields
from pathlib import Path

from ARFIDisplacementLib.core.errors import ArfiError

Range = tuple[float, float]


@dataclass(frozen=True)
class Probe:
    """Each setting's lowest and highest value. The defaults are those of the shipped CNN."""

    carrier_hz: Range = (2.5e6, 12e6)
    samples_per_period: Range = (0.7, 16.0)
    line_spacing_mm: Range = (0.05, 0.8)
    snr_db: Range = (2.0, 52.0)
    axial_sigma_wavelengths: Range = (0.19, 1.0)
    lateral_sigma_wavelengths: Range = (0.3, 2.0)
    elevation_sigma_wavelengths: Range = (0.7, 2.8)

    @classmethod
    def read(cls, path: Path) -> "Probe":
        """Read a TOML file in which each setting is one value or `[low, high]`."""
        try:
            table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except ValueError as error:
            raise ArfiError(f"{path}: not a TOML file ({error}). Correct that line.") from error
        return cls(**{name: _checked_range(path, name, value) for name, value in table.items()})


_LIMITS = {
    "carrier_hz": (5e5, 5e7),
    "samples_per_period": (0.4, 64),
    "line_spacing_mm": (0.01, 2),
    "snr_db": (-5, 80),
} | {f"{axis}_sigma_wavelengths": (0.1, 6) for axis in ("axial", "lateral", "elevation")}


def _checked_range(path: Path, name: str, value: object) -> Range:
    if name not in _LIMITS:
        known = ", ".join(field.name for field in fields(Probe))
        raise ArfiError(f"{path}: there is no setting {name}. Choose from {known}.")
    lowest, highest = _LIMITS[name]
    match value if isinstance(value, list) else [value, value]:
        case [int() | float() as low, int() | float() as high] if lowest <= low <= high <= highest:
            return float(low), float(high)
    raise ArfiError(
        f"{path}: {name} is {value}. Give a number or [low, high], from {lowest:g} to {highest:g}."
    )
