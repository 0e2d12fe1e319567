"""The test maps that Tamar et al. published as MATLAB files."""

import math
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from snapnav_common.errors import SnapNavError
from snapnav_planner.grids.task import Task

_NAMES = ("all_im_data", "all_value_data", "all_states_xy")


def read_published(path: Path) -> list[Task]:
    """Each starts where its first published path does. MATLAB counts from 1 and stores a map column by column."""
    with path.open("rb") as file:
        try:
            variables = loadmat(file, variable_names=_NAMES)
        except Exception as error:  # SciPy raises many kinds, from zlib's to IndexError
            raise SnapNavError(f"{path} is not a MATLAB file of version 7 or older: {error}") from None
    if missing := [name for name in _NAMES if name not in variables]:
        raise SnapNavError(f"{path} has no {missing[0]}, as the gridworld_*_test.mat files do")
    tasks: list[Task] = []
    try:
        for free, rewards, path_cells in zip(*(variables[name] for name in _NAMES), strict=True):
            size = math.isqrt(free.size)
            goal_column, goal_row = divmod(int(rewards.argmax()), size)
            row, column = (int(number) - 1 for number in path_cells[0][0])
            task = Task(np.ascontiguousarray(free.reshape(size, size).T == 1), (row, column), (goal_row, goal_column))
            if min(task.start) < 0 or not (task.free[task.start] and task.free[task.goal]):
                raise ValueError("its start or goal is not a free cell")
            tasks.append(task)
    except (ValueError, IndexError, TypeError) as error:
        raise SnapNavError(f"{path}: map {len(tasks)} is malformed: {error}") from None
    if not tasks:
        raise SnapNavError(f"{path} holds no maps")
    return tasks
