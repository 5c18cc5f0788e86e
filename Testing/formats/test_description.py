import re
from pathlib import Path

import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError, read
from ARFIDisplacementLib.formats import parse_options
from ARFIDisplacementLib.formats.sidecar import keys

from . import truth
from .writers import GEOMETRY, write_mat, write_native

TOML = """
variable = "scan.iq"
axes = ["sample", "line", "frame", "plane"]
angle_deg = "tables/angles.txt"
lateral_mm = "scan.x"
depth_mm = {start = 0, step = 0.077}
time_ms = {start = -0.3, step = 0.1}
unusable_frames = [3]
demodulation_frequency_hz = 5e6
sound_speed_m_s = 1540
probe_radius_mm = 10
"""


@pytest.mark.parametrize("version", ["5", "7.3"])
@pytest.mark.parametrize("entry", ["iq.mat", "iq.toml", "named.toml"])
def test_a_toml_file_describes_a_plain_array(tmp_path, entry, version):
    scan = {"iq": truth.baseband().T, "x": truth.LATERAL_MM}
    write_mat(tmp_path / "iq.mat", {"scan": scan}, version)
    (tmp_path / "Tables").mkdir()
    np.savetxt(tmp_path / "Tables/Angles.txt", truth.ANGLE_DEG)
    (tmp_path / "iq.toml").write_text(TOML, "utf-8-sig")
    (tmp_path / "named.toml").write_text(f'data = "iq.mat"{TOML}')
    acquisition = read(tmp_path / entry)
    np.testing.assert_array_equal(truth.all_iq(acquisition), truth.baseband()[:, [0, 1, 3, 4, 5]])
    np.testing.assert_array_equal(acquisition.fan.angle_deg, truth.ANGLE_DEG)
    assert acquisition.time_ms[3] == 0


def test_options_override_the_sidecar_which_overrides_the_cases_own(tmp_path):
    path = write_native(tmp_path / "case.h5")
    (tmp_path / "case.toml").write_text("probe_radius_mm = 1\nlines_per_push = 2")
    (shared := tmp_path / "rig.toml").write_text("probe_radius_mm = 2")
    cases = read(path), read(path, shared), read(path, shared, probe_radius_mm=3)
    assert [(c.fan.probe_radius_mm, c.lines_per_push) for c in cases] == [(1, 2), (2, 2), (3, 2)]


def test_an_undescribed_array_is_shown_with_the_lines_to_add(tmp_path):
    np.savez(tmp_path / "a.npz", echoes=truth.baseband(), depth_mm=truth.DEPTH_MM)
    with pytest.raises(ArfiError, match=r"echoes \(5 x 6 x 8 x 96\).*a\.toml") as error:
        read(tmp_path / "a.npz")
    asked = parse_options(str(error.value).partition("\n")[2])
    assert {"axes", "time_ms"} <= asked.keys()
    assert not {"variable", "depth_mm"} & asked.keys()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("probe_radius = 10", "Did you mean probe_radius_mm"),
        ('conjugate = "no"', "conjugate = true"),
        ("probe_radius_mm = 10,5", "not valid TOML"),
        ("on_axis_beams = [0, 1]", "counted from 1"),
        ("[probe]\nprobe_radius_mm = 10", "Remove the heading"),
        ("version = 2", "newer release"),
        ("angle_deg = 'absent.csv'", "absent.csv: there is no such file"),
        ("angle_deg = '//server/share/a.csv'", "network"),
        ("midline_deg = nan", "midline_deg"),
        ("first_depth_mm = 2", "depth_mm makes it 0"),
        ("depth_mm = {start = 0, step = 0.077}\nsampling_frequency_hz = 5e6", r"makes it 1e\+07"),
    ],
)
def test_a_wrong_line_is_explained(tmp_path, line, cause):
    (tmp_path / "case.toml").write_text(line)
    with pytest.raises(ArfiError, match=cause):
        read(write_native(tmp_path / "case.h5"))


def test_a_name_that_fits_two_files_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p1").mkdir()
    path = write_native(tmp_path / "p1/case.h5")
    np.savetxt("p1/angles.csv", -truth.ANGLE_DEG)
    assert read(path, angle_deg="angles.csv").fan.angle_deg[0] == 20
    np.savetxt("angles.csv", truth.ANGLE_DEG)
    with pytest.raises(ArfiError, match="Give its full path"):
        read(path, angle_deg="angles.csv")


@pytest.mark.parametrize("names", [("a_-2", "a_-1"), ("a1.25", "a1.5")])
def test_planes_whose_names_are_angles_need_their_order(tmp_path, names):
    for name, iq in zip(names, truth.baseband(), strict=False):
        np.save(tmp_path / f"{name}.npy", iq)
    options = GEOMETRY | {"axes": ["frame", "line", "sample"], "angle_deg": [0, 1]}
    with pytest.raises(ArfiError, match="comes first"):
        read(tmp_path, data="a*.npy", **options)
    acquisition = read(tmp_path, data=[f"{name}.npy" for name in names], **options)
    np.testing.assert_array_equal(truth.all_iq(acquisition), truth.baseband()[:2])


def test_the_manual_has_every_key_and_its_examples_work(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/formats.md").read_text("utf-8")
    assert [key for key in keys.KEYS if f"`{key}`" not in manual] == []
    monkeypatch.chdir(tmp_path)
    np.save("iq.npy", truth.baseband())
    np.savetxt("angles.csv", truth.ANGLE_DEG)
    Path("iq.toml").write_text(re.findall(r"(?s)```toml(.*?)```", manual)[0])
    for snippet in re.findall(r"(?s)```python(.*?)```", manual):
        exec(snippet, {})
    np.testing.assert_array_equal(truth.all_iq(read("case.h5")), truth.all_iq(read("iq.npy")))


def test_every_example_is_a_valid_line():
    assert parse_options(keys.lines(keys.KEYS)).keys() == keys.KEYS.keys() - {"version"}
