"""D* Lite (Koenig and Likhachev, 2002): a search from the goal that is mended, not repeated, as the grid changes."""

from heapq import heappop, heappush
from typing import Any

import numpy as np
from numpy.typing import NDArray

from snapnav_planner.grid import Cell, Graph

NEVER = 1 << 60
"""The cost from a cell that has no path."""


class DStarLite:
    """`weights` are a Graph's. Call `update`, then `search` until it is done, and read `path` and `cost`.

    `expansions` counts the cells that all searches have worked on.
    """

    def __init__(self, weights: NDArray[Any], start: Cell, goal: Cell) -> None:
        self._graph = graph = Graph(weights)
        self._weights = np.frombuffer(graph.weights, np.uint8).reshape(-1, graph.width)[1:-1, 1:-1]
        self._start, self._goal, self._travelled = graph.number(start), graph.number(goal), 0
        self._g, self._rhs = [NEVER] * len(graph.weights), [NEVER] * len(graph.weights)
        self._queue: list[tuple[int, int, int]] = []
        self.expansions = 0
        self._set_rhs(self._goal, 0)

    @property
    def cost(self) -> int:
        return self._rhs[self._start]

    def update(self, weights: NDArray[Any], start: Cell) -> None:
        graph, before = self._graph, self._start
        self._start = graph.number(start)
        self._travelled += graph.least_cost(before, self._start)  # the paper's k_m
        rows, columns = np.divmod(np.flatnonzero(weights != self._weights), weights.shape[1])
        self._weights[rows, columns] = weights[rows, columns]
        touched = {before, self._start}
        for number in ((rows + 1) * graph.width + columns + 1).tolist():
            touched.add(number)
            if self._g[number] < NEVER:
                touched.update(number + step for step, _ in graph.steps)
        for number in touched:
            self._look_ahead(number)

    def search(self, most: int = NEVER) -> bool:
        """Whether the search is done within `most` expansions. If not, the next one carries on."""
        g, rhs, queue, start = self._g, self._rhs, self._queue, self._start
        weights, steps, least_cost = self._graph.weights, self._graph.steps, self._graph.least_cost
        travelled, stop_at = self._travelled, self.expansions + most
        while queue and (queue[0][0] <= rhs[start] + travelled or rhs[start] != g[start]):
            if self.expansions == stop_at:
                return False
            key, _, here = heappop(queue)
            old, new = g[here], rhs[here]
            if old == new:  # entries are never removed, only passed over
                continue
            if key < min(old, new) + least_cost(here, start) + travelled:
                self._set_rhs(here, new)
                continue
            self.expansions += 1
            g[here] = new if new < old else NEVER
            if weight := weights[here]:
                for step, length in steps:
                    there = here + step
                    if new > old:
                        if rhs[there] == old + length * weight:
                            self._look_ahead(there)
                    elif (cost := new + length * weight) < rhs[there] and (weights[there] or there == start):
                        self._set_rhs(there, cost)
            if new > old:
                self._set_rhs(here, new)
        return True

    def path(self, most: int = NEVER) -> list[Cell]:
        """Up to `most` cells from the start on; none if there is no way. Of equal moves it takes the one that ends
        nearest the goal."""
        if self.cost == NEVER:
            return []
        graph, g, here = self._graph, self._g, self._start
        weights, width, path = graph.weights, graph.width, [graph.cell(here)]
        goal_row, goal_column = divmod(self._goal, width)
        while here != self._goal and len(path) < most:
            *_, here = min(
                ((there // width - goal_row) ** 2 + (there % width - goal_column) ** 2, there)
                for step, length in graph.steps
                if weights[there := here + step] and g[there] + length * weights[there] == g[here]
            )
            path.append(graph.cell(here))
        return path

    def _look_ahead(self, here: int) -> None:
        """A closed cell leads nowhere, unless the start is in it."""
        if here == self._goal:
            return
        weights, g, least = self._graph.weights, self._g, NEVER
        if weights[here] or here == self._start:
            for step, length in self._graph.steps:
                if (weight := weights[here + step]) and (cost := g[here + step] + length * weight) < least:
                    least = cost
        if least != self._rhs[here]:
            self._set_rhs(here, least)

    def _set_rhs(self, here: int, cost: int) -> None:
        self._rhs[here] = cost
        if cost != (g := self._g[here]):
            least = min(g, cost)
            heappush(self._queue, (least + self._graph.least_cost(here, self._start) + self._travelled, least, here))
