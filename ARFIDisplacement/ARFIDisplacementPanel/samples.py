"""Simulated cases in the Sample Data module. Nothing is downloaded."""

from pathlib import Path
from typing import Any

from . import session
from .logic import ConsoleLogic
from .navigation import showModule

_PHANTOMS = {f"Simulated ARFI {name}": name for name in ("prostate", "sphere", "waves")}
_ICONS = Path(__file__).parents[1] / "Resources" / "Icons"


def register() -> None:
    import SampleData

    for name, phantom in _PHANTOMS.items():
        SampleData.SampleDataLogic.registerCustomSampleDataSource(
            category="ARFI Displacement",
            sampleName=name,
            thumbnailFileName=str(_ICONS / f"{phantom}.png"),
            uris=[],
            fileNames=[],
            customDownloader=_simulate,
        )


def _simulate(source: Any) -> None:
    showModule("ARFIDisplacement")
    with session.errorsShown():
        ConsoleLogic().loadSample(_PHANTOMS[source.sampleName], wait=False)
