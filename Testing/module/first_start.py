"""Start the module in the folder given, in a fresh Python. Prints what that took and loaded."""

import json
import sys
import time
from pathlib import Path
from tempfile import gettempdir

import slicer

from .desktop import running_desktop

if __name__ == "__main__":
    folder, absent = Path(sys.argv[1]), sys.argv[2:]
    sys.modules.update(dict.fromkeys(absent))
    with running_desktop(slicer.vtkMRMLScene(), gettempdir(), folder) as desktop:
        loaded = sorted(name for name, module in sys.modules.items() if module)
        desktop.missing_packages, began = bool(absent), time.perf_counter()
        offers_install = not desktop.control("installFrame").isHidden()
        facts = {
            "load_s": desktop.load_s,
            "panel_s": time.perf_counter() - began,
            "loaded": loaded,
            "offers_install": offers_install,
            "library": sys.modules["ARFIDisplacementLib"].__file__,
            "takes_case": desktop.module.ARFIDisplacementFileReader(None).canLoadFileConfidence(
                "case.h5"
            ),
        }
    print(json.dumps(facts))
