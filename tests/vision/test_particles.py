import numpy as np
import pytest

from foldtrack import Box
from foldtrack.vision.particles import boxes_of, resample, scatter, state_of, weigh


def test_a_state_holds_the_centre_the_size_and_the_aspect_ratio():
    box = Box(10.5, 20, 36, 4)
    np.testing.assert_allclose(state_of(box), [28.5, 22, np.log(12), np.log(3)])
    np.testing.assert_allclose(boxes_of(state_of(box)[None], 1.5), [box.scaled(1.5, 1.5)])


@pytest.mark.parametrize("seed", range(5))
def test_each_particle_is_drawn_in_proportion_to_its_weight(seed):
    rng = np.random.default_rng(seed)
    weights = weigh(1e4 + 3 * rng.normal(size=20))
    drawn = resample(np.arange(20), weights, 100, rng)
    assert np.abs(np.bincount(drawn, minlength=20) - 100 * weights).max() < 1


def test_one_step_gives_the_kalman_posterior():
    rng = np.random.default_rng(0)
    states = scatter(np.zeros((20_000, 4)), [2, 0, 0, 0], rng)
    posterior = resample(states, weigh(-0.5 * (states[:, 0] - 1) ** 2), 20_000, rng)[:, 0]
    assert (posterior.mean(), posterior.var()) == pytest.approx((0.8, 0.8), abs=0.03)
