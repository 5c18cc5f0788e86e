"""The scripted module, on real MRML and a stand-in for the desktop application."""

import pytest

from ..scene.conftest import application, collect_ignore_glob, known_result_file, scene

__all__ = ["application", "collect_ignore_glob", "known_result_file", "scene"]


@pytest.fixture
def desktop(scene, tmp_path):
    """Long work runs in real child processes."""
    from .desktop import running_desktop

    with running_desktop(scene, tmp_path) as desktop:
        yield desktop
    assert desktop.errors == []
    assert desktop.views.errors == []


@pytest.fixture
def quick_desktop(desktop, monkeypatch):
    """Long work runs in this process, and the timer does not wait."""
    from ..scene.phantom import inline_job

    monkeypatch.setattr("ARFIDisplacementLib.executors.Job", inline_job)
    monkeypatch.setattr(desktop.module.session, "_STEP_MS", 0)
    return desktop


@pytest.fixture
def reviewing(quick_desktop, known_result_file):
    quick_desktop.open(known_result_file.parent)
    return quick_desktop
