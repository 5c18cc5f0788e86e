import numpy as np
import pytest

from ARFIDisplacementLib import process

from .echoes import acquire, recovering


@pytest.mark.parametrize("healthy_um", [7, 12, 26, 45])
def test_the_papers_network_is_right_past_its_own_range(healthy_um):
    truth_um = healthy_um * np.where(np.arange(120) < 60, 1, 0.4)
    case = acquire(recovering(truth_um, 5.0), lines=8, snr_db=30)
    found_um = process(case, method="chan2021").samples("chan2021")[0]
    for depths in np.s_[10:50], np.s_[70:110]:
        assert found_um[:, depths].mean() == pytest.approx(truth_um[depths].mean(), rel=0.04)


def test_the_cnn_does_not_pull_tissue_towards_zero_beside_a_wide_shadow():
    case = acquire(lines=64, snr_db=12, echogenicity=(np.arange(64) >= 48)[:, None])
    assert np.nanmean(process(case).samples("cnn")[0, 49:54]) == pytest.approx(8, rel=0.04)
