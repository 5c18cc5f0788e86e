"""From a checkout or a built extension, with or without the dependencies."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from ARFIDisplacementLib.core.errors import ArfiError

from .desktop import CHECKOUT

ROOT = CHECKOUT.parent
NOT_IN_SLICER = (
    "click",
    "cloudpickle",
    "h5py",
    "isal",
    "jinja2",
    "matplotlib",
    "nibabel",
    "nrrd",
    "onnxruntime",
    "tqdm",
    "xxhash",
)

# Like Slicer's macro, it copies each file to its relative path under one folder.
SLICER_CONFIG = """
foreach(name USE_FILE EXTENSION_GENERATE_CONFIG EXTENSION_CPACK)
  set(Slicer_${name} ${CMAKE_CURRENT_LIST_DIR}/empty.cmake)
endforeach()
macro(slicerMacroBuildScriptedModule)
  cmake_parse_arguments(MY WITH_GENERIC_TESTS NAME "SCRIPTS;RESOURCES" ${ARGN})
  foreach(file ${MY_SCRIPTS} ${MY_RESOURCES})
    configure_file(${file} ${CMAKE_BINARY_DIR}/qt-scripted-modules/${file} COPYONLY)
  endforeach()
endmacro()
"""


def first_start(module_folder, case_file):
    """Without the packages that Slicer lacks, and without the checkout on the path."""
    command = [sys.executable, "-P", "-m", "module.first_start", module_folder, *NOT_IN_SLICER]
    paths = case_file.parent / "paths"
    shutil.copytree(Path(__file__).parent, paths / "module")
    environment = os.environ | {"PYTHONPATH": str(paths)}
    return json.loads(subprocess.check_output(command, cwd=case_file.parent, env=environment))


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in files if "__pycache__" not in path.parts}


@pytest.fixture
def case_file(small_case_file, tmp_path):
    return Path(shutil.copy(small_case_file, tmp_path))


def test_a_checkout_loads_without_its_dependencies_and_asks_for_them(case_file):
    facts = first_start(CHECKOUT, case_file)
    assert facts["offers_install"]
    assert facts["declined"] == 7
    assert facts["can_apply"], "without a restart"
    assert Path(facts["library"]).is_relative_to(ROOT)
    assert not {"scipy", "ARFIDisplacementLib.scene.presenter"} & set(facts["loaded"])


@pytest.mark.skipif(not shutil.which("cmake"), reason="CMake is absent")
def test_the_built_extension_holds_the_library_and_its_models(case_file, tmp_path):
    (tmp_path / "SlicerConfig.cmake").write_text(SLICER_CONFIG)
    (tmp_path / "empty.cmake").touch()
    command = ["cmake", "-S", ROOT, "-B", tmp_path / "build", f"-DSlicer_DIR={tmp_path}"]
    subprocess.run(command, check=True, capture_output=True)
    built = tmp_path / "build" / "qt-scripted-modules"
    assert files_in(built / "ARFIDisplacementLib") == files_in(ROOT / "ARFIDisplacementLib")
    assert [path.name for path in built.glob("*.py")] == ["ARFIDisplacement.py"]
    assert (built / "Resources" / "Icons" / "ARFIDisplacement.png").exists()
    assert Path(first_start(built, case_file)["library"]).is_relative_to(built)


def test_nothing_is_installed_unasked_and_slicers_packages_are_pinned(quick_desktop):
    desktop = quick_desktop
    desktop.missing_packages, desktop.agrees_to_install = ["some_package"], False
    desktop.click("installButton")
    assert desktop.errors == [], "saying no is no error"
    with pytest.raises(ArfiError, match="cannot work until"):
        desktop.module.ARFIDisplacementLogic().load("case.h5")
    assert desktop.pip_runs == []

    desktop.agrees_to_install = True
    desktop.click("installButton")
    ((requirements, constraints),) = desktop.pip_runs
    assert set(constraints.split()) == {
        f"{n}=={version(n)}" for n in ("numpy", "scipy", "SimpleITK", "vtk")
    }
    names = {requirement.name.lower() for requirement in requirements}
    assert "onnxruntime" in names
    assert not names & {"slicer", "slicer-core", "tensorflow", "numba"}
    assert desktop.control("installFrame").isHidden()


@pytest.mark.parametrize(
    ("name", "folder", "is_installed"),
    [
        ("onnxruntime-gpu", "onnxruntime", False),
        ("onnxruntime_directml", "onnxruntime", False),
        ("onnxruntime-extensions", "onnxruntime_extensions", True),
    ],
)
def test_another_build_of_onnx_runtime_is_left_alone(
    quick_desktop, tmp_path, monkeypatch, name, folder, is_installed
):
    site = tmp_path / "site"
    (record := site / f"{name.replace('-', '_')}-1.20.dist-info").mkdir(parents=True)
    (record / "METADATA").write_text(f"Name: {name}\nVersion: 1.20\n")
    (record / "RECORD").write_text(f"{folder}/LICENSE,,\n")
    (site / folder).mkdir()
    (site / folder / "LICENSE").touch()
    monkeypatch.syspath_prepend(site)
    quick_desktop.missing_packages = ["some_package"]
    quick_desktop.click("installButton")
    names = {requirement.name for requirement in quick_desktop.pip_runs[0][0]}
    assert ("onnxruntime" in names, "h5py" in names) == (is_installed, True)


def test_the_extensions_index_finds_literal_addresses_of_pictures_that_exist():
    """Its check reads CMakeLists.txt as text, and downloads what it finds."""
    repository = json.loads((ROOT / "ARFIDisplacement.json").read_text())["scm_url"]
    assert repository.rpartition("/")[2].startswith("Slicer")
    files = repository.replace("github.com", "raw.githubusercontent.com") + "/main/"
    text = (ROOT / "CMakeLists.txt").read_text()
    for key in ("ICONURL", "SCREENSHOTURLS"):
        (address,) = re.findall(rf'set\(EXTENSION_{key} "(https://[^"$]+)"\)', text)
        assert (ROOT / address.removeprefix(files)).is_file()


def test_an_install_that_fails_is_reported(quick_desktop, monkeypatch):
    def fail(*_, **__):
        raise subprocess.CalledProcessError(1, "pip")

    quick_desktop.missing_packages = ["some_package"]
    monkeypatch.setattr("slicer.packaging.pip_ensure", fail)
    quick_desktop.click("installButton")
    assert "'pip' returned non-zero" in quick_desktop.errors.pop()


def test_the_self_test_passes_and_spares_the_sample_case(quick_desktop, tmp_path):
    (tmp_path / "simulated_prostate.h5").write_text("in use")
    test = quick_desktop.module.ARFIDisplacementTest()
    test.setUp()
    test.test_simulatedLesionIsFoundStiff()
    assert quick_desktop.module.ARFIDisplacementLogic().case.updater.measurements
    assert (tmp_path / "simulated_prostate.h5").read_text() == "in use"
