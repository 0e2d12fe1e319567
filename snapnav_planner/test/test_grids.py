import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat, savemat

from snapnav_common.errors import SnapNavError
from snapnav_planner.grid import BLOCKED, FREE, MOVES, UNSEEN
from snapnav_planner.grids.agents import cross, planner_named, true_path
from snapnav_planner.grids.bench import score
from snapnav_planner.grids.maps import SIZES, Split, data_set, draw_tasks
from snapnav_planner.grids.published import read_published
from snapnav_planner.grids.task import Task, Walk
from snapnav_planner.network import load_model, plan

EAST, WEST, SOUTH, SOUTH_EAST = (MOVES.index(move) for move in ((0, 1), (0, -1), (1, 0), (1, 1)))


def room(*blocked, size=8, start=(1, 1), goal=(1, 6)):
    free = np.pad(np.ones((size - 2,) * 2, bool), 1)
    for cell in blocked:
        free[cell] = False
    return Task(free, start, goal)


def always(*moves):
    return lambda _: lambda known, cell, cycle=iter(moves * 100): next(cycle)  # noqa: B008


def save(path, task, start=None):
    rewards, paths = np.full(task.free.shape, -1), np.empty((1, 1), object)
    rewards[task.goal], paths[0, 0] = 10, np.array([start or task.start, task.goal]) + 1
    flat = {"all_im_data": task.free.astype(np.uint8), "all_value_data": rewards}
    savemat(path, {"all_states_xy": paths} | {name: values.ravel("F")[None] for name, values in flat.items()})
    return path


@pytest.mark.parametrize("size", SIZES)
def test_the_data_set_is_seeded_walled_and_has_seven_paths_to_one_goal_on_each_map(size):
    examples = list(data_set(size, seed=3, maps=20))
    assert [paths for _, paths in examples] == [paths for _, paths in data_set(size, seed=3, maps=20)]
    assert len({free.tobytes() + bytes(paths[0][-1]) for free, paths in examples}) == 20
    for free, paths in examples:
        assert free.sum() == free[1:-1, 1:-1].sum()
        assert (len({path[0] for path in paths}), len({path[-1] for path in paths})) == (7, 1)
        assert all(free[cell] for path in paths for cell in path)


def test_training_never_draws_the_benchmarks_maps():
    bench, train = ({draw_tasks(28, seed, split)[0].free.tobytes() for seed in range(200)} for split in Split)
    assert len(bench & train) <= 1  # the empty map


def test_the_view_is_five_by_five_and_accumulates():
    walk = Walk(room((3, 3), size=12, start=(3, 1)))
    assert (walk.known != UNSEEN).sum() == 5 * 4
    assert (walk.known[3, 3], walk.known[5, 3], walk.known[6, 1]) == (BLOCKED, FREE, UNSEEN)
    walk.move(SOUTH)
    assert (walk.known != UNSEEN).sum() == 6 * 4


def test_a_diagonal_may_cut_a_corner_but_a_move_into_an_obstacle_fails():
    task = room((1, 2), (2, 1), goal=(2, 2))
    assert cross(always(SOUTH_EAST), task).arrived
    assert cross(always(EAST), task).crashed


def test_a_failure_counts_as_the_step_limit():
    dithering, crashing, direct = (score(always(*moves), [room()]) for moves in ((EAST, WEST), (WEST,), (EAST,)))
    assert [one["path_difference"] for one in (dithering, crashing, direct)] == [16 - 5, 16 - 5, 0]
    assert [(one["success"], one["crashed"]) for one in (dithering, crashing, direct)] == [(0, 0), (0, 1), (1, 0)]


def test_a_matlab_file_is_read_column_by_column_and_from_one(tmp_path):
    task = room((2, 5), start=(4, 1), goal=(1, 6))
    (read,) = read_published(save(tmp_path / "é.mat", task))
    assert (read.start, read.goal, read.free.tolist()) == (task.start, task.goal, task.free.tolist())


@pytest.mark.parametrize("start", [(0, 0), (-1, 3), (40, 2)])
def test_a_start_that_is_not_a_free_cell_is_refused(tmp_path, start):
    with pytest.raises(SnapNavError, match="map 0 is malformed"):
        read_published(save(tmp_path / "maps.mat", room(), start))


@given(st.integers(0, 900))
def test_a_cut_off_file_is_refused_by_name(tmp_path, length):
    path = save(tmp_path / "maps.mat", room())
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(SnapNavError, match=r"maps\.mat"):
        read_published(path)


@pytest.mark.parametrize("size", SIZES)
def test_astar_is_as_long_as_each_published_path_and_our_maps_are_as_dense_as_those(data, size):
    path = data / f"grids/gridworld_{size}_test.mat"
    tasks = read_published(path)
    assert [len(true_path(task)) for task in tasks] == [len(one) for (one,) in loadmat(path)["all_states_xy"]]
    ours = np.mean([draw_tasks(size, seed)[0].free.mean() for seed in range(1000)])
    assert ours == pytest.approx(np.mean([task.free.mean() for task in tasks]), abs=0.01)


@pytest.mark.parametrize(("size", "most", "least"), [(8, 0.015, 995), (16, 0.25, 990)])
def test_the_shipped_network_alone_meets_its_targets_on_the_smaller_published_maps(data, size, most, least):
    figures = score(planner_named("vin"), read_published(data / f"grids/gridworld_{size}_test.mat"))
    assert figures["path_difference"] <= most
    assert figures["success"] >= least


def test_the_shipped_network_iterates_until_it_has_a_way_round_a_long_wall_on_a_size_that_it_never_saw():
    known = np.full((21, 40), FREE, np.int8)
    known[[0, -1]] = known[:, [0, -1]] = known[10, :20] = BLOCKED
    path = plan(load_model(), known, (12, 2)).path(known, (8, 2), (12, 2))
    assert len(path) == 37
