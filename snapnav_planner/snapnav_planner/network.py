"""A planning network, as an ONNX file: from what is known of a grid, a score for each move from every cell."""

from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from snapnav_common.model import Contract, Device, Model, ModelError
from snapnav_planner.grid import BLOCKED, FREE, MOVES, Cell, Known, inside, moved

MODELS = Path(__file__).with_name("models")
DEFAULT_MODEL = MODELS / "vin.onnx"
OUTPUTS = ("scores", "values")

UNREACHED = -2000.0
"""The value that every cell has before the first iteration."""

_SETTLED = 0.05


class PlannerContract(Contract):
    """One that `iterates` takes its own `values` as `state`, and is run until they settle."""

    kind: Literal["planner"] = "planner"
    iterates: bool = False


class Plan(NamedTuple):
    """`scores` (8, rows, columns) are in the order of MOVES, and `values` is (rows, columns)."""

    scores: NDArray[np.float32]
    values: NDArray[np.float32]

    def move(self, cell: Cell) -> int:
        return int(self.scores[:, cell[0], cell[1]].argmax())

    def path(self, known: Known, start: Cell, goal: Cell) -> list[Cell]:
        """The best moves in a row. It is empty if they loop, leave the grid or enter a known obstacle."""
        path = {start: None}
        while start != goal:
            start = moved(start, self.move(start))
            if start in path or not inside(start, known.shape) or known[start] == BLOCKED:
                return []
            path[start] = None
        return list(path)


def encode(known: Known, goal: Cell) -> NDArray[np.float32]:
    """(3, rows, columns): seen free, seen blocked, and the goal."""
    grid = np.zeros((3, *known.shape), np.float32)
    grid[0], grid[1], grid[2, goal[0], goal[1]] = known == FREE, known == BLOCKED, 1
    return grid


def load_model(path: Path = DEFAULT_MODEL, device: Device = Device.AUTO) -> Model[PlannerContract]:
    return Model(path, PlannerContract, device)


def plan(model: Model[PlannerContract], known: Known, goal: Cell) -> Plan:
    inputs = {"grid": encode(known, goal)[None]}
    if model.contract.iterates:
        inputs["state"] = np.full((1, *known.shape), UNREACHED, np.float32)
    for _ in range(max(known.shape)):
        scores, values = model.run(OUTPUTS, **inputs)
        if scores.shape != (1, len(MOVES), *known.shape) or values.shape != (1, *known.shape):
            raise ModelError(f"{model.path} does not give a value and {len(MOVES)} scores for each cell")
        if "state" not in inputs or np.abs(values - inputs["state"]).max() < _SETTLED:
            break
        inputs["state"] = values
    return Plan(scores[0], values[0])
