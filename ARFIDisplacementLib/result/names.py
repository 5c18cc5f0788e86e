"""What a result's volumes are called. A volume's file is its name with `.nrrd`."""

from ..core.settings import METHOD_CHOICES

RESULT_FILE = "result.h5"
MATCHED_LOUPAS = "loupas_matched"
"""The method name of Loupas at the CNN's edge width."""
IMPORTED = "imported"
"""The method name of displacement that was estimated elsewhere."""

UNIT_OF_KIND = {
    "displacement_": "µm",
    "std_": "µm",
    "peak_": "µm",
    "time_to_peak_": "ms",
    "normalized_": "",
    "difference": "µm",
    "correlation": "",
    "confidence": "",
    "bmode": "dB",
}
"""Kinds that end in an underscore are followed by a method's name."""


def method_of(name: str) -> str:
    """Empty for a volume that belongs to no one method."""
    return next((name.removeprefix(kind) for kind in UNIT_OF_KIND if name.startswith(kind)), "")


def unit_of(name: str) -> str:
    return next((unit for kind, unit in UNIT_OF_KIND.items() if name.startswith(kind)), "")


def possible_files() -> set[str]:
    """Every file that some result writes."""
    methods = {*METHOD_CHOICES, MATCHED_LOUPAS, IMPORTED} - {"both"}
    return {RESULT_FILE} | {
        f"{kind}{method}.nrrd"
        for kind in UNIT_OF_KIND
        for method in (methods if kind.endswith("_") else [""])
    }
