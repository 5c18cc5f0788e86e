import numpy as np

import ARFIDisplacementLib as arfi


def test_a_patient_gets_the_troubles_that_are_asked_for(run_arfi, tmp_path):
    words = "simulate", "patient", "--out", tmp_path / "p.h5", "--planes", 1, "--lines", 24
    assert run_arfi(*words, "--no-lesion", "--seed", 3, "--trouble", "dead_lines=2").exit_code == 0
    with arfi.read(tmp_path / "p.h5") as case:
        line_rms = case.read_iq(0, [0])[0].std(axis=1)
    assert np.sum(line_rms < 0.3 * np.median(line_rms)) == 2
    assert "Lesion" not in arfi.read_segmentation(tmp_path / "p.seg.nrrd").listing
    assert "dead_lines" in run_arfi(*words, "--trouble", "dead=2").stderr
