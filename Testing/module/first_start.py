"""Start the module in a fresh Python, where packages really are missing. Prints what happened.

Arguments: the module's folder, then the packages. The working folder holds `case.h5`.
"""

import json
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import gettempdir

import slicer

from .desktop import running_desktop


def decline_everywhere(desktop):
    """Each way in must ask first, and not stumble over a missing import."""
    desktop.agrees_to_install = False
    desktop.click("installButton")
    desktop.open("case.h5")
    desktop.drop("case.h5")
    desktop.samples["Simulated ARFI sphere"]()
    logic = desktop.module.ARFIDisplacementLogic()
    for call in (logic.load, logic.loadSegments, logic.writeReport):
        with suppress(sys.modules["ARFIDisplacementLib"].ArfiError):
            call("case.h5")


if __name__ == "__main__":
    with running_desktop(
        slicer.vtkMRMLScene(), gettempdir(), Path(sys.argv[1]), sys.argv[2:]
    ) as desktop:
        facts = {
            "loaded": sorted(name for name, module in sys.modules.items() if module),
            "offers_install": not desktop.control("installFrame").isHidden(),
            "library": sys.modules["ARFIDisplacementLib"].__file__,
        }
        decline_everywhere(desktop)
        facts["declined"] = desktop.times_asked
        desktop.agrees_to_install = True
        desktop.drop("case.h5")
        desktop.settle()
        facts["can_apply"] = desktop.control("applyButton").isEnabled()
    print(json.dumps(facts))
