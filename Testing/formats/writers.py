"""Files as other programs write them. None of this uses the library under test."""

import h5py
import hdf5storage
import numpy as np
import pyuff_ustb as uff
import scipy.io

from . import truth

# A rig whose encoder reads 350 at the midline and counts towards the patient's left, and
# whose lateral axis points at the handle.
ENCODER_DEG = (350 - truth.ANGLE_DEG) % 360
RIG = {
    "probe_radius_mm": truth.RADIUS_MM,
    "angles_towards": "left",
    "lateral_towards": "handle",
    "midline_deg": 350,
}
GEOMETRY = {
    "angle_deg": truth.ANGLE_DEG,
    "lateral_mm": truth.LATERAL_MM,
    "depth_mm": truth.DEPTH_MM,
    "time_ms": truth.TIME_MS,
    "demodulation_frequency_hz": truth.CARRIER_HZ,
    "sound_speed_m_s": truth.SPEED_M_S,
    "probe_radius_mm": truth.RADIUS_MM,
}


def write_native(path, storage=None, **changes):
    """Only the required fields, with `changes`. None leaves a field out."""
    fields = {"format": "arfi-acquisition", "version": 1, "iq": truth.pairs(truth.baseband())}
    with h5py.File(path, "w") as file:
        for name, value in (fields | GEOMETRY | changes).items():
            if value is None:
                continue
            if name in ("format", "version", "sound_speed_m_s", "probe_radius_mm"):
                file.attrs[name] = value
            else:
                options = storage if name == "iq" and storage else {}
                file.create_dataset(name if "/" in name else f"arfi/{name}", data=value, **options)
    return path


def write_mat(path, variables, version="5"):
    if version == "5":
        scipy.io.savemat(path, variables, do_compression=True)
    else:
        hdf5storage.savemat(str(path), variables, store_python_metadata=False)
    return path


def struct_array(*elements):
    array = np.empty((1, len(elements)), [(name, object) for name in elements[0]])
    for index, element in enumerate(elements):
        array[0, index] = tuple(np.atleast_2d(np.array(v, float)) for v in element.values())
    return array


def write_swif(folder, stamp, iq, version="5", early=False, par_name=None, **changes):
    """`iq` is (frame, line, sample). Its lines become beams 2 to 5 of the 6 of each push."""
    rng = np.random.default_rng(stamp)
    data = rng.integers(-3000, 3000, (iq.shape[0] + 3, 2, 6, iq.shape[2], 2)).astype("<i2")
    echoes = truth.pairs(iq.conj()).reshape(len(iq), 2, 4, -1, 2)
    data[:2, :, 1:5], data[5:, :, 1:5] = echoes[:2], echoes[2:]
    path = folder / f"SWIF_AData_{stamp}.bin"
    (np.roll(data, -1, axis=0) if early else data).tofile(path)
    (folder / f"SWIF_ADataDims_{stamp}.txt").write_text(
        f"Buffer Pointer = 7FA0\nSamples Per Line = {iq.shape[2]}\nLines Per Slice = 12\n\n"
        f"Frame Count = {len(data)}\nSamples Per Line = 7\n"
    )
    parameters = {
        "fs": 10.0,
        "c": truth.SPEED_M_S,
        "trackParams": {"fc": 4.0},
        "nref": 2.0,
        "npush": 1.0,
        "pushFocalDepth": np.array([30, 22.5, 15]),
        "ntrack": np.array([2.0, 2.0]),
        "priusec": np.array([100.0, 200.0, 125.0, 250.0]),
        "nBeams": 6.0,
        "numBeamGroups": 2.0,
        "probeType": "linear",
        "Apl3": {"Mod": {"DsF": {"data": np.array([5.0, 5.0]), "rr": np.array([0.0, 50])}}},
    }
    write_mat(folder / (par_name or f"par_{stamp}.mat"), parameters | changes, version)
    return path


def write_qiba(folder, stamp, iq, lateral_mm=truth.LATERAL_MM, push_cycles=0, **changes):
    by_matlab = iq.transpose(2, 1, 0)
    for name, part in (("real", by_matlab.real), ("imag", by_matlab.imag)):
        part.astype("<i4").ravel("F").tofile(folder / f"{stamp}_IQ{name}.bin")
    wavelength_mm = 0.385  # of the probe's 4 MHz, which is not the tracking frequency
    tracking = {
        "Size": [96, 8, 1],
        "PDelta": np.array([lateral_mm[1] - lateral_mm[0], 0, 0.077]) / wavelength_mm,
        "Origin": [lateral_mm[0] / wavelength_mm, 0, 0],
    }
    parameters = {
        "PData": struct_array(dict.fromkeys(tracking, (1, 1, 1)), tracking),
        "TW": struct_array(
            {"Parameters": [5, 0.67, 2, 1]}, {"Parameters": [4, 1, 2 * push_cycles, 1]}
        ),
        "Trans": {"frequency": 4.0},
        "Resource": {"Parameters": {"speedOfSound": truth.SPEED_M_S}},
        "ne": 6.0,
        "nrefs": 2.0,
        "T": truth.TIME_MS[:, None],
    }
    write_mat(folder / f"{stamp}_parameters.mat", parameters | changes, "7.3")
    return folder / f"{stamp}_IQreal.bin"


def write_uff(path, iq, lateral_mm=truth.LATERAL_MM, name="b_data", **fields):
    scan = uff.LinearScan(x_axis=1e-3 * lateral_mm, z_axis=1e-3 * truth.DEPTH_MM)
    data = iq.reshape(len(iq), -1).T[:, None, None, :]
    uff.BeamformedData(scan=scan, data=data, **fields).write(str(path), name)
    return path


def write_duke_result(path, displacement_um, version="5", **changes):
    variables = {"arfidata": displacement_um.T, "axial": truth.DEPTH_MM, "t": truth.TIME_MS}
    return write_mat(path, variables | {"lat": truth.LATERAL_MM} | changes, version)


def write_duke_bmode(path, image, angle_deg, lateral_mm):
    with h5py.File(path, "w") as file:
        file.update(bimg=image, eleAngle=angle_deg, lat=lateral_mm[:, None], axial=truth.DEPTH_MM)
    return path


def write_beamformed_by_ustb(path, modulation_hz):
    """Two plane-wave frames of channel data, between which the scatterers move away."""
    from ustb.midprocess.das import DAS

    speed, carrier_hz, rate_hz = truth.SPEED_M_S, truth.CARRIER_HZ, 20e6
    origin, far = (uff.Point(distance=d, azimuth=0, elevation=0) for d in (0, np.inf))
    probe = uff.LinearArray(N=8, pitch=3e-4, element_width=3e-4, element_height=5e-3, origin=origin)
    rng = np.random.default_rng(0)
    x_m, z_m = rng.uniform([-2e-3, 8e-3], [2e-3, 16e-3], (100, 2)).T
    z_m = z_m + np.array([[0], [1e-6 * truth.SHIFT_UM]])
    time_s = np.arange(500)[:, None, None, None] / rate_hz
    arrival_s = (z_m + np.hypot(probe.x.reshape(-1, 1, 1) - x_m, z_m)) / speed
    periods = (time_s - arrival_s) * carrier_hz
    echoes = np.exp(-0.5 * periods**2 + 2j * np.pi * periods).sum(axis=-1)[:, :, None]
    wave = {"wavefront": uff.Wavefront.plane, "source": far, "origin": origin, "delay": 0.0}
    beamformer = DAS()
    beamformer.scan = uff.LinearScan(
        x_axis=truth.LATERAL_MM / 1e3, z_axis=np.arange(225, 350) * 4e-5
    )
    beamformer.channel_data = uff.ChannelData(
        data=echoes * np.exp(-2j * np.pi * carrier_hz * time_s) if modulation_hz else echoes.real,
        sampling_frequency=rate_hz,
        modulation_frequency=modulation_hz,
        initial_time=0.0,
        sound_speed=speed,
        probe=probe,
        sequence=[uff.Wave(probe=probe, sound_speed=speed, **wave)],
        pulse=uff.Pulse(center_frequency=carrier_hz),
    )
    uff.BeamformedData(scan=beamformer.scan, data=beamformer.go().data).write(str(path), "b_data")
    beamformer.channel_data.write(str(path), "channel_data", ignore_missing_compulsory_fields=True)
    return path
