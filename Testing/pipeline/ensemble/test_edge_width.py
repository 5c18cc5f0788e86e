import numpy as np
import pytest

from ARFIDisplacementLib.estimators.frame_pairs import Estimate
from ARFIDisplacementLib.estimators.run import prepare
from ARFIDisplacementLib.pipeline.ensemble.matching import matched_kernel
from Testing.pipeline.ensemble.echoes import acquire


def size_of(kernel):
    return kernel.kernel_wavelengths, kernel.kernel_lines


@pytest.mark.parametrize(("wavelengths", "lines"), [(2.5, 3), (6, 5), (4, 11)])
def test_an_estimator_with_a_known_box_is_matched_by_that_box(wavelengths, lines):
    case = acquire(time_ms=(-1, 0.5), angle_deg=(0, 1, 2), lines=130, samples=160, snr_db=25)
    frames = np.stack([case.read_iq(plane, [0, 1]) for plane in range(3)], axis=1)
    box = prepare("loupas", case.sampling, kernel_wavelengths=wavelengths, kernel_lines=lines)
    assert size_of(matched_kernel(box, *frames, case.sampling)) == pytest.approx(
        (wavelengths, lines), rel=0.2
    )


def test_overshoot_does_not_pass_for_a_sharp_edge():
    case = acquire(time_ms=(-1, 0.5), lines=130, samples=160, snr_db=30)
    narrow, wide = (
        prepare("loupas", case.sampling, kernel_wavelengths=size, kernel_lines=size)
        for size in (4, 20)
    )

    def sharpened(*frames):
        return Estimate(1.3 * narrow(*frames)[0] - 0.3 * wide(*frames)[0])

    frames = case.read_iq(0, [0, 1])[:, None]
    assert size_of(matched_kernel(sharpened, *frames, case.sampling)) == pytest.approx(
        (4, 4), rel=0.2
    )
