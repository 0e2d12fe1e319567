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
_TO_NOMINAL = 5 * np.eye(3)
"""With little floor in view, the plane stays near the nominal one."""

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]


def classify(ahead: Floats, lefts: Floats, height: Floats, floor_at: Floats) -> tuple[Mask, Mask]:
    """Which pixels (rows, columns) are above the floor and which below it.

    `ahead` is 0 where nothing was measured, and `lefts` (columns,) is each column's slope. `floor_at` (n, 1) is where
    each of the first n rows should meet the floor.
    """
    rows, bound, measured = len(floor_at), _BOUND[0] + _BOUND[1] * ahead, ahead > 0
    above, below = measured & (height > bound), np.zeros(ahead.shape, np.bool_)
    below[:rows] = height[:rows] < -(_BOUND[0] + _BOUND[1] * floor_at)
    if rows == 0 or len(lefts) <= _STRIDE:
        return above, below
    x, z = ahead[:rows, ::_STRIDE], height[:rows, ::_STRIDE]
    low = (x > 0) & ~above[:rows, ::_STRIDE]
    near_floor = low & ~below[:rows, ::_STRIDE]

    plane = _fit_plane(x[near_floor], (x * lefts[::_STRIDE])[near_floor], z[near_floor])
    relief = height[:rows] - np.float32(plane[0]) - ahead[:rows] * (plane[1] + plane[2] * lefts).astype(np.float32)

    # The noise round a pixel is the median step between floor pixels side by side, which a small obstacle does not
    # change.
    z = relief[:, ::_STRIDE]
    millimetres = np.where(low[:, 1:] & low[:, :-1], 1000 * np.abs(z[:, 1:] - z[:, :-1]) + 0.5, 255)
    typical = cv2.medianBlur(np.minimum(millimetres, 255).astype(np.uint8), 9)
    noise = cv2.resize(typical, relief.shape[::-1]) * np.float32(0.001)
    above[:rows] |= relief > np.maximum(_NOISE_FACTOR * noise, _SMALLEST_OBSTACLE)
    below[:rows] |= relief < -np.maximum(2 * _NOISE_FACTOR * noise, _SMALLEST_DROP)
    return above & measured, below & measured


def _fit_plane(ahead: Floats, left: Floats, heights: Floats) -> NDArray[np.float64]:
    """Its height at the camera, and its slopes ahead and to the left. Points far from it count for less each round."""
    terms, plane = np.ones((3, len(heights))), np.zeros(3)
    terms[1], terms[2] = ahead, left
    for scale in (0.04, 0.015, 0.008):
        weighted = terms / (1 + ((heights - plane @ terms) / scale) ** 2) ** 2
        plane = np.asarray(cv2.solve(weighted @ terms.T + _TO_NOMINAL, weighted @ heights)[1][:, 0], np.float64)
    return plane
