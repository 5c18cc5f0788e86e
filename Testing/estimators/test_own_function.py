"""A user's function as a method."""

import csv

import numpy as np
import pytest

import ARFIDisplacementLib as arfi
from Testing.estimators.speckle import estimate, shifted
from Testing.pipeline.ensemble.echoes import LONG_MS, acquire, drifting, mean_um, recovering
from Testing.review.pages import Page

KASAI = """
import numpy as np
from scipy.ndimage import uniform_filter

def kasai(reference, tracked, sampling):
    phase_rad = np.angle(uniform_filter(tracked * reference.conj(), (3, 9)))
    return -1e6 * sampling.sound_speed_m_s * phase_rad / (4 * np.pi * sampling.demodulation_frequency_hz)
"""  # noqa: E501


@pytest.fixture
def kasai():
    exec(KASAI, names := {})
    return names["kasai"]


def test_it_gets_the_motion_filter_and_the_mask_and_is_stored_by_name(kasai, tmp_path):
    echogenicity = np.ones((1, 48, 120))
    echogenicity[:, 30:] = 0
    case = acquire(drifting(recovering(8.0)), LONG_MS, lines=48, echogenicity=echogenicity)
    arfi.write_folder(arfi.process(case, method=["ncc", kasai]), tmp_path)

    result = arfi.Result.load(tmp_path)
    assert result.methods == ("ncc", "kasai")
    assert mean_um(result, "kasai") == pytest.approx(8, rel=0.05)
    assert np.isnan(result.samples("kasai")[:, 36:]).all()
    assert arfi.Volume.read(tmp_path / "displacement_kasai.nrrd").notes["method"] == "kasai"
    with pytest.raises(arfi.ArfiError, match='no method "kasai"'):
        arfi.process(case, result.settings)


def test_a_batch_from_the_shell_compares_it_with_the_others(run_arfi, small_case_file, tmp_path):
    (tmp_path / "mine.py").write_text(KASAI)
    methods = f"chan2021,loupas,{tmp_path / 'mine.py'}:kasai"
    words = "--out", tmp_path / "out", "--method", methods, "--spacing-mm", 0.6, "--workers", 1
    done = run_arfi("batch", small_case_file.parent, *words)
    assert done.exit_code == 0, done.stderr
    with (tmp_path / "out/cohort.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["method"] for row in rows] == ["chan2021", "loupas", "kasai"]
    assert all(float(row["contrast"]) < -0.2 for row in rows)
    compared = [row[:2] for row in Page(tmp_path / "out/summary.html").rows if "all" in row][:3]
    assert compared == [["Chan 2021", "Loupas"], ["Chan 2021", "kasai"], ["Loupas", "kasai"]]


def test_it_cannot_spoil_the_frames():
    def scribbler(reference, tracked, sampling):
        reference[:] = 0
        return np.zeros(reference.shape)

    frames = shifted(3).astype(np.complex64)
    estimate(frames, scribbler)
    assert frames.all()


def loupas(reference, tracked, sampling):
    return np.zeros(reference.shape)


def trimmed(reference, tracked, sampling):
    return np.zeros(reference.shape)[:, 4:]


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (loupas, "name loupas is taken"),
        (trimmed, r"shape \(32, 156\)"),
        (lambda *frames: 0, "defined with `def`"),
        ("loupas_matched", "copies the edge width"),
    ],
)
def test_what_cannot_be_a_method_says_why(method, message):
    with pytest.raises(arfi.ArfiError, match=message):
        estimate(shifted(3), method)
