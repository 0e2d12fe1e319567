"""A* and D* Lite, against SciPy's Dijkstra."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import lil_matrix
from scipy.sparse.csgraph import dijkstra

from snapnav_planner.astar import astar
from snapnav_planner.dstar import NEVER, DStarLite
from snapnav_planner.grid import Graph


def step_cost(weights, here, there):
    down, right = abs(there[0] - here[0]), abs(there[1] - here[1])
    assert max(down, right) == 1
    assert weights[there]
    return (99 if down and right else 70) * int(weights[there])


def cost_of(weights, path):
    return sum(step_cost(weights, *pair) for pair in itertools.pairwise(path)) if path else np.inf


def least_cost(weights, start, goal):
    graph, numbers = lil_matrix((weights.size,) * 2), np.arange(weights.size).reshape(weights.shape)
    for here in np.ndindex(weights.shape):
        for there in itertools.product(*(range(max(at - 1, 0), at + 2) for at in here)):
            if there != here and there[0] < weights.shape[0] and there[1] < weights.shape[1] and weights[there]:
                graph[numbers[here], numbers[there]] = step_cost(weights, here, there)
    return dijkstra(graph.tocsr(), indices=numbers[start])[numbers[goal]]


def random_cell(rng, weights):
    return tuple(rng.integers(weights.shape).tolist())


@given(st.integers(0, 2**32), st.integers(1, 9), st.integers(1, 9))
def test_astar_finds_the_least_cost_or_that_there_is_no_path(seed, rows, columns):
    rng = np.random.default_rng(seed)
    weights = rng.choice((0, 0, 1, 1, 3), (rows, columns))
    start, goal = random_cell(rng, weights), random_cell(rng, weights)
    path = astar(Graph(weights), start, goal)
    assert cost_of(weights, path) == least_cost(weights, start, goal)
    assert not path or (path[0], path[-1]) == (start, goal)


@pytest.mark.parametrize("seed", range(25))
def test_dstar_keeps_the_least_cost_as_obstacles_come_and_go_and_the_start_moves(seed):
    rng, weights = np.random.default_rng(seed), np.ones((8, 11), np.uint8)
    start, goal = (0, 0), (7, 10)
    search = DStarLite(weights, start, goal)
    for _ in range(20):
        for _ in range(6):
            weights[random_cell(rng, weights)] = rng.choice((0, 0, 0, 1, 4))
        search.update(weights, start)
        if rng.random() < 0.3 and not search.search(most=3):  # the grid changes again under an unfinished search
            continue
        while not search.search(most=7):
            pass
        path, least = search.path(), least_cost(weights, start, goal)
        assert cost_of(weights, path) == least
        assert search.cost == (least if path else NEVER)
        start = path[1] if len(path) > 1 and rng.random() < 0.8 else random_cell(rng, weights)


def test_dstar_mends_its_search_with_a_small_share_of_the_work_of_a_new_one():
    weights = np.ones((120, 120), np.uint8)
    weights[20:100, 60] = 0
    search = DStarLite(weights, (60, 5), (60, 115))
    search.search()
    first, (row, column) = search.expansions, search.path()[3]
    weights[row, column] = 0
    search.update(weights, search.path()[1])
    search.search()
    assert (row, column) not in search.path()
    assert 0 < search.expansions - first < first / 20
