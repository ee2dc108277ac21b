import itertools

import numpy as np
import pytest
from scipy import ndimage

from foldtrack.vision.barrier import barrier_distance

GREY_WEIGHT = 0.6


def exact_distance(grey):
    """Try every range of values, and flood it from the border."""
    distances, border = np.full(grey.shape, np.inf), np.ones(grey.shape, bool)
    border[1:-1, 1:-1] = False
    for low, high in itertools.combinations_with_replacement(np.unique(grey), 2):
        allowed = (low <= grey) & (grey <= high)
        reached = ndimage.binary_propagation(border & allowed, mask=allowed)
        distances[reached] = np.minimum(distances[reached], high - low)
    return distances


@pytest.mark.parametrize("seed", range(8))
def test_the_sweeps_give_a_close_upper_bound(seed):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(14, 19)), 1.5)
    grey = np.rint(4 * noise / noise.std()).astype(np.float32)
    excess = barrier_distance(grey[None]) / GREY_WEIGHT - exact_distance(grey)
    assert excess.min() > -1e-4 and excess.mean() < 0.5


def test_only_what_is_cut_off_from_the_border_stands_out():
    patch = np.full((3, 20, 20), 100, np.float32)
    patch[0, 4:8, 4:8] = patch[0, 12:16, 10:] = 160
    distances = barrier_distance(patch)
    np.testing.assert_array_equal(np.argwhere(distances > 0), np.argwhere(np.ones((4, 4))) + 4)
    np.testing.assert_allclose(barrier_distance(patch[::-1].copy()), distances)
