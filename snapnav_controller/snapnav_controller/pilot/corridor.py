"""Finding the walls beside a leg. Points are x + iy in metres, with x along the leg from the robot."""

from typing import NamedTuple

import numpy as np

from snapnav_common.guard.surroundings import one_per_square
from snapnav_common.points import Points

_ANGLES = np.radians(np.arange(-48, 48.1, 1.5))
_TURNS = np.exp(-1j * _ANGLES)[:, None]
_SPACING, _BAND, _BANDS = 0.1, 0.06, 110
_OFFSETS = (np.arange(_BANDS - 1) + 1 - _BANDS / 2) * _BAND
_SHORTEST_WALL, _FARTHEST_WALL = 1.0, 1.9


class Walls(NamedTuple):
    """`angle` is their direction. `sides` are the y of the right and the left one, and None unless there are both."""

    angle: float
    sides: tuple[float, float] | None


def find_walls(points: Points, spread: float, may_bend: bool) -> Walls | None:
    """The straight walls that best fit a leg whose direction is known to within about `spread` radians.

    A corridor that `may_bend` is taken at any angle. A lone wall never is.
    """
    points = points[one_per_square(points, _SPACING)]
    bands = ((points * _TURNS).imag / _BAND + _BANDS / 2).clip(-1, _BANDS).astype(np.intp) + 1
    counts = np.bincount(
        (bands + (_BANDS + 2) * np.arange(len(_ANGLES))[:, None]).ravel(), minlength=len(_ANGLES) * (_BANDS + 2)
    )
    counts = counts.reshape(len(_ANGLES), -1)[:, 1:-1]
    lengths = (counts[:, 1:] + counts[:, :-1]) * _SPACING
    left, right = (lengths * ((side * _OFFSETS > 0.15) & (side * _OFFSETS < _FARTHEST_WALL)) for side in (1, -1))
    both = np.minimum(left.max(axis=1), right.max(axis=1))
    bends = may_bend & (both >= 1.5 * _SHORTEST_WALL)
    prior = np.exp(-0.5 * (_ANGLES / spread) ** 2)
    fit = (lengths**2).sum(axis=1) * (prior + 0.5 * bends)
    best = int(fit.argmax())
    if lengths[best].max() < 1.5 * _SHORTEST_WALL and both[best] < _SHORTEST_WALL:
        return None
    if abs(_ANGLES[best]) > 2 * spread and not bends[best]:
        return None
    if both[best] < _SHORTEST_WALL:
        return Walls(float(_ANGLES[best]), None)
    right_ys, left_ys = (_OFFSETS[side[best] >= max(0.6 * side[best].max(), _SHORTEST_WALL)] for side in (right, left))
    return Walls(float(_ANGLES[best]), (float(right_ys.max()), float(left_ys.min())))
