import errno

import pytest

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
