"""Verification on real speckle."""

import pytest

from Testing.verification.real_echoes import disk_errors_um, liver_errors_um


def test_on_liver_speckle_the_snr_and_the_errors_are_true(shared_data):
    found, true_um = liver_errors_um(shared_data, 20)
    assert found.snr_db == pytest.approx(20, abs=1.5)
    for method in set(true_um) - {"cnn"}:
        assert found.error_um[method] == pytest.approx(true_um[method], rel=0.3)
    assert found.error_um["cnn"] > 0.7 * true_um["cnn"]


def test_on_liver_speckle_the_error_of_the_cnn_is_true(shared_data):
    found, true_um = liver_errors_um(shared_data, 20)
    assert found.error_um["cnn"] == pytest.approx(true_um["cnn"], rel=0.3)


def test_on_the_disk_the_methods_rank_as_they_do_about_its_rigid_motion(shared_data):
    found, true_um = disk_errors_um(shared_data)
    assert sorted(true_um, key=found.error_um.get) == sorted(true_um, key=true_um.get)
    assert found.error_um["loupas"] == pytest.approx(true_um["loupas"], rel=0.3)
