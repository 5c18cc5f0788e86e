import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ARFIDisplacementLib import ArfiError
from ARFIDisplacementLib.simulation import (
    Anatomy,
    Body,
    calcification,
    cyst,
    prostate_case,
    random_anatomy,
    random_patient,
    sphere_case,
)


def depth_mm(body):
    return np.hypot(*body.centre_mm[:2]) - 10


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(0, 3))
def test_each_lesion_is_stiff_and_has_healthy_tissue_at_its_depth(seed, count):
    tissue = random_patient(seed, lesions=count).tissue
    bodies = {name: body for name, (body, _) in tissue.bodies.items()}
    names = ["Lesion", "Lesion 2", "Lesion 3"][:count]
    assert [name for name in bodies if "lesion" in name.lower()] == names
    for name in names:
        lesion, healthy = bodies[name], bodies[name.replace("Lesion", "Healthy")]
        assert depth_mm(healthy) == pytest.approx(depth_mm(lesion))
        assert bodies["Prostate"].share(lesion.points()).mean() > 0.9
        assert tissue.shear_speed_m_s(lesion.points()).mean() > 5.5
        assert 4.4 < tissue.shear_speed_m_s(healthy.points()).mean() < 5.7


def test_seeds_give_every_kind_of_patient():
    patients = [random_anatomy(seed) for seed in range(25)]
    assert {len(each.lesions) for each in patients} == {0, 1, 2, 3}
    assert {each.lesions[0].centre_mm[0] > 0 for each in patients if each.lesions} == {True, False}
    for part in "nodules", "calcifications", "cysts":
        assert {bool(getattr(each, part)) for each in patients} == {True, False}
    assert random_anatomy(3) == patients[3]


def test_a_case_without_a_lesion_has_no_such_segment():
    for case in prostate_case(lesion=False, seed=2), sphere_case(lesion=False):
        assert not any("lesion" in segment.name.lower() for segment in case.segments(2.0))


def test_the_zones_have_their_measured_speeds():
    tissue = prostate_case().tissue
    for centre_mm, speed_m_s in ((-8, 19.5, 0), 4.8), ((6, 34, 0), 5.3):
        points = Body(centre_mm, (3, 2, 6)).points()
        assert tissue.shear_speed_m_s(points).mean() == pytest.approx(speed_m_s, rel=0.03)


def test_a_small_sweep_is_aimed_at_the_first_lesion():
    case = random_patient(12, lesions=1, planes=15, lines=96)
    assert np.ptp(case.acquisition.fan.angle_deg) == pytest.approx(14, abs=0.5)
    lesion = case.tissue.bodies["Lesion"][0]
    centre = 48, round(depth_mm(lesion) / 0.154)
    assert case.shear_speed_m_s(7)[centre] == pytest.approx(lesion.speed_m_s, rel=0.1)


def test_a_cyst_has_no_echo_and_a_calcification_is_bright_and_casts_a_shadow():
    anatomy = Anatomy(
        lesions=(),
        cysts=(cyst((0, 22, -4), (2.5, 2.5, 2.5)),),
        calcifications=(calcification((0, 20, 4), 1.5),),
    )
    case = prostate_case(anatomy=anatomy, planes=1, lines=80, snr_db=30)
    echo, usable = abs(case.acquisition.read_iq(0, [0])[0]), case.usable_echo(0)
    in_cyst, in_shadow, beside = np.s_[10:20, 73:83], np.s_[62:68, 90:200], np.s_[40:50, 60:200]
    assert echo[in_cyst].mean() < 0.1 * echo[beside].mean() > echo[in_shadow].mean()
    assert echo[62:68, 56:60].mean() > 2.5 * echo[beside].mean()
    assert usable[beside].all()
    assert not usable[in_cyst].any()
    assert not usable[in_shadow].any()


def test_healthy_moves_aside_where_the_mirror_image_is_taken():
    lesion = Body((9, 21, 0), (3, 3, 3), speed_m_s=7)
    bodies = prostate_case(anatomy=Anatomy(lesions=(lesion, lesion.mirrored()))).tissue.bodies
    healthy = bodies["Healthy"][0]
    assert depth_mm(healthy) == pytest.approx(depth_mm(lesion))
    for name in "Lesion", "Lesion 2":
        assert bodies[name][0].depth_inside_mm(healthy.points()).max() < 0


def test_impossible_anatomy_is_refused():
    with pytest.raises(ArfiError, match="semi-axes"):
        Body((0, 20, 0), (3, 0, 3))
    with pytest.raises(ArfiError, match="m/s"):
        Body((0, 20, 0), (3, 3, 3), speed_m_s=1540)
