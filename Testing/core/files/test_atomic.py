import errno
import os

import pytest

from ARFIDisplacementLib import ArfiError
from ARFIDisplacementLib.core.files.atomic import atomic_file


def test_a_full_disk_names_the_file_and_leaves_it_as_it_was(tmp_path):
    def fill_the_disk():
        with atomic_file(page) as draft:
            draft.write_text("half")
            raise OSError(errno.ENOSPC, "No space left on device")

    (page := tmp_path / "report.html").write_text("earlier")
    with pytest.raises(OSError, match=r"report\.html.*disk is full"):
        fill_the_disk()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_denied_folder_is_tried_once_and_not_called_full(tmp_path, monkeypatch):
    attempts = []

    def deny(path, *_, **__):
        attempts.append(path)
        raise PermissionError(errno.EACCES, "Access is denied", str(path))

    monkeypatch.setattr("os.mkdir", deny)
    with pytest.raises(ArfiError, match="permission is denied") as caught:
        atomic_file(tmp_path / "a.h5").__enter__()
    assert "space" not in str(caught.value)
    assert len(attempts) <= 2


def test_a_draft_is_short_and_has_the_permissions_of_any_other_folder(tmp_path):
    """On Windows, a file keeps those of the folder in which it was made."""
    (tmp_path / "plain").mkdir()
    with atomic_file(tmp_path / "a") as outer, atomic_file(outer) as inner:
        assert inner.parent.stat().st_mode == (tmp_path / "plain").stat().st_mode
        assert len(str(inner)) - len(str(tmp_path / "a")) == 13
        inner.touch()


def test_an_input_that_fails_during_a_write_is_the_one_that_is_named(tmp_path):
    with (
        pytest.raises(ArfiError, match=r"plane\.bin: it cannot be read"),
        atomic_file(tmp_path / "a.h5"),
    ):
        (tmp_path / "plane.bin").read_bytes()


def test_a_folder_is_not_replaced_by_a_file(tmp_path):
    with pytest.raises(ArfiError, match="a folder"), atomic_file(tmp_path):
        pass


@pytest.mark.skipif(os.name != "nt", reason="Only Windows keeps an open file from being replaced")
def test_a_file_that_is_open_elsewhere_is_said_to_be(tmp_path):
    with (
        (tmp_path / "a.csv").open("w"),
        pytest.raises(ArfiError, match="another program has it open"),
        atomic_file(tmp_path / "a.csv") as draft,
    ):
        draft.touch()
