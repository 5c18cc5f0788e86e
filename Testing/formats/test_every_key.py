"""Every key against every reader: it changes what is read, or an error names it."""

import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError, read
from ARFIDisplacementLib.formats import registry
from ARFIDisplacementLib.formats.sidecar.keys import KEYS

from . import truth, writers
from .writers import GEOMETRY

AXES = ["frame", "line", "sample"]
ONE_PLANE = GEOMETRY | {"angle_deg": None}
TURNED = {"angle_deg": 15, "probe_radius_mm": 10}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("every_key")
    writers.write_duke_bmode(folder / "b.h5", np.ones((1, 8, 96)), [3.0], truth.LATERAL_MM)
    return folder


@pytest.fixture(scope="module")
def cases(folder):
    iq, picture = truth.baseband()[3], np.arange(768).astype("u1").reshape(1, 8, 96)
    np.save(folder / "iq.npy", iq)
    np.save(folder / "beams.npy", iq.reshape(6, 2, 4, 96))
    np.save(folder / "rf.npy", truth.analytic_echoes(truth.DEPTH_MM / 2)[3].real)
    swif = {"on_axis_beams": [2, 3, 4, 5], "lateral_mm": {"start": 0, "step": 0.25}}
    rf = {"axes": AXES, "rf": True, "depth_mm": truth.DEPTH_MM / 2}
    return {
        "native": (writers.write_native(folder / "a.h5", iq=iq[None], angle_deg=[15]), {}),
        "plain": (folder / "iq.npy", ONE_PLANE | {"axes": AXES}),
        "beams": (folder / "beams.npy", ONE_PLANE | {"axes": ["frame", "push", "beam", "sample"]}),
        "rf": (folder / "rf.npy", ONE_PLANE | rf),
        "swif": (writers.write_swif(folder, 1, iq), swif),
        "qiba": (writers.write_qiba(folder, 2, iq), {}),
        "uff": (writers.write_uff(folder / "a.uff", iq * truth.carrier()), ONE_PLANE),
        "result": (writers.write_duke_result(folder / "res.mat", abs(iq)), {}),
        "bmode": (writers.write_duke_bmode(folder / "c.h5", picture, [15.0], truth.LATERAL_MM), {}),
    }


def other_value(key, case, folder):
    frames = 9 if case.notes["format"] == "Siemens SWIF" else 6
    return {
        "version": 2,
        "data": str(folder / "b.h5"),
        "variable": "other",
        "axes": ["line", "frame", "sample"],
        "rf": case.notes.get("rf") != "true",
        "angle_deg": 7,
        "angle_column": 2,
        "angle_unit": "rad",
        "counts_per_turn": 1000,
        "lateral_mm": {"start": 1, "step": 0.3},
        "push_lateral_mm": 0.4,
        "beam_offset_mm": [0.1, 0.3],
        "depth_mm": {
            "start": 2,
            "step": np.diff(case.fan.depth_mm)[0] / (1 + ("rf" in case.notes)),
        },
        "sampling_frequency_hz": 11e6,
        "first_depth_mm": 3,
        "time_ms": 0.2 * np.arange(frames) - 0.3,
        "time_unit": "s",
        "push_duration_ms": 0.05,
        "unusable_frames": 6,
        "demodulation_frequency_hz": 5.2e6,
        "sound_speed_m_s": 1500,
        "probe_radius_mm": 12,
        "lines_per_push": 2,
        "on_axis_beams": [2, 3],
        "conjugate": case.notes.get("conjugate") != "true",
        "carrier_kept": case.notes.get("carrier_kept") != "true",
        "angles_towards": "left",
        "lateral_towards": "handle",
        "midline_deg": 4,
        "bmode": str(folder / "b.h5"),
        "bmode_angle_deg": 9,
        "bmode_angle_offset_deg": 1,
        "bmode_scale": "linear",
    }[key]


def contents(case):
    """All that the pipeline takes from a case. Its notes are left out: they only record."""
    found = [*vars(case.fan).values(), case.time_ms]
    if hasattr(case, "read_iq"):
        found += [truth.all_iq(case), case.usable, *vars(case.sampling).values()]
        found += [case.lines_per_push, case.push_lateral_mm]
    elif case.read_displacement:
        found += [case.read_displacement(0), case.push_lateral_mm]
    if case.bmode:
        found += [*vars(case.bmode.fan).values(), case.bmode.read_envelope(0)]
    return [np.asarray(each).tolist() for each in found]


READERS = ["native", "plain", "beams", "rf", "swif", "qiba", "uff", "result", "bmode"]


def test_no_reader_is_left_out(cases):
    assert {registry.reader_of(cases[name][0]) for name in READERS} == set(registry.READERS)


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("reader", READERS)
def test_a_key_changes_the_case_or_is_refused(cases, folder, reader, key):
    path, options = cases[reader]
    before = read(path, **options | TURNED)
    try:
        after = read(path, **options | TURNED | {key: other_value(key, before, folder)})
    except ArfiError as error:
        cause = str(error).removeprefix(str(path))
    else:
        assert contents(after) != contents(before)
        return
    named_as = {"version": "newer release", "axes": "axes|value", "time_unit": "time_ms"}
    assert any(word in cause for word in [key, *named_as.get(key, key).split("|")])
