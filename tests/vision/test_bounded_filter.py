import numpy as np
import pytest
from scipy import fft

from foldtrack.vision.bounded_filter import UPSAMPLING, BoundedFilter
from foldtrack.vision.fourier import find_peak, gaussian_label

SIDE, CHANNELS, RIDGE = 8, 3, 0.02
LABEL = gaussian_label((SIDE, SIDE), 1.0)
DOWN = np.float32([0, 0, 0.5, 1, 1, 0.7, 0, 0])
ACROSS = np.float32([0, 0.3, 1, 1, 0.8, 0, 0, 0])


def shifts_of(sample):
    """A row for each cyclic shift, so that the product with a filter is their correlation."""
    return np.array([np.roll(sample, (-y, -x), (1, 2)).ravel() for y in range(SIDE) for x in range(SIDE)])


def samples(seed, count):
    return np.random.default_rng(seed).normal(size=(count, CHANNELS, SIDE, SIDE)).astype(np.float32)


@pytest.mark.parametrize(("manifold", "negative"), [(0, 0), (0.8, 0), (0, 0.6), (2, 0.6)])
def test_the_solve_equals_dense_least_squares(manifold, negative):
    first, second, other = samples(0, 3)
    fitted = BoundedFilter(fft.rfft2(first), LABEL, DOWN, ACROSS, RIDGE, manifold)
    fitted.solve(3)
    fitted.remember(fft.rfft2(second), 0.3)
    fitted.reject(fft.rfft2(other), negative)
    fitted.solve(60)

    support = np.tile(np.outer(DOWN, ACROSS).ravel(), CHANNELS)
    terms = [(0.7, first, 1), (0.3, second, 1), (0.3 * manifold, second - first, 0), (negative, other, 0)]
    design = np.vstack([np.sqrt(weight) * shifts_of(sample) * support for weight, sample, _ in terms])
    goal = np.concatenate([np.sqrt(weight) * height * LABEL.ravel() for weight, _, height in terms])
    weights = np.linalg.solve(design.T @ design + RIDGE * SIDE**2 * np.eye(len(support)), design.T @ goal)
    np.testing.assert_allclose(fft.irfft2(fitted.filter_hat).ravel(), support * weights, atol=2e-5)


def test_a_sample_that_does_not_follow_is_not_tied_to_the_last():
    first, second = fft.rfft2(samples(1, 2))
    tied, free = (BoundedFilter(first, LABEL, DOWN, ACROSS, RIDGE, manifold) for manifold in (5, 0))
    for each in (tied, free):
        each.remember(second, 0.5, follows=False)
        each.solve(20)
    np.testing.assert_array_equal(tied.filter_hat, free.filter_hat)


def test_the_response_is_the_correlation_at_whole_cells():
    spectra = fft.rfft2(samples(2, 3))
    spectra[..., SIDE // 2, :] = spectra[..., SIDE // 2] = 0
    *filters, sample = fft.irfft2(spectra)
    responses = BoundedFilter(spectra[2], LABEL, DOWN, ACROSS, RIDGE, 0).respond(spectra[:2], spectra[2])
    dense = [shifts_of(sample) @ each.ravel() for each in filters]
    np.testing.assert_allclose(responses[:, ::UPSAMPLING, ::UPSAMPLING].reshape(2, -1), dense, atol=1e-4)


def test_the_peak_follows_the_sample():
    [sample] = samples(3, 1)
    fitted = BoundedFilter(fft.rfft2(sample), LABEL, DOWN, ACROSS, RIDGE, 0)
    fitted.solve(30)
    [response] = fitted.respond(fitted.filter_hat[None], fft.rfft2(np.roll(sample, (2, -1), (1, 2))))
    assert find_peak(response[::UPSAMPLING, ::UPSAMPLING], refine=False)[:2] == (-1, 2)


def test_a_spectrum_of_another_shape_is_refused():
    first = fft.rfft2(samples(4, 1)[0])
    with pytest.raises(ValueError, match="shape"):
        BoundedFilter(first, LABEL, DOWN, ACROSS, RIDGE, 0).remember(first[:2], 0.1)
