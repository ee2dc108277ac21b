import numpy as np
import pytest

from foldtrack import Box
from foldtrack.vision.colour import (
    bhattacharyya,
    bins_of,
    colour_model,
    describe_colours,
    learn_colours,
    learn_masked_colours,
)

TARGET, PATCH = Box(8.0, 8.0, 16.0, 16.0), Box(0.0, 0.0, 32.0, 32.0)
RED, GREEN, BLUE = (200, 30, 30), (30, 160, 30), (20, 20, 220)


def painted(inside, outside=GREEN):
    patch = np.tile(np.float32(outside)[:, None, None], (1, 32, 32))
    patch[:, 8:24, 8:24] = np.float32(inside)[:, None, None]
    return patch


def teach(model, patch, rate):
    learn_colours(model, describe_colours(model, patch, np.empty((4, 8, 8), np.float32)), TARGET, PATCH, rate)


def pixel_likelihoods(model, patch):
    return model[3, bins_of(patch)]


def likelihood(model, colour):
    return pixel_likelihoods(model, painted(colour))[16, 16]


def test_only_the_targets_colours_are_likely():
    teach(model := colour_model(), painted(RED), 1)
    np.testing.assert_allclose(
        [likelihood(model, colour) for colour in (RED, GREEN, BLUE)], [1, 0, 0], atol=1e-3
    )


def test_a_colour_is_weighed_by_its_share_of_each_side():
    patch = painted(RED)
    patch[:, :, :16] = np.float32(RED)[:, None, None]
    teach(model := colour_model(), patch, 1)
    assert likelihood(model, RED) == pytest.approx(1 / (1 + 0.5), abs=0.01)


def test_a_mask_keeps_the_background_in_the_box_out_of_the_targets_colours():
    patch, mask = painted(RED), np.zeros((16, 16), np.float32)
    patch[:, 8:24, 16:24] = np.float32(BLUE)[:, None, None]
    mask[4:12, 4:8] = 1
    learn_masked_colours(model := colour_model(), bins_of(patch), mask, 1)
    np.testing.assert_allclose([likelihood(model, each) for each in (RED, BLUE)], [1, 0], atol=1e-3)


def test_new_colours_are_learned_and_the_first_are_kept():
    teach(model := colour_model(), painted(RED), 1)
    for _ in range(300):
        teach(model, painted(BLUE), 0.1)
    assert likelihood(model, BLUE) > 0.99 and likelihood(model, RED) > 0.99


def test_the_bhattacharyya_coefficient_asks_for_all_of_the_targets_colours():
    target = painted(RED)
    target[:, 8:24, 16:24] = np.float32(BLUE)[:, None, None]
    teach(model := colour_model(), target, 1)
    cells = np.empty((4, 8, 8), np.float32)
    shares = [
        bhattacharyya(model, describe_colours(model, patch, cells), Box(8.0, 8.0, 15.0, 15.0))
        for patch in (target, painted(RED), painted(GREEN))
    ]
    np.testing.assert_allclose(shares, [1, 0.5**0.5, 0], atol=0.02)
    assert likelihood(model, RED) > 0.99


@pytest.mark.parametrize("channels", [1, 3])
def test_cells_are_means_over_their_pixels(channels):
    patch = 255 * np.random.default_rng(0).random((channels, 32, 32), np.float32)
    teach(model := colour_model(), patch, 1)
    describe_colours(model, patch, cells := np.empty((4, 8, 8), np.float32))
    red, green, blue = np.broadcast_to(patch, (3, 32, 32))
    grey = (red + 2 * green + blue) / 4
    chequered = 2 * 255 * pixel_likelihoods(model, patch) * (np.indices((32, 32)).sum(0) % 2 == 0)
    maps = np.array([chequered, grey - grey.mean(), red - blue, green - (red + blue) / 2]) / 255
    np.testing.assert_allclose(cells, maps.reshape(4, 8, 4, 8, 4).mean((2, 4)), atol=1e-4)
