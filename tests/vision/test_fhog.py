import numpy as np
import pytest

from foldtrack.vision.fhog import fhog


def features(grey):
    fhog(grey, 1.0, out := np.empty((31, len(grey) // 4, grey.shape[1] // 4), np.float32))
    return out


def plain_fhog(grey, epsilon=1.0):
    padded = np.pad(grey.astype(float), 1, mode="edge")
    dx, dy = padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]
    bins = np.rint(np.arctan2(dy, dx) / np.radians(20)).astype(int) % 18
    down, across = (
        np.clip(1 - np.abs((np.arange(n) + 0.5) / 4 - (np.arange(n // 4)[:, None] + 0.5)), 0, None)
        for n in grey.shape
    )
    signed = np.array([down @ (np.hypot(dx, dy) * (bins == b)) @ across.T for b in range(18)])
    unsigned = signed[:9] + signed[9:]
    energy = np.pad((unsigned**2).sum(0), 1, mode="edge")
    blocks = (energy[:-1, :-1] + energy[:-1, 1:] + energy[1:, :-1] + energy[1:, 1:] + epsilon) ** -0.5
    gains = np.array([blocks[:-1, :-1], blocks[:-1, 1:], blocks[1:, :-1], blocks[1:, 1:]])[:, None]
    capped = np.minimum(signed * gains, 0.2)
    return np.concatenate(
        [0.5 * capped.sum(0), 0.5 * np.minimum(unsigned * gains, 0.2).sum(0), 0.2357 * capped.sum(1)]
    )


@pytest.mark.parametrize("shape", [(4, 4), (4, 40), (36, 8), (24, 28), (64, 132)])
def test_the_kernel_equals_plain_numpy(shape):
    grey = np.random.default_rng(0).uniform(0, 255, shape).astype(np.float32)
    np.testing.assert_allclose(features(grey), plain_fhog(grey), atol=1e-5)


def test_a_flat_patch_has_no_features():
    assert not features(np.full((16, 16), 90, np.float32)).any()


def test_a_patch_of_part_cells_is_refused():
    with pytest.raises(ValueError, match="do not fit"):
        features(np.zeros((10, 16), np.float32))
