"""However the same sweep is stored, it reads the same."""

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ARFIDisplacementLib import read

from . import truth
from .writers import GEOMETRY, write_mat, write_native

AXES = ["plane", "frame", "line", "sample", "iq"]


@given(
    dtype=st.sampled_from(["<i2", ">i2", "<i4", ">i8", "<f4", ">f4", "<f8", ">f8", "<u2", ">u4"]),
    lines=st.permutations(range(8)),
    depth_step=st.sampled_from([1, -1]),
    turns=st.lists(st.integers(-1, 2), min_size=5, max_size=5),
    vector_shape=st.sampled_from([(-1,), (1, -1), (-1, 1)]),
    chunks=st.none() | st.tuples(*(st.integers(min(n, 3) - 1, n) for n in (5, 6, 8, 96, 2))),
    filters=st.fixed_dictionaries(
        {
            "compression": st.sampled_from([None, "gzip", "gzip", "lzf"]),
            "shuffle": st.booleans(),
            "fletcher32": st.sampled_from([False, False, True]),
        }
    ),
    frames=st.sets(st.integers(0, 5), min_size=1).map(sorted),
)
def test_native_files(
    tmp_path_factory, dtype, lines, depth_step, turns, vector_shape, chunks, filters, frames
):
    iq = truth.pairs(truth.baseband())[:, :, lines, ::depth_step] + (32768 if "u" in dtype else 0)
    axes = {
        "angle_deg": (truth.ANGLE_DEG + 360 * np.array(turns)).astype(">i2"),
        "lateral_mm": truth.LATERAL_MM[lines],
        "depth_mm": truth.DEPTH_MM[::depth_step].astype(">f4"),
        "time_ms": truth.TIME_MS,
    }
    axes = {name: values.reshape(vector_shape) for name, values in axes.items()}
    path = tmp_path_factory.mktemp("native") / "Простата 前立腺.H5"
    acquisition = read(
        write_native(path, {"chunks": chunks} | filters, iq=iq.astype(dtype), **axes)
    )
    for plane in (4, 0, 1):
        block = acquisition.read_iq(plane, frames)
        assert block.dtype == np.complex64
        np.testing.assert_array_equal(block, truth.baseband()[plane, frames])
    for name in ("angle_deg", "lateral_mm", "depth_mm"):
        np.testing.assert_allclose(getattr(acquisition.fan, name), GEOMETRY[name], rtol=1e-6)


@pytest.mark.parametrize("gain", [1e-200, 1e-25, 1e-3, 1e25, 1e200])
def test_any_gain(tmp_path, gain):
    iq = truth.pairs(truth.baseband()).astype(float) * gain
    found = truth.shift_um(read(write_native(tmp_path / "case.h5", iq=iq)))
    np.testing.assert_allclose(found, truth.displacement_um()[:, -1, :, 0], atol=0.3)


@pytest.mark.parametrize(
    "changes",
    [
        {"iq": truth.baseband()},
        {"iq": truth.pairs(truth.baseband()).astype(float) + 32768},
        {"depth_mm": truth.DEPTH_MM.round(2)},
    ],
    ids=["complex", "unsigned counts as doubles", "rounded depths"],
)
def test_what_an_export_does_to_a_native_file(tmp_path, changes):
    acquisition = read(write_native(tmp_path / "case.h5", **changes))
    np.testing.assert_array_equal(truth.all_iq(acquisition), truth.baseband())
    np.testing.assert_allclose(acquisition.fan.depth_mm, truth.DEPTH_MM, atol=1e-3)


@pytest.mark.parametrize(
    ("first", "second"), [("r", "i"), ("I", "Q"), ("Re", "Im"), ("real", "imag")]
)
@pytest.mark.parametrize("step", [1, -1])
def test_records_in_either_order(tmp_path, first, second, step):
    records = np.empty(truth.baseband().shape, [(first, "i2"), (second, "i2")][::step])
    records[first], records[second] = truth.baseband().real, truth.baseband().imag
    np.save(tmp_path / "a.npy", records)
    acquisition = read(tmp_path / "a.npy", axes=AXES[:4], **GEOMETRY)
    np.testing.assert_array_equal(truth.all_iq(acquisition), truth.baseband())


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_matlab_cells_structs_and_axes_of_length_one(tmp_path, version):
    iq, cells = truth.baseband()[:, :, None], np.empty((1, 2), object)
    cells[0, 0], cells[0, 1] = -iq, iq
    for index, (variables, name) in enumerate(
        [
            ({"IQData": cells}, "IQData{2}"),
            ({"IQData": cells[:, 1:]}, None),
            ({"scan": {"iq": iq, "gain": 2.0}}, None),
        ]
    ):
        path = write_mat(tmp_path / f"{index}.mat", variables, version)
        acquisition = read(path, variable=name, axes=AXES[:4], **GEOMETRY)
        np.testing.assert_array_equal(truth.all_iq(acquisition), truth.baseband())


def test_names_in_any_letter_case(tmp_path):
    path = write_native(tmp_path / "case.h5", probe_radius_mm=None, format="ARFI-Acquisition")
    with h5py.File(path, "a") as file:
        file.move("arfi/iq", "arfi/IQ")
        file.move("arfi", "ARFI")
        file.attrs["Probe_Radius_MM"] = [[7]]
    (tmp_path / "CASE.TOML").write_text("Lines_Per_Push = 4")
    acquisition = read(path)
    assert (acquisition.fan.probe_radius_mm, acquisition.lines_per_push) == (7, 4)


@given(
    container=st.sampled_from(["5", "7.3", "npy", "fortran", "npz", "h5"]),
    form=st.sampled_from(["complex", "axis", "two arrays"]),
    order=st.permutations(AXES),
    conjugate=st.booleans(),
    carrier_kept=st.booleans(),
)
def test_plain_arrays(tmp_path_factory, container, form, order, conjugate, carrier_kept):
    iq = truth.baseband() * (truth.carrier() if carrier_kept else 1)
    iq = iq.conj() if conjugate else iq
    if form == "axis":
        axes, arrays = order, {"Échos": truth.pairs(iq)}
    else:
        axes, arrays = [axis for axis in order if axis != "iq"], {"Échos": iq}
        if form == "two arrays" and container not in ("npy", "fortran"):
            arrays = {"I": iq.real, "Q": iq.imag}
    arrays = {name: a.transpose([AXES.index(x) for x in axes]) for name, a in arrays.items()}
    path = _saved(tmp_path_factory.mktemp("plain"), container, arrays)
    variable = ["i", "q"] if len(arrays) == 2 else None
    options = {"conjugate": conjugate, "carrier_kept": carrier_kept, "variable": variable}
    acquisition = read(path, axes=axes, **options, **GEOMETRY)
    np.testing.assert_allclose(truth.all_iq(acquisition), truth.baseband(), atol=0.5)
    assert acquisition.notes["conjugate"] == str(conjugate).lower()
    assert acquisition.notes["carrier_kept"] == str(carrier_kept).lower()


def _saved(folder, container, arrays):
    if container in ("5", "7.3"):
        return write_mat(folder / "a.mat", {k.strip("É"): v for k, v in arrays.items()}, container)
    if container == "h5":
        with h5py.File(folder / "a.h5", "w") as file:
            file.update(arrays)
    elif container == "npz":
        np.savez_compressed(folder / "a.npz", **arrays)
    else:
        np.save(folder / "a.npy", arrays["Échos"].copy("F" if container == "fortran" else "C"))
    return next(folder.iterdir())
