"""The report of a verified case."""

import re

import pytest

import ARFIDisplacementLib as arfi


def test_the_report_shows_the_verdict_and_the_contrast_kept(small_case_file, run_arfi, tmp_path):
    settings = "--method", "loupas", "--kernel-wavelengths", 6, "--kernel-lines", 9
    run_arfi("process", small_case_file, "--out", tmp_path, "--spacing-mm", 0.8, *settings)
    verdict = run_arfi("verify", small_case_file, "--out", tmp_path, *settings).stdout.split("\n")[
        0
    ]
    page, outlines = tmp_path / "report.html", small_case_file.with_suffix(".seg.nrrd")
    run = run_arfi("report", tmp_path, "--out", page, "--segmentation", outlines)
    assert run.exit_code == 0, run.stderr
    html = page.read_text("utf-8")
    assert verdict in html
    assert 'alt="Planted lesions' in html
    assert 80 < int(re.search(r"size and depth:\s+Loupas (\d+)%", html)[1]) < 100


def test_a_verification_of_another_case_is_refused(verified, small_result, tmp_path):
    with pytest.raises(arfi.ArfiError, match="another case"):
        arfi.write_report(small_result, tmp_path / "report.html", verification=verified)
