import numpy as np
import pytest
from scipy import fft

from foldtrack.vision.fourier import find_peak, gaussian_label, recentred


@pytest.mark.parametrize("shape", [(16, 20), (15, 9)])
def test_recentring_by_whole_cells_is_a_roll(shape):
    x = np.random.default_rng(0).normal(size=(2, *shape)).astype(np.float32)
    moved = fft.irfft2(recentred(fft.rfft2(x), shape, 3, -2), shape)
    np.testing.assert_allclose(moved, np.roll(x, (2, -3), (1, 2)), atol=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_a_known_shift_between_cells_is_found(seed):
    dx, dy = np.random.default_rng(seed).uniform(-9, 9, 2)
    response = fft.irfft2(recentred(fft.rfft2(gaussian_label((24, 32), 1.2)), (24, 32), -dx, -dy), (24, 32))
    assert find_peak(response) == pytest.approx((dx, dy, 1), abs=0.02)
    assert find_peak(response, refine=False)[:2] == (round(dx), round(dy))


def test_a_flat_response_does_not_move():
    assert find_peak(np.zeros((8, 8), np.float32)) == (0, 0, 0)
