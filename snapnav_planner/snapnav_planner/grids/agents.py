"""The planners that can be sent across a grid, by name or by file."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from snapnav_common.errors import SnapNavError
from snapnav_common.model import Device, Model
from snapnav_planner.astar import astar
from snapnav_planner.dstar import DStarLite
from snapnav_planner.grid import BLOCKED, Cell, Graph, Known, move_between
from snapnav_planner.grids.task import Task, Walk
from snapnav_planner.network import DEFAULT_MODEL, PlannerContract, load_model, plan

Agent = Callable[[Known, Cell], int]
"""From what is known and where it stands, to a move."""

Planner = Callable[[Task], Agent]

TRAINED_BY_USERS = ("vin-report", "dqn", "pg")


def planner_named(name: str) -> Planner:
    return SEARCHES.get(name) or partial(_learned, model_named(name, SEARCHES))


def model_named(name: str, others: Iterable[str] = ()) -> Model[PlannerContract]:
    """A method whose weights are not shipped is looked for as NAME.onnx in the working folder.

    `others` are further names that the caller takes, for the message.
    """
    path = DEFAULT_MODEL if name == "vin" else Path(f"{name}.onnx" if name in TRAINED_BY_USERS else name)
    if path.exists():
        return load_model(path, Device.CPU)
    if name in TRAINED_BY_USERS:
        raise SnapNavError(f"{name} is not shipped: make it with `snapnav train planner --method {name} -o {path}`")
    names = ", ".join((*others, "vin", *TRAINED_BY_USERS))
    raise SnapNavError(f"there is no planner {name!r}: give an ONNX file, or one of {names}")


def cross(planner: Planner, task: Task) -> Walk:
    agent, walk = planner(task), Walk(task)
    while not walk.over:
        walk.move(agent(walk.known, walk.cell))
    return walk


def true_path(task: Task) -> list[Cell]:
    if path := astar(Graph(task.free), task.start, task.goal):
        return path
    raise SnapNavError(f"a map has no way from {task.start} to {task.goal}")


def _all_seeing(task: Task) -> Agent:
    path = true_path(task)
    return lambda _, cell: move_between(cell, path[path.index(cell) + 1])


def _replanning(task: Task) -> Agent:
    """It takes unseen cells as free."""
    search = DStarLite(Walk(task).known != BLOCKED, task.start, task.goal)

    def agent(known: Known, cell: Cell) -> int:
        search.update(known != BLOCKED, cell)
        search.search()
        return move_between(*search.path(2))

    return agent


def _learned(model: Model[PlannerContract], task: Task) -> Agent:
    return lambda known, cell: plan(model, known, task.goal).move(cell)


SEARCHES: dict[str, Planner] = {"astar": _all_seeing, "dstar": _replanning}
