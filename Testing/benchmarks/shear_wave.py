"""Shear-wave speed against its targets: `python -m Testing.benchmarks.shear_wave`.

`--develop` takes the media and seeds on which the method's constants were chosen. The figures in
the manual come from the others. `--full-case FOLDER` times a full case, and needs 8 GB there.
"""

import argparse
import subprocess
import sys
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage
from scipy.interpolate import CubicSpline

import ARFIDisplacementLib as arfi
from ARFIDisplacementLib import simulation
from ARFIDisplacementLib.core.acquisition import Acquisition
from ARFIDisplacementLib.estimators.loupas import loupas
from ARFIDisplacementLib.formats.readers import native
from ARFIDisplacementLib.simulation.mechanics import uniform
from Testing.pipeline.shear_wave import exact_waves
from Training.tables import markdown

# Speed in m/s, viscosity in Pa s, rate in kHz, first usable frame in ms, SNR in dB.
UNIFORM = {
    "develop": [(1, 0.5, 8, 0.25, 20), (3, 1, 5, 0.2, 20), (4.8, 1.5, 8, 0.25, 20)],
    "test": [
        (1.0, 0.3, 5, 0.2, 20),
        (1.0, 0.3, 10, 0.2, 25),
        (1.7, 0.4, 7, 0.29, 21),
        (2.6, 0.7, 10, 0.2, 20),
        (3.7, 0.9, 5, 0.2, 23),
        (5.1, 1.3, 8, 0.25, 22),
        (6.0, 1.0, 5, 0.2, 20),
        (6.0, 1.0, 10, 0.2, 25),
    ],
}
# The same, then the lesion's diameter in mm and its speed over that of the tissue.
LESIONS = {
    "develop": [(2.5, 0.5, 8, 0.25, 20, 8, 1.5), (4.8, 1.5, 8, 0.125, 22, 10, 1.25)],
    "test": [
        (2.0, 0.4, 7, 0.29, 21, 8, 1.5),
        (3.2, 0.7, 10, 0.2, 24, 8, 1.5),
        (4.8, 1.2, 10, 0.2, 23, 10, 1.25),
        (4.8, 1.2, 8, 0.25, 20, 10, 1.25),
    ],
}
FIRST_SEED = {"develop": 100, "test": 7000}
DEPTHS_MM, CENTRE_MM = (10, 32), 20


@dataclass
class Trial:
    """`truth_m_s` is the group speed, (line, sample). In a lesion it keeps the ratio of speeds."""

    name: str
    case: Acquisition
    truth_m_s: np.ndarray
    elastic_m_s: float
    diameter_mm: float = 0

    @property
    def from_centre_mm(self):
        return np.hypot(self.case.fan.lateral_mm[:, None], self.case.fan.depth_mm - CENTRE_MM)

    @property
    def judged(self):
        depth_mm = self.case.fan.depth_mm
        in_focus = (DEPTHS_MM[0] <= depth_mm) & (depth_mm <= DEPTHS_MM[1])
        return np.broadcast_to(in_focus, self.truth_m_s.shape)

    def rms_error(self, speed_m_s):
        return np.sqrt(np.nanmean((speed_m_s / self.truth_m_s - 1)[self.judged] ** 2))


def title(speed_m_s, rate_khz, first_ms, snr_db):
    return f"{speed_m_s:g} m/s, {rate_khz} kHz from {first_ms:g} ms, {snr_db} dB"


def uniform_trial(seed, speed_m_s, viscosity_pa_s, rate_khz, first_ms, snr_db):
    """An exact wave, which owes nothing to the library's simulator."""
    wave = exact_waves.cylindrical_wave(speed_m_s, viscosity_pa_s)
    case = exact_waves.acquire(
        exact_waves.uniform(wave), push_mm=0.64 * np.arange(-16, 16), rate_khz=rate_khz,
        first_ms=first_ms, snr_db=snr_db, samples=144, drift_um_per_ms=2, seed=seed,
    )  # fmt: skip
    truth_m_s = np.full(case.fan.shape[1:], exact_waves.group_speed_m_s(wave))
    return Trial(title(speed_m_s, rate_khz, first_ms, snr_db), case, truth_m_s, speed_m_s)


def simulated_group_speed_m_s(tissue):
    """Of the simulator's push in this tissue without its lesion, defined as for the exact wave."""
    distances_mm, speed_m_s = exact_waves.OFFSETS_MM[7:], np.array([tissue.speed_m_s])
    time_ms = np.linspace(-0.3, 0.3 + 6 / tissue.speed_m_s, 50)
    points_mm, depth = (
        np.column_stack([distances_mm, 0 * distances_mm]),
        uniform.DEPTH_MM == CENTRE_MM,
    )
    um = [
        uniform.uniform_response(simulation.Push(), speed_m_s, tissue.relaxation_ms, ms, points_mm)
        for ms in time_ms
    ]
    fine_ms = np.arange(time_ms[0], time_ms[-1], 0.001)
    velocity = CubicSpline(time_ms, np.squeeze(np.array(um)[..., depth]))(fine_ms, 1)
    return 1 / np.polyfit(distances_mm, fine_ms[velocity.argmax(axis=0)], 1)[0]


def lesion_trial(seed, speed_m_s, viscosity_pa_s, rate_khz, first_ms, snr_db, diameter_mm, ratio):
    """One plane through a sphere, by the 3-D solver, whose waves reflect and refract."""
    tissue = simulation.sphere_phantom(
        speed_m_s=speed_m_s, stiffness_ratio=ratio**2, diameter_mm=diameter_mm,
        viscosity_pa_s=viscosity_pa_s,
    )  # fmt: skip
    times_ms = tuple(np.arange(first_ms, 1 + 8 / speed_m_s, 1 / rate_khz).tolist())
    sequence = simulation.Sequence(
        planes=1, lines=160, track_times_ms=times_ms, snr_db=snr_db, drift_um_per_ms=2,
        mechanics="solver", keep_off_axis=True, bmode=False, seed=seed,
    )  # fmt: skip
    case = simulation.SimulatedCase(tissue, sequence)
    truth_m_s = case.shear_speed_m_s(0) * simulated_group_speed_m_s(tissue) / speed_m_s
    name = f"{diameter_mm} mm, {ratio:g} times " + title(speed_m_s, rate_khz, first_ms, snr_db)
    return Trial(name, case.acquisition, truth_m_s, speed_m_s * ratio, diameter_mm)


def ours(case):
    return arfi.process(case, method="loupas", shear_wave=True).samples("shear_wave_speed")[0]


class Usual(NamedTuple):
    """Loupas, a band-pass, a directional filter, and delays by cross-correlation."""

    kernel_wavelengths: float
    cutoff_khz: float
    nearest_beam: int
    beams_apart: int

    def slowness(self, case):
        """The weighted sum and the weight of the estimates that cross each (line, sample)."""
        frames = np.flatnonzero(case.time_ms >= 0)
        iq = case.off_axis.read(0, frames)
        lines = iq.reshape(len(iq), -1, iq.shape[-1])
        kernel = {"kernel_wavelengths": self.kernel_wavelengths}
        velocity = loupas(lines[:-1], lines[1:], case.sampling, **kernel)
        velocity = velocity.reshape(-1, *iq.shape[1:])[..., ::4]
        velocity -= velocity.mean(axis=0)
        interval_ms, length = np.diff(case.time_ms)[-1], 2 * len(velocity)
        khz = fft.rfftfreq(length, interval_ms).astype(np.float32)[:, None, None, None]
        spectrum = fft.rfft(velocity, length, axis=0) / (1 + (khz / self.cutoff_khz) ** 6)
        total = np.zeros((2, len(case.fan.lateral_mm), velocity.shape[-1]))
        for outwards in (np.arange(5, -1, -1), np.arange(6, 12)):
            beams, apart = outwards[self.nearest_beam :], self.beams_apart
            waves = fft.fft(spectrum[:, :, beams], 16, axis=2)
            waves[:, :, 1:8] = 0  # Those that run towards the push.
            waves = fft.ifft(waves, axis=2)[:, :, : len(beams)]
            cross = fft.irfft(waves[:, :, apart:] * waves[:, :, :-apart].conj(), 4 * length, axis=0)
            peak = cross[: 2 * length].argmax(axis=0)[None]
            before, top, after = (np.take_along_axis(cross, peak + n, 0)[0] for n in (-1, 0, 1))
            steps = peak[0] + (0.5 * (after - before) / (2 * top - before - after)).clip(-1, 1)
            places_mm = case.off_axis.push_lateral_mm[:, None] + case.off_axis.offset_mm[:, beams]
            low_mm, high_mm = np.sort([places_mm[:, :-apart], places_mm[:, apart:]], axis=0)
            slowness = steps * interval_ms / 4 / (high_mm - low_mm)[..., None]
            power = np.sum(np.abs(waves) ** 2, axis=0)
            weight = top**2 / (power[:, apart:] * power[:, :-apart])
            weight *= (slowness > 1 / 12) & (slowness < 1 / 0.4)
            x_mm = case.fan.lateral_mm[:, None]
            crosses = (low_mm.ravel() <= x_mm) & (x_mm < high_mm.ravel())
            total += crosses @ np.reshape([weight * slowness, weight], (2, low_mm.size, -1))
        return total


USUAL = [Usual(*each) for each in product((5, 10, 20), (0.4, 1, 2), (0, 1, 2), (1, 2, 3))]
SIGMAS_MM = (0.5, 1, 1.5, 2.5)


def usual_errors(trial):
    """The RMS error as (setting, smoothing)."""
    errors = np.empty((len(USUAL), len(SIGMAS_MM)))
    for row, usual in enumerate(USUAL):
        total = usual.slowness(trial.case)
        for column, sigma_mm in enumerate(SIGMAS_MM):
            weighted, weight = ndimage.gaussian_filter(
                total, (0, sigma_mm / 0.16, sigma_mm / 0.616)
            )
            speed_m_s = np.repeat(weight / np.where(weighted > 0, weighted, np.nan), 4, axis=1)
            errors[row, column] = trial.rms_error(speed_m_s)
    return errors


def edge_error_mm(trial, speed_m_s, level_m_s):
    """The mean distance from the true edge to where the speed falls below the level, on 16 rays."""
    fan, radii_mm = trial.case.fan, np.arange(0, 10, 0.05)
    turn = np.linspace(0, 2 * np.pi, 16, endpoint=False)[:, None]
    line = np.interp(radii_mm * np.cos(turn), fan.lateral_mm, range(fan.shape[1]))
    sample = np.interp(CENTRE_MM + radii_mm * np.sin(turn), fan.depth_mm, range(fan.shape[2]))
    found, true = (
        0.05 * np.argmax(~(ndimage.map_coordinates(image, [line, sample], order=1) > level), axis=1)
        for image, level in (
            (speed_m_s, level_m_s),
            (trial.truth_m_s, (trial.truth_m_s.min() + trial.truth_m_s.max()) / 2),
        )
    )
    return np.abs(found - true).mean(), np.abs(found - true).max()


def lesion_row(trial, speed_m_s):
    """The lesion is the whole sphere, up to its edge."""
    radius_mm = trial.diameter_mm / 2
    inside = trial.from_centre_mm < radius_mm
    lesion = speed_m_s[inside]
    around = speed_m_s[trial.judged & (trial.from_centre_mm > radius_mm + 2)]
    mean_m_s, around_m_s = np.nanmean(lesion), np.nanmean(around)
    edge_mm = edge_error_mm(trial, speed_m_s, (mean_m_s + around_m_s) / 2)
    return [
        f"{mean_m_s / trial.truth_m_s[inside].mean() - 1:+.1%}",
        f"{mean_m_s / trial.elastic_m_s - 1:+.1%}",
        "{:.2f} ({:.2f})".format(*edge_mm),
        f"{(mean_m_s - around_m_s) / np.hypot(np.nanstd(lesion), np.nanstd(around)):.1f}",
    ]


def in_memory(trial):
    case, frames = trial.case, range(len(trial.case.time_ms))
    image, beams = case.read_iq(0, frames), case.off_axis.read(0, frames)
    off_axis = replace(case.off_axis, read=lambda plane, some: beams[list(some)])
    case = replace(case, read_iq=lambda plane, some: image[list(some)], off_axis=off_axis)
    return replace(trial, case=case)


def trials_of(part):
    rows = [(uniform_trial, row) for row in UNIFORM[part]]
    rows += [(lesion_trial, row) for row in LESIONS[part]]
    return [in_memory(make(FIRST_SEED[part] + n, *row)) for n, (make, row) in enumerate(rows)]


def print_table(titles, rows):
    print(markdown(dict(zip(titles, row, strict=True)) for row in rows), end="\n\n")


def accuracy(trials):
    usual = np.array([usual_errors(trial) for trial in trials])
    best = np.unravel_index(np.sqrt(np.mean(usual**2, axis=0)).argmin(), usual.shape[1:])
    plain, lesions, errors = [], [], []
    for trial, of_usual in zip(trials, usual, strict=True):
        speed_m_s = ours(trial.case)
        errors.append([trial.rms_error(speed_m_s), of_usual[best], of_usual.min()])
        ratio = (speed_m_s / trial.truth_m_s)[trial.judged]
        shared = [f"{np.isfinite(ratio).mean():.0%}", *(f"{each:.1%}" for each in errors[-1])]
        if trial.diameter_mm:
            lesions.append([trial.name, *lesion_row(trial, speed_m_s), *shared])
        else:
            bias, spread = np.nanmean(ratio) - 1, np.nanstd(ratio)
            plain.append([trial.name, f"{bias:+.1%}", f"{spread:.1%}", *shared])
    columns = ["Measured", "RMS error", "Usual method", "Usual, tuned on this row"]
    print_table(["Uniform tissue", "Bias", "Spread", *columns], plain)
    means = ["Mean against group speed", "Against elastic speed", "Edge, mm (worst)", "CNR"]
    print_table(["Lesion", *means, *columns], lesions)
    print(
        "RMS error of all: {:.1%}, {:.1%} and {:.1%}.".format(*np.mean(np.square(errors), 0) ** 0.5)
    )
    print(f"Best for all rows: {USUAL[best[0]]}, smoothed by {SIGMAS_MM[best[1]]} mm.")


def full_case(folder):
    """One simulated plane fills all 125, and `arfi process` runs with and without the waves."""
    one = simulation.prostate_case(**simulation.FULL_SIZE | {"planes": 1, "keep_off_axis": True})
    case = in_memory(Trial("", one.acquisition, np.empty(0), 0)).case
    fan = replace(case.fan, angle_deg=np.linspace(-62, 62, 125))
    native.write(replace(case, fan=fan, bmode=None), folder / "case.h5")
    code = (
        "import resource, sys, time; from ARFIDisplacementLib.cli import main; start = time.time();"
        "main(sys.argv[1:], standalone_mode=False); use = resource.getrusage(resource.RUSAGE_SELF);"
        "print(f'{time.time() - start:.1f} s, {use.ru_utime + use.ru_stime:.1f} s of CPU, "
        "{use.ru_maxrss / 1e6:.2f} GB')"
    )
    for option in ([], ["--shear-wave"]) * 2:
        arguments = ["process", folder / "case.h5", "--out", folder / "result", *option]
        output = subprocess.check_output([sys.executable, "-c", code, *arguments], text=True)
        print(*option, output.splitlines()[-1])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--develop", action="store_true")
    parser.add_argument("--full-case", type=Path, metavar="FOLDER")
    given = parser.parse_args()
    if given.full_case:
        full_case(given.full_case)
    else:
        accuracy(trials_of("develop" if given.develop else "test"))
