"""Cells, moves and what is known of a grid. A cell is (row, column)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Cell = tuple[int, int]
Mask = NDArray[np.bool_]

Known = NDArray[np.int8]
"""(rows, columns) of UNSEEN, FREE and BLOCKED, which have the values of nav_msgs/OccupancyGrid."""

UNSEEN, FREE, BLOCKED = -1, 0, 100

MOVES: tuple[Cell, ...] = ((-1, 0), (1, 0), (0, 1), (0, -1), (-1, 1), (-1, -1), (1, 1), (1, -1))
"""North, south, east, west, then the diagonals, which may cut a corner."""

STRAIGHT, DIAGONAL = 70, 99
"""The lengths of moves. They are whole numbers, so that equal paths cost exactly the same."""


def moved(cell: Cell, move: int) -> Cell:
    return cell[0] + MOVES[move][0], cell[1] + MOVES[move][1]


def move_between(here: Cell, there: Cell) -> int:
    return MOVES.index((there[0] - here[0], there[1] - here[1]))


def inside(cell: Cell, shape: tuple[int, ...]) -> bool:
    return 0 <= cell[0] < shape[0] and 0 <= cell[1] < shape[1]


class Graph:
    """A grid as the searches need it: numbered cells within a closed border, in bytes, which Python reads quickly.

    A move costs its length times the weight of the cell that it enters, and a weight of 0 closes a cell.
    """

    def __init__(self, weights: NDArray[Any]) -> None:
        bordered = np.zeros((weights.shape[0] + 2, weights.shape[1] + 2), np.uint8)
        bordered[1:-1, 1:-1] = weights
        self.weights, self.width = bytearray(bordered), bordered.shape[1]
        self.steps = [(down * self.width + right, DIAGONAL if down and right else STRAIGHT) for down, right in MOVES]

    def number(self, cell: Cell) -> int:
        return (cell[0] + 1) * self.width + cell[1] + 1

    def cell(self, number: int) -> Cell:
        return number // self.width - 1, number % self.width - 1

    def least_cost(self, one: int, other: int) -> int:
        """With nothing in the way."""
        width = self.width
        rows, columns = abs(one // width - other // width), abs(one % width - other % width)
        if rows < columns:
            return STRAIGHT * columns + (DIAGONAL - STRAIGHT) * rows
        return STRAIGHT * rows + (DIAGONAL - STRAIGHT) * columns
