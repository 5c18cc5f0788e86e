"""The console snippets of the manual, run in order."""

import re
import shutil

import pytest
import slicer

from ..formats import truth, writers
from ..scene import phantom
from .desktop import CHECKOUT


def test_the_documented_snippets_run(quick_desktop, small_case_file, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(small_case_file.parent, tmp_path, dirs_exist_ok=True)
    (tmp_path / "sweep").mkdir()
    for plane, iq in enumerate(truth.baseband()):
        writers.write_qiba(tmp_path / "sweep", 100 + plane, iq)
    (tmp_path / "angles.csv").write_text("\n".join(map(str, truth.ANGLE_DEG)))
    phantom.rigid(slicer.mrmlScene).SetName("To MRI")

    names = {"slicer": slicer}
    manual = (CHECKOUT.parent / "docs" / "slicer.md").read_text(encoding="utf-8")
    for snippet in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(snippet, names)
        quick_desktop.settle()

    case, printed = names["case"], capfd.readouterr().out
    assert case.get("transform").GetName() == "To MRI"
    assert names["found"].contrast < -0.3
    assert re.search(r"^Lesion cnn \d\.\d\d", printed, re.MULTILINE)
    assert "Mirror of Lesion" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert quick_desktop.control("caseCombo").currentText() == case.name
    assert quick_desktop.control("opacitySlider").value() == pytest.approx(100 * case.state.opacity)
