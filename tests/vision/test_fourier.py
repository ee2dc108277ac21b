import numpy as np
import pytest

from foldtrack.vision.fourier import (
    dft_matrix,
    find_peak,
    gaussian_label,
    recentred,
    to_cells,
    to_spectra,
    transforms,
)

SHAPES = [(16, 20), (15, 9), (2, 7)]


def shifted(x, dx, dy):
    rows, columns = x.shape[1:]
    forward, inverse = transforms(dft_matrix(rows), dft_matrix(columns))
    return to_cells(recentred(to_spectra(x, forward), dx / columns, dy / rows), inverse)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_transforms_equal_an_fft(shape):
    x = np.random.default_rng(0).normal(size=(2, *shape)).astype(np.float32)
    forward, inverse = transforms(*map(dft_matrix, shape))
    x_hat = to_spectra(x, forward)
    np.testing.assert_allclose(x_hat[:, 0] + 1j * x_hat[:, 1], np.fft.rfftn(x, axes=(2, 1)), atol=1e-4)
    np.testing.assert_allclose(to_cells(x_hat, inverse), x, atol=1e-5)


@pytest.mark.parametrize("shape", SHAPES)
def test_recentring_by_whole_cells_is_a_roll(shape):
    x = np.random.default_rng(0).normal(size=(2, *shape)).astype(np.float32)
    np.testing.assert_allclose(shifted(x, 3, -2), np.roll(x, (2, -3), (1, 2)), atol=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_a_known_shift_between_cells_is_found(seed):
    dx, dy = np.random.default_rng(seed).uniform(-9, 9, 2)
    [response] = shifted(gaussian_label((24, 32), 1.2)[None], -dx, -dy)
    assert find_peak(response, True) == pytest.approx((dx, dy, 1), abs=0.02)
    assert find_peak(response, False)[:2] == (round(dx), round(dy))


def test_a_flat_response_does_not_move():
    assert find_peak(np.zeros((8, 8), np.float32), True) == (0, 0, 0)
