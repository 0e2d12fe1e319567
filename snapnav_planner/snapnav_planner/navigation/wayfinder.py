"""A path over the chart. D* Lite keeps one all the way to the goal, and a network chooses the next few metres."""

from enum import Enum

import cv2
import numpy as np

from snapnav_common.model import Model
from snapnav_common.points import Points
from snapnav_planner.astar import astar
from snapnav_planner.dstar import DStarLite
from snapnav_planner.grid import BLOCKED, Cell, Graph, inside
from snapnav_planner.navigation.chart import TIGHT, Chart
from snapnav_planner.network import Plan, PlannerContract, plan

_MOST_EXPANSIONS = 8000
"""In one call, which keeps it well within a control period."""

_NETWORK_REACH = 14
"""Cells to each side of the robot, which makes about the largest map that the network has learned."""

_BAND = np.ones((3, 3), np.uint8)
_NEAREST_OPEN = 1.0


class Search(Enum):
    FOUND = "found"
    UNFINISHED = "unfinished"
    NO_WAY = "there is no way to the goal"
    GOAL_BLOCKED = "the goal is inside an obstacle"


class Wayfinder:
    """The chart must cover the goal, and keep its cells meanwhile.

    After a search that FOUND one, `path` ends at the goal or, where the robot does not fit there, at the nearest place
    where it does. `learned` says whether the network chose its start, and `values` are the network's last, with their
    first cell.
    """

    def __init__(self, chart: Chart, goal: complex, model: Model[PlannerContract] | None) -> None:
        self._chart, self._goal, self._model = chart, goal, model
        self._search: DStarLite | None = None
        self._end: Cell | None = None
        self.path: Points = np.empty(0, np.complex128)
        self._cells = np.empty((0, 2), np.intp)
        self.learned = False
        self.values: tuple[Plan, Cell] | None = None

    @property
    def open(self) -> bool:
        """Whether the robot still fits all along the last path."""
        return len(self.path) > 0 and bool(self._chart.weights[self._cells[:, 0], self._cells[:, 1]].all())

    def search(self, position: complex, learned: bool = True) -> Search:
        chart = self._chart
        start, end = self._nearest_open(position), self._nearest_open(self._goal)
        if start is None or end is None:
            return Search.NO_WAY if end else Search.GOAL_BLOCKED
        if self._search is None or end != self._end:
            self._search, self._end = DStarLite(chart.weights, start, end), end
        self._search.update(chart.weights, start)
        if not self._search.search(_MOST_EXPANSIONS):
            # A search from the goal would flood the whole grid before it gave up on a robot that is shut in.
            areas = cv2.connectedComponents(chart.weights)[1]
            return Search.UNFINISHED if areas[start] == areas[end] else Search.NO_WAY
        if not (cells := self._search.path()):
            return Search.NO_WAY
        chosen = self._ask_network(self._model, cells) if learned and self._model else []
        self.learned = bool(chosen)
        self._cells = np.array(chosen or cells)
        self.path = chart.origin + self._cells @ (1j, 1) * chart.resolution
        if end == chart.cell(self._goal):
            self.path[-1] = self._goal
        return Search.FOUND

    def _ask_network(self, model: Model[PlannerContract], cells: list[Cell]) -> list[Cell]:
        """The path with the network's way to where it first nears the window's edge. Empty if that way fails."""
        chart = self._chart
        window = chart.window(chart.place(cells[0]), (_NETWORK_REACH - 0.5) * chart.resolution)
        corner, path = np.array((window[0].start, window[1].start)), np.array(cells)
        count = int(np.logical_and.accumulate(np.abs(path - path[0]).max(axis=1) < _NETWORK_REACH - 1).sum())
        # The network knows no weights, so what is tight is closed to it unless D* Lite needs it.
        known, rows_and_columns = chart.known_in(window), tuple((path[:count] - corner).T)
        on_path = known[rows_and_columns]
        known[chart.weights[window] >= TIGHT] = BLOCKED
        known[rows_and_columns] = on_path
        start, goal = (tuple(cell) for cell in (path[[0, count - 1]] - corner).tolist())
        self.values = plan(model, known, goal), tuple(corner.tolist())
        if not (chosen := self.values[0].path(known, start, goal)):
            return []
        # To the network a diagonal is one step like any other, so its path zigzags. This takes the shortest beside it.
        band = np.zeros(known.shape, np.uint8)
        band[tuple(np.transpose(chosen))] = 1
        taut = astar(Graph(chart.weights[window] * cv2.dilate(band, _BAND)), start, goal)
        return [*map(tuple, (taut + corner).tolist()), *cells[count:]]

    def _nearest_open(self, point: complex) -> Cell | None:
        chart = self._chart
        if inside(cell := chart.cell(point), chart.weights.shape) and chart.weights[cell]:
            return cell
        rows, columns = window = chart.window(point, _NEAREST_OPEN)
        cells = [
            (row + rows.start, column + columns.start) for row, column in np.argwhere(chart.weights[window]).tolist()
        ]
        return min(cells, key=lambda cell: abs(chart.place(cell) - point), default=None)
