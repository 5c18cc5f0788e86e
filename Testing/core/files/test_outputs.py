"""What a command may delete, what it moves aside, and what it must not touch."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ARFIDisplacementLib import ArfiError
from ARFIDisplacementLib.core.files.outputs import replacing_files

NAMES = st.sampled_from(["a.csv", "b.html", "c.nrrd"])


def write(folder, files, **options):
    with replacing_files(folder, **options) as draft:
        for name, text in files.items():
            (draft / name).write_text(text)


def texts(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@given(st.lists(st.tuples(st.sampled_from(["user", "write", "remove"]), NAMES), max_size=10))
def test_in_any_order_the_users_work_stays_and_ours_does_not_pile_up(tmp_path_factory, steps):
    folder, current, kept = tmp_path_factory.mktemp("out"), {}, []
    for number, (who, name) in enumerate(steps):
        text = f"{who:6}{number}"
        if who != "user" and current.get(name, "").startswith("user"):
            kept.append(current[name])
        current[name] = text
        if who == "user":
            (folder / name).write_text(text)
        elif who == "write":
            write(folder, {name: text})
        else:
            write(folder, {}, outdated=[name])
            del current[name]
    found = texts(folder)
    assert {name: text for name, text in found.items() if "/" not in name} == current
    assert sorted(text for name, text in found.items() if "/" in name) == sorted(kept)


def test_an_edit_that_keeps_the_size_and_the_time_is_noticed(tmp_path, caplog):
    write(tmp_path, {"table.csv": "1"})
    before = (tmp_path / "table.csv").stat()
    (tmp_path / "table.csv").write_text("2")
    os.utime(tmp_path / "table.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    write(tmp_path, {"table.csv": "3"})
    assert texts(tmp_path) == {"table.csv": "3", "earlier-1/table.csv": "2"}
    assert "earlier-1" in caplog.text


def test_only_the_file_that_the_user_named_is_replaced(tmp_path):
    for name in ("x.h5", "x.seg.nrrd"):
        (tmp_path / name).write_text("mine")
    write(tmp_path, {"x.h5": "new", "x.seg.nrrd": "new"}, named=["x.h5"])
    assert texts(tmp_path) == {"x.h5": "new", "x.seg.nrrd": "new", "earlier-1/x.seg.nrrd": "mine"}


@pytest.mark.parametrize("named", [[], ["data"]])
@pytest.mark.parametrize("way", ["itself", "link to it", "it is a link", "hard link", "inside"])
def test_an_input_is_never_replaced_or_moved_by_whatever_way_it_is_reached(tmp_path, way, named):
    if "link" in way and os.name == "nt":
        pytest.skip("Links need a privilege on Windows")
    (out := tmp_path / "out").mkdir()
    target, other = out / "data", tmp_path / "other"
    source = {"itself": out / ".." / "out" / "data", "inside": target / "plane"}.get(way, other)
    if way == "inside":
        target.mkdir()
    if way == "link to it":
        other.symlink_to(target)
    source.write_text("echoes")
    if way == "it is a link":
        target.symlink_to(other)
    if way == "hard link":
        target.hardlink_to(other)
    before = texts(tmp_path)
    with pytest.raises(ArfiError, match="part of the input"):
        write(out, {"data": "new", "more": "new"}, inputs=[source], named=named)
    assert texts(tmp_path) == before


def test_an_outdated_file_of_ours_stays_if_it_is_an_input(tmp_path):
    write(tmp_path, {"a": "1", "b": "2"})
    write(tmp_path, {"c": "3"}, outdated=["a", "b"], inputs=[tmp_path / "a", tmp_path])
    assert texts(tmp_path) == {"a": "1", "c": "3"}


def test_the_manifest_of_release_0_1_is_honoured(tmp_path):
    files = {}
    for name in ("same", "changed"):
        (tmp_path / name).write_text("old")
        files[name] = [3, (tmp_path / name).stat().st_mtime_ns]
    (tmp_path / ".arfi-run.json").write_text(json.dumps({"version": 1, "files": files}))
    (tmp_path / "changed").write_text("edited")
    write(tmp_path, {}, outdated=files)
    assert texts(tmp_path) == {"earlier-1/changed": "edited"}


@pytest.mark.parametrize("manifest", ["", "[]", '{"version": 1, "files": {"a": 3}}'])
def test_with_a_damaged_manifest_nothing_is_deleted(tmp_path, manifest):
    write(tmp_path, {"a": "1"})
    (tmp_path / ".arfi-run.json").write_text(manifest)
    write(tmp_path, {"a": "2"})
    assert texts(tmp_path) == {"a": "2", "earlier-1/a": "1"}
