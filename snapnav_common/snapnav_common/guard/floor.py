"""Telling the floor from what stands on it and from where it ends.

On a matt floor a camera shows a stone 4 cm high at 3 m, and on a polished one it errs by 10 cm there; and a robot rocks
as it drives. So each frame gives its own floor plane and its own noise, within a fixed bound.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

_BOUND = (0.04, 0.035)
"""Whatever is this far from the nominal floor is an obstacle, however noisy the frame: metres, plus metres per metre of
range."""

_SMALLEST_OBSTACLE, _SMALLEST_DROP = 0.03, 0.05
_NOISE_FACTOR = 8
_STRIDE = 4

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]


def classify(ahead: Floats, lefts: Floats, height: Floats, floor_at: Floats) -> tuple[Mask, Mask]:
    """Which pixels (rows, columns) are above the floor and which below it.

    `ahead` is 0 where nothing was measured, and `lefts` (columns,) is each column's slope. `floor_at` (n, 1) is where
    each of the first n rows should meet the floor.
    """
    rows, bound = len(floor_at), _BOUND[0] + _BOUND[1] * ahead
    above, below = (ahead > 0) & (height > bound), np.zeros(ahead.shape, np.bool_)
    below[:rows] = height[:rows] < -(_BOUND[0] + _BOUND[1] * floor_at)
    if rows == 0 or len(lefts) <= _STRIDE:
        return above, below
    x, z = ahead[:rows, ::_STRIDE], height[:rows, ::_STRIDE]
    low = (x > 0) & ~above[:rows, ::_STRIDE]
    near_floor = low & ~below[:rows, ::_STRIDE]

    terms = np.stack((np.ones_like(x), x, x * lefts[::_STRIDE]), axis=-1)[near_floor].astype(np.float64)
    heights = z[near_floor]
    plane: NDArray[np.floating] = np.zeros(3)
    for scale in (0.04, 0.015, 0.008):
        weighted = terms.T / (1 + ((heights - terms @ plane) / scale) ** 2) ** 2
        plane = np.linalg.solve(
            weighted @ terms + 5 * np.eye(3), weighted @ heights
        )  # with little floor in view, it is nominal
    relief = height[:rows] - np.float32(plane[0]) - ahead[:rows] * (plane[1] + plane[2] * lefts).astype(np.float32)

    # The noise round a pixel is the median step between floor pixels side by side, which a small obstacle does not
    # change.
    z = relief[:, ::_STRIDE]
    millimetres = np.where(low[:, 1:] & low[:, :-1], 1000 * np.abs(z[:, 1:] - z[:, :-1]) + 0.5, 255)
    noise = cv2.resize(cv2.medianBlur(millimetres.clip(0, 255).astype(np.uint8), 9), relief.shape[::-1]) * np.float32(
        0.001
    )
    above[:rows] |= relief > np.maximum(_NOISE_FACTOR * noise, _SMALLEST_OBSTACLE)
    below[:rows] |= relief < -np.maximum(2 * _NOISE_FACTOR * noise, _SMALLEST_DROP)
    return above & (ahead > 0), below & (ahead > 0)
