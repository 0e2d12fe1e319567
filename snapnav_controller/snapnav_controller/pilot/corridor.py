"""Finding the walls beside a leg. Points are x + iy in metres, with x along the leg from the robot."""

from typing import NamedTuple

import numpy as np

from snapnav_common.guard.footprint import Points

_ANGLES = np.radians(np.arange(-48, 48.1, 1.5))
_TURNS = np.exp(-1j * _ANGLES)[:, None]
_SPACING, _BAND, _BANDS = 0.1, 0.06, 110
_OFFSETS = (np.arange(_BANDS - 1) + 1 - _BANDS / 2) * _BAND
_SHORTEST_WALL, _FARTHEST_WALL = 1.0, 1.9


class Walls(NamedTuple):
    """`angle` is their direction and `length` how much of them was seen. `middle` is how far to the left a corridor's
    middle is, and None unless there is a wall on each side."""

    angle: float
    length: float
    middle: float | None


def find_walls(points: Points, spread: float) -> Walls | None:
    """The straight walls that best fit a leg whose direction is known to within about `spread` radians."""
    cells = np.rint(points / _SPACING)
    points = points[np.unique(cells.real * 4096 + cells.imag, return_index=True)[1]]
    bands = ((points * _TURNS).imag / _BAND + _BANDS / 2).clip(-1, _BANDS).astype(np.intp) + 1
    counts = np.bincount(
        (bands + (_BANDS + 2) * np.arange(len(_ANGLES))[:, None]).ravel(), minlength=len(_ANGLES) * (_BANDS + 2)
    )
    counts = counts.reshape(len(_ANGLES), -1)[:, 1:-1]
    lengths = (counts[:, 1:] + counts[:, :-1]) * _SPACING
    left, right = (lengths * ((side * _OFFSETS > 0.15) & (side * _OFFSETS < _FARTHEST_WALL)) for side in (1, -1))
    both = np.minimum(left.max(axis=1), right.max(axis=1))
    # A corridor may bend. A lone wall only counts where it runs nearly as the leg was thought to.
    prior = np.exp(-0.5 * (_ANGLES / spread) ** 2)
    fit = (lengths**2).sum(axis=1) * (prior + 0.5 * (both >= 1.5 * _SHORTEST_WALL))
    best = int(fit.argmax())
    if lengths[best].max() < 1.5 * _SHORTEST_WALL and both[best] < _SHORTEST_WALL:
        return None
    if abs(_ANGLES[best]) > 2 * spread and both[best] < 1.5 * _SHORTEST_WALL:
        return None
    sides = [np.abs(_OFFSETS[side[best] >= max(0.6 * side[best].max(), _SHORTEST_WALL)]) for side in (left, right)]
    middle = float(sides[0].min() - sides[1].min()) / 2 if both[best] >= _SHORTEST_WALL else None
    return Walls(float(_ANGLES[best]), float(lengths[best].max()), middle)
