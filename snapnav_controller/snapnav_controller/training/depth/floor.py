"""Where the floor is, for a camera that is fixed on a robot."""

import numpy as np
from numpy.typing import NDArray

from snapnav_common.errors import SnapNavError

TOLERANCE = 0.04
"""What is within this share of the camera's height from the floor counts as floor."""


def floor_plane(depths: NDArray[np.float32]) -> NDArray[np.float32]:
    """Its inverse depth (height, width), from many frames (n, height, width) that are 0 where unknown."""
    height, width = depths.shape[1:]
    terms = np.stack((np.ones((height, width)), *np.indices((height, width))), axis=-1)
    # Nothing is behind the floor, so it is about the farthest that the lowest rows ever see.
    guess = np.quantile(depths, 0.9, axis=0)
    on_floor, plane = (guess > 0) & (terms[..., 1] >= 5 / 6 * height), np.zeros((height, width))
    if not on_floor.any():
        raise SnapNavError("the lowest sixth of the depth pictures is empty, and that is where the floor is looked for")
    for _ in range(3):
        plane = terms @ np.linalg.lstsq(terms[on_floor], 1 / guess[on_floor], rcond=None)[0]
        near = np.abs(depths * plane - 1) < TOLERANCE
        guess, on_floor = (depths * near).sum(axis=0) / near.sum(axis=0).clip(1), near.mean(axis=0) > 0.2
    return plane.astype(np.float32)
