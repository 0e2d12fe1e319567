"""One crossing of a grid, and what the agent sees of it."""

from dataclasses import dataclass

import numpy as np

from snapnav_planner.grid import BLOCKED, FREE, UNSEEN, Cell, Known, Mask, inside, moved

_VIEW = 2
"""The agent sees this many cells to each side, through obstacles too."""


@dataclass(frozen=True, eq=False)
class Task:
    free: Mask
    start: Cell
    goal: Cell

    @property
    def step_limit(self) -> int:
        return 2 * len(self.free)


class Walk:
    """An agent on a task. `known` is all that it has seen, and `path` every cell that it has been in."""

    def __init__(self, task: Task) -> None:
        self.task, self.path = task, [task.start]
        self.known: Known = np.full(task.free.shape, UNSEEN, np.int8)
        self.crashed = False
        self._truth = np.where(task.free, FREE, BLOCKED)
        self._look()

    @property
    def cell(self) -> Cell:
        return self.path[-1]

    @property
    def arrived(self) -> bool:
        return self.cell == self.task.goal

    @property
    def over(self) -> bool:
        return self.arrived or self.crashed or len(self.path) > self.task.step_limit

    def move(self, move: int) -> None:
        self.path.append(moved(self.cell, move))
        self.crashed = not (inside(self.cell, self.known.shape) and self.task.free[self.cell])
        if not self.crashed:
            self._look()

    def _look(self) -> None:
        row, column = self.cell
        view = np.s_[max(row - _VIEW, 0) : row + _VIEW + 1, max(column - _VIEW, 0) : column + _VIEW + 1]
        self.known[view] = self._truth[view]
