"""A model on held-out trials, as Markdown tables."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from zlib import crc32

import numpy as np

from ARFIDisplacementLib.core.errors import ArfiError
from ARFIDisplacementLib.simulation.pairs import SimulatedPair, paper_field, paper_pair

from . import disk, trials
from .tables import Row
from .yardsticks import INNER, Score, run, stacked

_LINES_PER_MAIN_TRIAL = 2400
_IMAGES_PER_VARIATION = 16
_INDEPENDENT_IMAGES = 3
_CUT_MARGIN_MM = 12


@dataclass(frozen=True)
class Evaluation:
    """`model` replaces the method's shipped weights. The seed decides every trial's cases."""

    method: str = "cnn"
    model: Path | None = None
    seed: int = 2021
    disk_file: Path | None = None

    def main(self) -> Iterator[Row]:
        for name, (trial, lines) in trials.MAIN.items():
            yield self._scored(name, self._cases(name, trial, _LINES_PER_MAIN_TRIAL // lines))

    def variations(self) -> Iterator[Row]:
        for name, setup in trials.VARIATIONS.items():
            for kind, trial in ("ellipsoids", setup.ellipsoids), ("lesion", setup.lesion):
                title = f"{name}, {kind}"
                yield self._scored(title, self._cases(title, trial, _IMAGES_PER_VARIATION))

    def independent(self) -> Iterator[Row]:
        from .independent import noiseless_pair, with_noise

        for kind, field in ("ellipsoids", paper_field), ("lesion", trials.lesion_field):
            rng = self._rng(kind)
            clean = stacked([noiseless_pair(rng, field) for _ in range(_INDEPENDENT_IMAGES)])
            for snr_db in 10, 25, 40:
                yield self._scored(f"PyMUST, {kind}, {snr_db} dB", with_noise(rng, clean, snr_db))

    def uniform(self) -> Iterator[Row]:
        for name, setup in trials.UNIFORM.items():
            pair = self._cases(name, setup.uniform, _IMAGES_PER_VARIATION)
            errors = {
                title: self._estimate_um(part)[INNER].mean() / setup.shift_um - 1
                for title, part in (("images", pair), ("single lines", _as_single_lines(pair)))
            }
            yield {"Shift": name} | {f"Mean error, {key}": f"{e:+.2%}" for key, e in errors.items()}

    def contrast(self) -> Iterator[Row]:
        for contrast in -0.45, -0.35, -0.25:
            trial = partial(trials.small_lesion, contrast=contrast)
            pair = self._cases(f"contrast {contrast}", trial, 2 * _IMAGES_PER_VARIATION)
            kept = trials.contrast_kept(self._estimate_um(pair), pair.truth_um)
            yield {"Contrast of a 2 mm lesion at 20 dB": f"{contrast:.2f}", "Kept": f"{kept:.0%}"}

    def cut(self) -> Iterator[Row]:
        pair = paper_pair(self._rng("cut"), lines=32)
        whole_um = self._estimate_um(pair)
        margin = int(_CUT_MARGIN_MM / pair.sampling.sample_spacing_mm) + 1
        for name, kept, far in [
            ("Deep end", np.s_[..., :171], np.s_[..., :-margin]),
            ("Shallow end", np.s_[..., 53:], np.s_[..., margin:]),
        ]:
            part = replace(pair, reference=pair.reference[kept], tracked=pair.tracked[kept])
            change_um = np.abs(self._estimate_um(part) - whole_um[kept])[far].max()
            yield {"Cut": name, f"Largest change past {_CUT_MARGIN_MM} mm, µm": f"{change_um:.0e}"}

    def disk(self) -> Iterator[Row]:
        if self.disk_file is None:
            return
        for method, model in (self.method, self.model), ("loupas", None):
            slope, rms_um = disk.slope_and_rms(self.disk_file, method, model)
            yield {
                "Real disk": method,
                "Slope, µm/mm": f"{slope:.2f}",
                "RMS about the plane, µm": f"{rms_um:.2f}",
            }

    def _rng(self, name: str) -> np.random.Generator:
        """Longer seeds than any that a dataset uses, so no trial repeats a training case."""
        return np.random.default_rng([self.seed, crc32(name.encode()), 1, 1])

    def _cases(self, name: str, trial: trials.Trial, count: int) -> SimulatedPair:
        rng = self._rng(name)
        return stacked([trial(rng) for _ in range(count)])

    def _estimate_um(self, pair: SimulatedPair) -> np.ndarray:
        """NaN where the model refuses the trial's settings."""
        try:
            return run(self.method, pair, model=self.model).displacement_um
        except ArfiError:
            return np.full(pair.reference.shape, np.nan)

    def _scored(self, name: str, pair: SimulatedPair) -> Row:
        try:
            score = Score.of(pair, self.method, self.model)
        except ArfiError:
            return {"Trial": name, "RMS, µm": "outside its range"}
        covered = score.share_within_two_std
        return {
            "Trial": name,
            "RMS, µm": f"{score.rms_um:.3f}",
            "Of Loupas": f"{score.of_loupas:.3f}",
            "Of tuned Loupas": f"{score.of_tuned_loupas:.3f}",
        } | ({} if covered is None else {"Within 2 deviations": f"{covered:.1%}"})


SECTIONS: dict[str, Callable[[Evaluation], Iterator[Row]]] = {
    name: getattr(Evaluation, name)
    for name in ("main", "variations", "independent", "uniform", "contrast", "cut", "disk")
}


def _as_single_lines(pair: SimulatedPair) -> SimulatedPair:
    return replace(pair, reference=pair.reference[..., None, :], tracked=pair.tracked[..., None, :])
