"""The rules of CONTRIBUTING.md that a program can check."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import ARFIDisplacementLib as arfi

LIBRARY = Path(arfi.__file__).parent
FOLDERS = [
    *("core", "executors", "formats", "estimators", "scan_conversion", "figures", "result"),
    *("pipeline", "contrast", "verification", "simulation", "review", "batch", "scene", "cli"),
]


def test_each_folder_imports_only_those_before_it():
    assert {path.parent.name for path in LIBRARY.glob("*/__init__.py")} == set(FOLDERS)
    for path in LIBRARY.glob("*/**/*.py"):
        package = path.relative_to(LIBRARY.parent).parent.parts
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                module = resolve_name("." * node.level + (node.module or ""), ".".join(package))
                used = {f"{module}.{each.name}".split(".")[1] for each in node.names}
                assert not used & set(FOLDERS[FOLDERS.index(package[1]) + 1 :]), path


def test_type_checkers_see_the_names_that_load_on_first_use():
    tree = ast.parse((LIBRARY / "__init__.py").read_text("utf-8"))
    seen = {
        node.names[0].name: node.module
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.level
    }
    assert seen == arfi._MODULE_OF
    assert all(getattr(arfi, name) for name in seen)


def test_importing_loads_no_dependency():
    code = "import sys, ARFIDisplacementLib; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
