"""The temporary result file holds a patient's data, so it must not be left behind."""

import gc

import numpy as np

from ARFIDisplacementLib import Result
from ARFIDisplacementLib.scene.nodes import bridge
from ARFIDisplacementLib.scene.nodes.archive import Archive

from .phantom import known_result


def test_the_file_is_shared_while_in_use_and_goes_with_its_last_user():
    archive = Archive()
    path = archive.path
    known_result().save(path)
    loaded = Result.load(path)
    image = archive.to_image()
    assert Result.load(path).methods == loaded.methods, "as a child process opens it"
    del archive
    assert bridge.from_image(image).tobytes().startswith(b"\x89HDF")
    del image, loaded
    bridge.to_image(np.zeros((1, 1, 1)))  # VTK lets go of an array when it takes the next.
    gc.collect()
    assert not path.exists()
    Archive()
    assert not path.parent.exists()
