"""One case in every format. Each writer fills a folder, and gives the arguments of `read`.

Every plane is the same, so that a sweep's files are hard links and chunks are compressed once.
"""

from functools import partial
from itertools import product

import h5py
import numpy as np
import scipy.io

_RF_UPSAMPLING = 8


def _pairs(iq):
    return np.stack([iq.real, iq.imag], axis=-1).astype("<i2")


def _iq(case):
    return case.read_iq(0, range(len(case.time_ms)))


def _sweep(folder, case, **options):
    """Link each file that is named for plane 0 under every other plane's number."""
    for file, plane in product(list(folder.glob("*000*")), range(1, case.fan.shape[0])):
        file.with_name(file.name.replace("000", f"{plane:03}")).hardlink_to(file)
    return {"angle_deg": case.fan.angle_deg, "probe_radius_mm": case.fan.probe_radius_mm} | options


def _acoustics(case):
    names = ("time_ms", "demodulation_frequency_hz", "sound_speed_m_s")
    return {name: getattr(case, name) for name in names}


def _geometry(case):
    return _acoustics(case) | {"lateral_mm": case.fan.lateral_mm, "depth_mm": case.fan.depth_mm}


def native(folder, case, **storage):
    """`chunks=True` is h5py's own choice, in which a chunk spans several planes and frames."""
    plane, planes = _pairs(_iq(case)), case.fan.shape[0]
    if storage["chunks"] == "frame":
        storage["chunks"] = (1, 1, *plane.shape[1:])
    with h5py.File(folder / "case.h5", "w") as file:
        file.attrs.update(format="arfi-acquisition", version=1)
        file.attrs.update(sound_speed_m_s=case.sound_speed_m_s, probe_radius_mm=10)
        file.create_group("arfi").update(_geometry(case), angle_deg=case.fan.angle_deg)
        iq = file.create_dataset("arfi/iq", (planes, *plane.shape), plane.dtype, **storage)
        iq[: iq.chunks[0]] = np.broadcast_to(plane, (iq.chunks[0], *plane.shape))
        file.flush()
        for corner in product(*map(partial(range, 0), plane.shape, iq.chunks[1:])):
            chunk = iq.id.read_direct_chunk((0, *corner))[1]
            for first in range(iq.chunks[0], planes, iq.chunks[0]):
                iq.id.write_direct_chunk((first, *corner), chunk)
    return {"data": "case.h5"}


def swif(folder, case):
    """Four times the lines, as 4 of each push's 16 beams lie on its axis."""
    echoes, on_axis = _pairs(_iq(case).conj()), case.lines_per_push
    frames, lines, samples, _ = echoes.shape
    pushes = echoes.reshape(frames, -1, on_axis, samples, 2)
    np.tile(pushes, (1, 1, 4, 1, 1)).tofile(folder / "SWIF_AData_000.bin")
    (folder / "SWIF_ADataDims_000.txt").write_text(
        f"Samples Per Line = {samples}\nLines Per Slice = {4 * lines}\nFrame Count = {frames}\n"
    )
    sequence = {"nref": 2, "npush": 3, "ntrack": frames - 5, "priusec": [125, 200, 125]}
    sequence |= {"pushFocalDepth": 20, "nBeams": 4 * on_axis, "c": case.sound_speed_m_s}
    sequence |= {"fs": case.sampling.sampling_frequency_hz / 1e6}
    scipy.io.savemat(folder / "par_000.mat", sequence, do_compression=True)
    options = {"on_axis_beams": range(1, on_axis + 1), "lateral_mm": case.fan.lateral_mm}
    return _sweep(folder, case, demodulation_frequency_hz=case.sampling.carrier_hz, **options)


def qiba(folder, case):
    import hdf5storage

    iq, mhz = _iq(case), case.sampling.carrier_hz / 1e6
    iq.real.astype("<i4").tofile(folder / "000_IQreal.bin")
    iq.imag.astype("<i4").tofile(folder / "000_IQimag.bin")
    grids = np.empty((1, 2), [(name, object) for name in ("Size", "PDelta", "Origin")])
    grids[...] = (np.array(iq.shape[:0:-1], float), np.full(3, 0.5), np.zeros(3))
    parameters = {"PData": grids, "TW": {"Parameters": mhz}, "Trans": {"frequency": mhz}}
    parameters |= {"Resource": {"Parameters": {"speedOfSound": case.sound_speed_m_s}}}
    parameters |= {"ne": len(iq), "nrefs": np.sum(case.time_ms < 0), "T": case.time_ms}
    hdf5storage.savemat(str(folder / "000_parameters.mat"), parameters)
    return _sweep(folder, case)


def uff(folder, case):
    """In MATLAB's axis order."""
    iq = _iq(case).reshape(len(case.time_ms), 1, 1, -1)
    with h5py.File(folder / "000.uff", "w") as file:
        group = file.create_group("b_data")
        group.attrs["class"] = "uff.beamformed_data"
        group.update({"data/real": iq.real, "data/imag": iq.imag})
        group["scan/x_axis"] = case.fan.lateral_mm / 1e3
        group["scan/z_axis"] = case.fan.depth_mm / 1e3
    return _sweep(folder, case, carrier_kept=False, **_acoustics(case))


def _save_mat(path, variables, version):
    if version == "7.3":
        import hdf5storage

        hdf5storage.savemat(str(path), variables)
    else:
        scipy.io.savemat(path, variables, do_compression=True)


def duke_result(folder, case, version):
    values = {"arfidata": np.angle(_iq(case)).T, "t": case.time_ms}
    axes = {"axial": case.fan.depth_mm, "lat": case.fan.lateral_mm}
    _save_mat(folder / "res_000.mat", values | axes, version)
    return _sweep(folder, case)


def duke_bmode(folder, case):
    with h5py.File(folder / "bmode.h5", "w") as file:
        file["bimg"] = np.broadcast_to(np.abs(case.read_iq(0, [0])), case.fan.shape)
        file.update(eleAngle=case.fan.angle_deg, lat=case.fan.lateral_mm, axial=case.fan.depth_mm)
    return {"data": "bmode.h5", "probe_radius_mm": case.fan.probe_radius_mm}


def mat(folder, case, version):
    _save_mat(folder / "000.mat", {"iq": _iq(case).T}, version)
    return _sweep(folder, case, data="*.mat", axes=["sample", "line", "frame"], **_geometry(case))


def npy(folder, case):
    np.save(folder / "000.npy", _iq(case))
    return _sweep(folder, case, data="*.npy", axes=["frame", "line", "sample"], **_geometry(case))


def rf(folder, case):
    fine = np.repeat(_iq(case), _RF_UPSAMPLING, axis=-1)
    rate_hz = _RF_UPSAMPLING * case.sampling.sampling_frequency_hz
    cycles = np.arange(fine.shape[-1]) * case.sampling.carrier_hz / rate_hz
    fine *= np.exp(2j * np.pi * cycles).astype(np.complex64)
    np.save(folder / "000.npy", fine.real.astype("<i2"))
    options = {"sampling_frequency_hz": rate_hz, "first_depth_mm": 0, "depth_mm": None, "rf": True}
    options |= {"data": "*.npy", "axes": ["frame", "line", "sample"]}
    return _sweep(folder, case, **_geometry(case) | options)
