"""Our Loupas and NCC on one plane, beside other libraries on the same samples.

No first call includes the import of its library.
"""

from dataclasses import asdict
from functools import partial
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np

from ARFIDisplacementLib import estimate

from . import plain_scipy
from .timing import Timing, beside_peers, repeated

_KERNEL_SAMPLES = 3  # 1.5 wavelengths


def run(bench):
    reference, tracked, sampling = bench.frame_pair()
    frames = np.stack([reference.T, tracked.T], axis=-1).copy()  # The peers' own axis order.
    ours = partial(estimate, reference, tracked, **asdict(sampling))
    loupas = {
        "Ours": repeated(partial(ours, "loupas")),
        "PyMUST `iq2doppler` (Kasai)": find_spec("pymust") and _pymust(frames, sampling),
        "ultraspy `get_color_doppler_map` (Kasai)": find_spec("ultraspy") and _ultraspy(frames),
        "ustb, modified autocorrelation (Loupas)": find_spec("ustb") and _ustb(frames, sampling),
    }
    ncc = {
        "Ours": repeated(partial(ours, "ncc")),
        "Vectorised SciPy, on RF": repeated(lambda: plain_scipy.ncc(reference, tracked, sampling)),
    }
    return f"{beside_peers('Loupas', loupas)}\n\n{beside_peers('NCC', ncc)}"


def _pymust(frames, sampling):
    import pymust

    param = pymust.utils.Param()
    param.fc, param.c, param.PRF = sampling.carrier_hz, sampling.sound_speed_m_s, 8e3
    return repeated(lambda: pymust.iq2doppler(frames, param, np.array([_KERNEL_SAMPLES, 1])))


def _ultraspy(frames):
    from ultraspy.cpu.doppler import get_color_doppler_map

    return repeated(lambda: get_color_doppler_map(frames, 1.0, kernel=_KERNEL_SAMPLES))


def _ustb(frames, sampling):
    """It takes no fewer than two pairs, so its time is halved."""
    from pyuff_ustb import LinearScan
    from ustb.beamformed_data import BeamformedData
    from ustb.postprocess import ModifiedAutocorrelationDisplacementEstimation

    samples, lines, _ = frames.shape
    depth_m = 1e-3 * sampling.sample_spacing_mm * np.arange(samples)
    scan = LinearScan(x_axis=1e-3 * sampling.line_spacing_mm * np.arange(lines), z_axis=depth_m)
    pixels = frames[..., [0, 1, 0]].transpose(1, 0, 2).reshape(-1, 1, 1, 3)
    step = ModifiedAutocorrelationDisplacementEstimation()
    step.input, step.packet_size = BeamformedData(scan, pixels), 2
    step.channel_data = SimpleNamespace(sound_speed=sampling.sound_speed_m_s)
    timing = repeated(step.go)
    return Timing(timing.first_s / 2, timing.median_s / 2)
