"""Real MRML, from slicer-core."""

from importlib.util import find_spec

import pytest

collect_ignore_glob = [] if find_spec("slicer_core") else ["*"]


@pytest.fixture
def application(capfd):
    """Fails the test if Slicer's code logs a warning or an error."""
    from ARFIDisplacementLib.scene.headless import headless_application

    with headless_application() as application:
        yield application
    # ONNX Runtime looks for graphics cards, and under Wine finds no driver.
    assert capfd.readouterr().err.replace("Failed to create DXGI factory.", "").strip() == ""


@pytest.fixture
def scene(application):
    return application.GetMRMLScene()


@pytest.fixture
def presenter(scene):
    from ARFIDisplacementLib.scene.presenter.presenter import Presenter

    from .phantom import inline_job

    presenter = Presenter(scene, inline_job)
    yield presenter
    presenter.close()


@pytest.fixture(scope="session")
def known_result_file(tmp_path_factory):
    from .phantom import known_result

    path = tmp_path_factory.mktemp("known") / "result.h5"
    known_result().save(path)
    return path


@pytest.fixture
def case(presenter, known_result_file):
    presenter.open(known_result_file, {})
    presenter.wait()
    return presenter.case


@pytest.fixture
def segmented_case(presenter, case):
    from .phantom import both_balls

    case.add_segments(both_balls())
    presenter.wait()
    return case
