from dataclasses import replace

import pytest
from scipy import stats

from ARFIDisplacementLib.batch.comparison import compare_methods
from ARFIDisplacementLib.batch.rows import Row
from ARFIDisplacementLib.batch.summary import write_summary
from Testing.review.pages import Page

CNN, LOUPAS = [2.1, 3.4, 1.9, 2.8, 4.0, 3.1], [2.0, 2.9, 1.2, 2.6, 3.1, 2.8]


def compared(rows):
    return compare_methods(rows, "displacement", ["cnn", "loupas"])[0]


def rows(cnn, loupas, **shared):
    return [
        Row(f"p{case}", lesion="Lesion", method=method, cnr=cnr, **shared)
        for method, values in (("cnn", cnn), ("loupas", loupas))
        for case, cnr in enumerate(values)
    ]


def test_the_comparison_is_a_paired_test():
    comparison = compared(rows(CNN, LOUPAS))
    assert comparison.interval == pytest.approx(stats.ttest_rel(CNN, LOUPAS).confidence_interval())
    assert comparison.p_value == pytest.approx(2 / 2**6)  # All six signs agree.


def test_more_readers_do_not_count_as_more_cases():
    twice = rows(CNN, LOUPAS, reader="AB") + rows(CNN, LOUPAS, reader="CD")
    once = compared(rows(CNN, LOUPAS))
    assert compared(twice).interval == once.interval


def test_a_lesion_without_both_methods_is_left_out():
    assert compared(rows([5, 9], [3])).gains.tolist() == [2]


def test_different_settings_are_never_pooled(tmp_path):
    other = [replace(row, case="q") for row in rows([50], [10], settings_id="b")]
    write_summary(other + rows(CNN, LOUPAS, settings_id="a"), tmp_path / "summary.html")
    page = Page(tmp_path / "summary.html")
    gains = [(row[3], row[6]) for row in page.rows if row[:3] == ["CNN", "Loupas", "all"]]
    assert gains == [("6", "+0.45"), ("1", "+40.00")]
    assert page.links == ["data:,", "cohort.csv"]
