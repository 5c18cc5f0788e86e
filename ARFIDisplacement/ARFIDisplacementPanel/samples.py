"""Simulated cases in the Sample Data module. Nothing is downloaded."""

from pathlib import Path
from typing import Any

import slicer

from . import session
from .logic import ConsoleLogic

_PHANTOMS = {"Simulated ARFI prostate": "prostate", "Simulated ARFI sphere": "sphere"}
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
    slicer.util.selectModule("ARFIDisplacement")
    with session.errorsShown():
        ConsoleLogic().loadSample(_PHANTOMS[source.sampleName], wait=False)
