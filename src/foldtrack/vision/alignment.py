"""Lucas and Kanade's alignment on feature maps: the shift and stretch that take a template onto a sample."""

import numpy as np
from numpy.typing import NDArray

from foldtrack.vision.kernels import Floats, kernel


def normal_equations(sample: Floats, template: Floats, weights: Floats) -> NDArray[np.float64]:
    """The 4 x 5 matrix [H | g] of one Gauss-Newton step, for square maps and a weight for each cell.

    Solving H p = g gives the shift in x and y, in cells, and the relative stretch about the centre.
    The matrices of several templates or groups of channels add up. The outermost cells are left out.
    """
    if (
        sample.shape != template.shape
        or not sample.shape[1] == sample.shape[2] == len(weights) == weights.shape[1]
    ):
        raise ValueError("the maps differ in shape")
    return _normal_equations(sample, template, weights)


@kernel("f8[:, ::1](f4[:, :, ::1], f4[:, :, ::1], f4[:, ::1])")
def _normal_equations(sample: Floats, template: Floats, weights: Floats) -> NDArray[np.float64]:
    channels, side, _ = sample.shape
    count = side * (side - 2)
    sums = np.zeros((5, count), np.float32)
    xx, xy, yy, xr, yr = sums[0], sums[1], sums[2], sums[3], sums[4]
    for c in range(channels):
        above, seen = template[c].reshape(-1), sample[c].reshape(-1)[side:]
        left, middle, right, below = above[side - 1 :], above[side:], above[side + 1 :], above[2 * side :]
        for i in range(count):
            gx, gy = np.float32(0.5) * (right[i] - left[i]), np.float32(0.5) * (below[i] - above[i])
            xx[i] += gx * gx
            xy[i] += gx * gy
            yy[i] += gy * gy
        for i in range(count):
            residual = np.float32(0.5) * (middle[i] - seen[i])
            xr[i] += (right[i] - left[i]) * residual
            yr[i] += (below[i] - above[i]) * residual
    system, lever = np.zeros((4, 5)), np.ones(4)
    for row in range(1, side - 1):
        for column in range(1, side - 1):
            i, weight = (row - 1) * side + column, weights[row, column]
            if weight == 0:
                continue
            lever[2], lever[3] = column + 0.5 - side / 2, row + 0.5 - side / 2
            for a in range(4):
                for b in range(4):
                    system[a, b] += weight * lever[a] * lever[b] * sums[a % 2 + b % 2, i]
                system[a, 4] += weight * lever[a] * sums[3 + a % 2, i]
    return system
