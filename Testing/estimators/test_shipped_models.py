"""The accuracy of the shipped weights. The model cards give it on more cases."""

from functools import partial

import numpy as np
import pytest

from ARFIDisplacementLib.simulation.pairs import paper_pair
from Testing.estimators.speckle import INNER, estimate, shifted
from Training import trials
from Training.yardsticks import Score, run, stacked


def cases(trial, count):
    rng = np.random.default_rng([99, 1, 1, 1])
    return stacked([trial(rng) for _ in range(count)])


@pytest.fixture(scope="module")
def single_lines():
    return cases(paper_pair, 300)


def test_images_of_the_papers_recipe():
    score = Score.of(cases(partial(paper_pair, lines=24), 20))
    assert score.of_loupas < 0.51
    assert score.of_tuned_loupas < 0.79
    assert 0.90 < score.share_within_two_std < 0.98


def test_single_lines(single_lines):
    score = Score.of(single_lines)
    assert score.of_tuned_loupas < 0.88
    assert 0.90 < score.share_within_two_std < 0.98


def test_the_papers_network_does_as_well_as_in_the_paper(single_lines):
    assert Score.of(single_lines, "chan2021").of_loupas < 0.88


def test_arfi_images_with_lesions():
    assert Score.of(cases(trials.Setup().lesion, 8)).of_tuned_loupas < 0.80


@pytest.mark.parametrize("name", trials.VARIATIONS)
def test_it_beats_tuned_loupas_on_other_scanners(name):
    score = Score.of(cases(trials.VARIATIONS[name].ellipsoids, 2))
    assert score.of_tuned_loupas < 1
    assert 0.88 < score.share_within_two_std < 0.99


@pytest.mark.parametrize("line_spacing_mm", [0.16, None])
@pytest.mark.parametrize(
    ("shift_um", "snr_db", "echo_share"), [(2, 20, 1), (-5, 20, 0.85), (60, 20, 1), (-60, 50, 1.15)]
)
def test_a_uniform_shift_returns_within_two_percent(line_spacing_mm, shift_um, snr_db, echo_share):
    frames = shifted(shift_um, lines=96, snr_db=snr_db, echo_share=echo_share)
    found_um = estimate(frames, "cnn", line_spacing_mm=line_spacing_mm)
    assert found_um[INNER].mean() == pytest.approx(shift_um, rel=0.02)
    # The wide estimate that the network starts from has that mean too, but scatters more.
    assert found_um[INNER].std() < (0.1 if line_spacing_mm or snr_db == 50 else 0.55)


@pytest.mark.parametrize("method", ["cnn", "loupas"])
@pytest.mark.parametrize(("carrier_hz", "per_period"), [(5e6, 1), (3e6, 1), (5e6, 4), (5e6, 2.5)])
@pytest.mark.parametrize("lines", [1, 16])
def test_a_cut_in_depth_changes_nothing_12_mm_away(method, carrier_hz, per_period, lines):
    rates = {
        "demodulation_frequency_hz": carrier_hz,
        "sampling_frequency_hz": per_period * carrier_hz,
    }
    margin = int(np.ceil(12e-3 / (1540 / (2 * per_period * carrier_hz))))
    frames = shifted(5, lines=lines, samples=2 * margin + 60, snr_db=15, **rates)
    whole_um = estimate(frames, method, **rates)[:, 13:-21]
    cut_um = estimate(frames[..., 13:-21], method, **rates)
    assert np.abs(cut_um - whole_um)[:, margin:-margin].max() < 1e-3
    if method == "cnn":
        assert estimate(frames, method, return_std=True, **rates)[1].mean() < 2.5, "the network ran"


def test_a_lesion_of_2_mm_keeps_its_contrast_at_20_db():
    pair = cases(lambda rng: trials.small_lesion(rng, contrast=-0.45), 6)
    kept = trials.contrast_kept(run("cnn", pair).displacement_um, pair.truth_um)
    assert 0.7 < kept < 1.1
