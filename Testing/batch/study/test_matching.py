from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ARFIDisplacementLib import ArfiError
from ARFIDisplacementLib.batch.outlines import cropped, shared_volumes_mm3
from ARFIDisplacementLib.batch.study.matching import MatchRule
from ARFIDisplacementLib.batch.study.study import study_of
from ARFIDisplacementLib.core.region import Segment
from Testing.batch.study.marks import bar, box, rows_of


def detection(lesions, findings, **rule):
    rows = rows_of("p", {"truth": lesions, "AB": findings})
    return study_of(rows, "truth", MatchRule(**rule)).detections["AB"]


def found(*outlines, **rule):
    return detection(*outlines, **rule).counts["true_findings"]


def test_one_outline_never_matches_two():
    two = [bar(0, 10), bar(10, 20)]
    assert found(two, [bar(0, 20)]) == 1
    assert detection([bar(0, 20)], two).counts["false_findings"] == 1


def test_the_best_pair_gives_way_to_more_pairs():
    assert found([bar(10, 30), bar(28, 34)], [bar(10, 32), bar(5, 14)]) == 2


def test_the_rule_is_the_users_and_includes_its_limit():
    apart = [bar(0, 10)], [bar(9, 10)]  # Overlap 0.1, and 4.5 mm between the centroids.
    assert [found(*apart), found(*apart, min_overlap=0.11)] == [1, 0]
    assert [found(*apart, max_distance_mm=mm) for mm in (4.5, 4.4)] == [1, 0]
    assert found([bar(0, 2)], [bar(3, 5)], max_distance_mm=5) == 1


@pytest.mark.parametrize("rule", [(0, None), (10, None), (np.nan, None), (None, 0), (0.1, 5)])
def test_a_rule_without_meaning_is_refused(rule):
    with pytest.raises(ArfiError):
        MatchRule(*rule)


bars = st.lists(
    st.builds(
        lambda start, length, score: bar(start, start + length, score),
        *(st.integers(0, 20), st.integers(1, 15), st.integers(1, 4)),
    ),
    min_size=1,
    max_size=4,
    unique_by=lambda each: each.voxels.tobytes(),
)


@given(bars, bars)
def test_each_point_of_the_curve_is_the_study_of_the_findings_above_it(lesions, findings):
    for score, false, sensitivity in detection(lesions, findings).froc:
        alone = detection(lesions, [each for each in findings if each.score >= score]).estimates
        assert false == alone["false_findings_per_patient"].value
        assert sensitivity == alone["sensitivity"].value


def test_there_is_no_curve_if_a_finding_has_no_score():
    assert detection([bar(0, 5)], [bar(0, 5, 3), bar(9, 12)]).froc is None


def test_overlap_is_the_same_on_another_grid():
    fine = np.array([[0, 0, -0.5, 11.25], [0, 0.5, 0, -0.25], [0.5, 0, 0, -0.25], [0, 0, 0, 1]])
    cube = Segment("Lesion", np.ones((8, 8, 8), bool), fine)  # x from 7.5, y and z from -0.5.
    shared = shared_volumes_mm3([cropped(box((0, 1, 6), (4, 4, 10))), cube])
    np.testing.assert_allclose(shared, [[48, 24], [24, 64]])


def test_a_random_study_scores_as_in_picai_eval():
    picai_eval = pytest.importorskip("picai_eval")
    rng, rows, truths, maps = np.random.default_rng(4), [], [], []
    corners = 12 * np.argwhere(np.ones((2, 2, 2)))  # So that no two outlines of a reader touch.

    def boxes(chance):
        starts = [each + rng.integers(0, 4, 3) for each in corners if rng.random() < chance]
        made = [box(start, start + rng.integers(3, 8, 3)) for start in starts]
        return [replace(each, score=rng.integers(1, 9) / 8) for each in made]

    for case in range(40):
        lesions, findings = boxes(0.25), boxes(0.4)
        rows += rows_of(f"p{case}", {"truth": lesions, "AB": findings})
        truths.append(sum((each.mask for each in lesions), np.zeros((24,) * 3, int)))
        maps.append(sum((each.mask * each.score for each in findings), np.zeros((24,) * 3)))
    expected = picai_eval.evaluate(
        maps, truths, allow_unmatched_candidates_with_minimal_overlap=False, num_parallel_calls=1
    )
    ours = study_of(rows, "truth", MatchRule()).detections["AB"]
    assert 10 < ours.counts["true_findings"] < ours.counts["lesions"] == expected.num_lesions
    theirs = np.column_stack([expected.lesion_FPR, expected.lesion_TPR])[:-1]
    np.testing.assert_allclose(ours.froc[:, 1:], theirs, rtol=1e-6)
    overlaps = [a.overlap(b) for case in ours.cases for a, b in case.found.items()]
    their_overlaps = [overlap for *_, overlap in expected.lesion_results_flat if overlap]
    assert sorted(overlaps) == pytest.approx(sorted(their_overlaps), abs=1e-6)
