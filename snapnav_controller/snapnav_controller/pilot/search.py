"""The best way along a leg, on a small grid round the robot. Points are x + iy, with x along the leg from the robot."""

import math
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from snapnav_common.points import Points

_CELL, _FINER, _SECTORS = 0.1, 2, 120
_BEHIND, _AHEAD, _ASIDE = 12, 30, 24
CELLS: Points = _CELL * np.add.outer(1j * np.arange(-_ASIDE, _ASIDE + 1), np.arange(-_BEHIND, _AHEAD + 1))
_ROBOT = _ASIDE * CELLS.shape[1] + _BEHIND
_SHADOW = np.ones((1, 7), np.uint8)

_ELBOW_ROOM = 0.35
"""A gap to an obstacle costs more the less than this it is, in metres."""

_NEARNESS_COST, _STRAYING_COST, _UNSEEN_COST = 6.0, 1.5, 3.0
"""Per metre driven, on top of 1: at no gap at all, a metre from the line, and there where nothing has been seen."""

_HIDDEN_COST, _UNLIKELY_COST = 8.0, 100.0
"""Behind a surface; and through what may be too near to measure, or back through what was never seen."""

_ENDING_BESIDE_COST = (3.0, 40.0)
"""Per metre from the line at the path's end: usually, and at the goal."""

_HABIT = 0.8
"""Near the last path all costs this share, so that the robot does not dither between two ways."""

_PROGRESS_WORTH, _DETOUR = (10.0, 16.0), (0.95, 1.7)
"""Of a metre along the leg, and how many metres the path may leave the line by: usually, and when held up."""


class Ground(NamedTuple):
    """`shunned` points are kept clear of if that can be done. `seen_free` and `suspect` have the shape of CELLS."""

    obstacles: Points
    shunned: Points
    seen_free: NDArray[np.bool_]
    suspect: NDArray[np.bool_]
    last_path: Points


def search(ground: Ground, line_at: float, radius: float, held_up: bool, goal_at: float = math.inf) -> Points:
    """Cells from the robot to as far along as is worth going, for a disc of `radius`.

    The line is at y = `line_at`. A robot that is `held_up` goes to greater lengths. With the goal near, at x =
    `goal_at`, it would sooner wait on the line than end beside it.
    """
    obstacles, shunned, seen_free, suspect, last_path = ground
    # What is unseen just behind an obstacle is likely to be more of it.
    behind = cv2.dilate(1 - _marked(obstacles, 1)[1:-1, 1:-1], _SHADOW, anchor=(_SHADOW.size - 1, 0)) > seen_free
    gaps, astray = _distances(obstacles) - radius, np.abs(CELLS.imag - line_at)
    likely_gaps = np.minimum(gaps, _distances(np.concatenate((CELLS[behind], shunned))) - radius + 0.05).clip(0)
    costs = 1 + _NEARNESS_COST * (1 - likely_gaps / _ELBOW_ROOM).clip(0) ** 3 + _STRAYING_COST * astray
    costs += _UNSEEN_COST * (0.2 + astray) * ~seen_free + _UNLIKELY_COST * (
        suspect | (~seen_free & (CELLS.real < -radius))
    )
    costs += _HIDDEN_COST * (_hidden(obstacles) & ~seen_free)
    costs *= np.where(cv2.erode(_marked(last_path, 1), np.ones((7, 7), np.uint8))[1:-1, 1:-1], 1, _HABIT)
    # A robot that is already too near something may still move away from it.
    costs[(gaps < min(0, gaps.flat[_ROBOT])) | (astray > max(_DETOUR[held_up], abs(line_at) + 0.3))] = np.inf
    steps = _steps()
    graph = csr_matrix((steps.data * costs.take(steps.indices), steps.indices, steps.indptr), steps.shape)
    totals, previous = dijkstra(graph, indices=_ROBOT, return_predecessors=True)
    beside = _ENDING_BESIDE_COST[goal_at < _AHEAD * _CELL] * (astray - _CELL).clip(0)
    worth = _PROGRESS_WORTH[held_up] * CELLS.real * (CELLS.real < goal_at + 0.3) - beside
    path = [int((totals - worth.ravel()).argmin())]
    while path[-1] != _ROBOT:
        path.append(previous[path[-1]])
    return np.asarray(CELLS.take(path[::-1]))


def _hidden(obstacles: Points) -> NDArray[np.bool_]:
    """The cells that lie just behind an obstacle, as the robot sees them."""
    nearest = np.full(_SECTORS + 1, np.inf)
    np.minimum.at(nearest, _sector(obstacles), np.abs(obstacles))
    behind = _RANGES - nearest[_CELL_SECTORS]
    return (behind > 0) & (behind < 1.2)


def _sector(points: Points) -> NDArray[np.intp]:
    return ((np.angle(points) / math.tau + 0.5) * _SECTORS).astype(np.intp)


_RANGES, _CELL_SECTORS = np.abs(CELLS), _sector(CELLS)


def _marked(points: Points, finer: int) -> NDArray[np.uint8]:
    """A picture of the cells, each split `finer` ways, with a border of one. It is 0 at the points and 1 elsewhere."""
    free = np.ones([finer * size + 2 for size in CELLS.shape], np.uint8)
    at = (points - CELLS[0, 0]) * (finer / _CELL) + 1.5 + 1.5j
    at = at[(at.real >= 0) & (at.imag >= 0) & (at.real < free.shape[1]) & (at.imag < free.shape[0])]
    free[at.imag.astype(np.intp), at.real.astype(np.intp)] = 0
    return free


def _distances(points: Points) -> NDArray[np.float32]:
    """From each cell to the nearest point."""
    cells = cv2.distanceTransform(_marked(points, _FINER), cv2.DIST_L2, cv2.DIST_MASK_5)[1:-1:_FINER, 1:-1:_FINER]
    return np.asarray(np.minimum(cells, 100) * (_CELL / _FINER), np.float32)


@cache
def _steps() -> csr_matrix:
    """The length of the step from each cell to each of its eight neighbours."""
    numbers = np.pad(np.arange(CELLS.size).reshape(CELLS.shape), 1, constant_values=-1)
    targets = np.lib.stride_tricks.sliding_window_view(numbers, (3, 3)).reshape(CELLS.size, 9)
    sources, which = np.nonzero((targets >= 0) & (np.arange(9) != 4))
    targets = targets[sources, which]
    return csr_matrix((np.abs(CELLS.take(sources) - CELLS.take(targets)), (sources, targets)))
