"""Seeded random maps, by the recipe of Tamar et al., and the report's data set of them."""

import random
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import cache
from itertools import count
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from snapnav_common.errors import SnapNavError
from snapnav_planner.astar import astar
from snapnav_planner.grid import Cell, Graph, Mask
from snapnav_planner.grids.task import Task

_OBSTACLES = {8: (30, 0), 16: (40, 1), 28: (50, 2)}
"""For each size of map: the most obstacles, and the largest radius or side of one."""

SIZES = tuple(_OBSTACLES)
MAPS_PER_SIZE, STARTS_PER_MAP = 5000, 7


class Split(Enum):
    """Which stream of maps a seed draws from."""

    BENCH = "bench"
    TRAIN = "train"


class Example(NamedTuple):
    """A map with the A* path from each of its starts to its goal."""

    free: Mask
    paths: list[list[Cell]]


def check_size(size: int) -> None:
    if size not in SIZES:
        raise SnapNavError(f"there are no maps of size {size}; choose from {', '.join(map(str, SIZES))}")


def draw_tasks(size: int, seed: int, split: Split = Split.BENCH, starts: int = 1) -> list[Task]:
    """One map and goal, with different starts from which it can be reached."""
    check_size(size)
    rng = random.Random(f"grid {size} {split.value} {seed}")
    while True:
        goal = rng.randrange(1, size - 1), rng.randrange(1, size - 1)
        free = _draw_map(rng, size, goal)
        areas = cv2.connectedComponents(free.view(np.uint8))[1]
        joined = areas == areas[goal]
        joined[goal] = False
        if len(cells := np.flatnonzero(joined).tolist()) >= starts:
            return [Task(free, divmod(cell, size), goal) for cell in rng.sample(cells, starts)]


def training_tasks(size: int, seed: int) -> Iterator[Task]:
    """Each on a new map, without end."""
    return (draw_tasks(size, (seed << 32) + index, Split.TRAIN)[0] for index in count())


def data_set(size: int, seed: int = 0, maps: int = MAPS_PER_SIZE) -> Iterator[Example]:
    for index in range(maps):
        tasks = draw_tasks(size, (seed << 32) + index, Split.TRAIN, STARTS_PER_MAP)
        graph = Graph(tasks[0].free)
        yield Example(tasks[0].free, [astar(graph, task.start, task.goal) for task in tasks])


def as_arrays(examples: Sequence[Example]) -> dict[str, NDArray[Any]]:
    """`free` (maps, size, size), and `paths` (maps, starts, cells, 2) of rows and columns, padded with -1."""
    longest = max(len(path) for example in examples for path in example.paths)
    paths = [[path + [(-1, -1)] * (longest - len(path)) for path in example.paths] for example in examples]
    return {"free": np.stack([example.free for example in examples]), "paths": np.array(paths, np.int8)}


def _draw_map(rng: random.Random, size: int, goal: Cell) -> Mask:
    """Discs and rectangles within a wall. One that would cover the goal is left out, and a rectangle may be empty."""
    most, largest = _OBSTACLES[size]
    blocked = np.zeros((size + 2 * largest,) * 2, np.bool_)
    for _ in range(rng.randint(1, most)):
        row, column = rng.randrange(size) + largest, rng.randrange(size) + largest
        height, width = (rng.randint(min(1, largest), largest) for _ in range(2))
        if rng.random() < 0.5:
            shape, row, column = _disc(height), row - height, column - height
        else:
            shape = np.ones((height, width), np.bool_)
        area = blocked[row : row + shape.shape[0], column : column + shape.shape[1]]
        before = area.copy()
        area |= shape
        if blocked[goal[0] + largest, goal[1] + largest]:
            area[:] = before
    free = np.zeros((size, size), np.bool_)
    free[1:-1, 1:-1] = ~blocked[largest + 1 : largest + size - 1, largest + 1 : largest + size - 1]
    return free


@cache
def _disc(radius: int) -> Mask:
    """As the midpoint algorithm draws it: one cell, a cross, or 5 x 5 without the corners."""
    squares = np.arange(-radius, radius + 1) ** 2
    return np.asarray(np.add.outer(squares, squares) < max(1, radius * (radius + 1)))
