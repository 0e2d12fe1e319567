"""Random corridors on a square grid: the route, and the openings that must not be taken."""

import random
from dataclasses import dataclass, field

CELLS = 10

Cell = complex
"""A grid cell or a step between cells. Multiplying a step by 1j turns it left."""

STEPS = (1, 1j, -1, -1j)


@dataclass
class FloorPlan:
    """`route` lists the cells from start to goal; `turns` holds the indices in it of the corners."""

    route: list[Cell]
    turns: list[int]
    free: set[Cell] = field(default_factory=set)
    columns: int = CELLS
    rows: int = CELLS

    def inside(self, cell: Cell) -> bool:
        return 0 <= cell.real < self.columns and 0 <= cell.imag < self.rows

    def step_into(self, index: int) -> Cell:
        return self.route[index] - self.route[index - 1]

    def exits(self, index: int) -> int:
        """The free cells beside a route cell that are not on the route."""
        return sum(
            self.route[index] + step in self.free and self.route[index] + step not in self.route for step in STEPS
        )

    def inner_cell(self, turn: int) -> Cell:
        return self.route[turn + 1] - self.step_into(turn)

    def walled(self, turn: int) -> bool:
        return self.exits(turn) == 0 and self.inner_cell(turn) not in self.free


def draw_floor_plan(rng: random.Random, longest_leg: int) -> FloorPlan:
    """A route of 6 to 15 cells with 2 to 4 turns, and side corridors off it."""
    turns = rng.choice((2, 2, 3, 3, 3, 4))
    while (plan := _try_route(rng, turns, longest_leg)) is None:
        pass
    plan.free.update(plan.route)
    last = len(plan.route) - 1
    for index in range(1, last):
        step = plan.step_into(index)
        if index in plan.turns:
            for branch in (step, -plan.step_into(index + 1)):
                if rng.random() < 0.3:
                    _carve(plan, index, branch, rng.randint(1, 3))
            if rng.random() < 0.15 and _touching(plan, plan.inner_cell(index)) == {index - 1, index + 1}:
                plan.free.add(plan.inner_cell(index))
        elif index - 1 not in plan.turns and index + 1 not in plan.turns:
            for side in (1j, -1j):
                if rng.random() < 0.3:
                    _carve(plan, index, step * side, rng.randint(1, 3))
    _carve(plan, 0, -plan.step_into(1), rng.randint(0, 1))
    _carve(plan, last, plan.step_into(last), rng.randint(0, 3))
    return plan


def draw_hallway(rng: random.Random) -> FloorPlan:
    """One straight corridor of 12 to 24 cells, with side corridors and open areas."""
    length, openness = rng.randint(12, 24), rng.uniform(0.1, 1.1)
    plan = FloorPlan([complex(x, 3) for x in range(length)], [], columns=length + 1, rows=7)
    plan.free.update(plan.route)
    for index in range(1, length):
        side, chance = rng.choice((1j, -1j)), rng.random() / openness
        if chance < 0.3:
            depth = rng.randint(1, 3)
            for wide in range(index, min(length, index + (1 if chance < 0.22 else rng.randint(2, 4)))):
                _carve(plan, wide, side, depth)
    return plan


def _try_route(rng: random.Random, turns: int, longest_leg: int) -> FloorPlan | None:
    legs = [rng.randint(2, longest_leg) for _ in range(turns + 1)]
    if not 6 <= sum(legs) <= 15:
        return None
    plan = FloorPlan([complex(rng.randrange(CELLS), rng.randrange(CELLS))], [])
    step = complex(rng.choice(STEPS))
    for leg in legs:
        for _ in range(leg):
            cell = plan.route[-1] + step
            if not plan.inside(cell) or len(_touching(plan, cell)) > 1:
                return None
            plan.route.append(cell)
        plan.turns.append(len(plan.route) - 1)
        step *= rng.choice((1j, -1j))
    plan.turns.pop()
    return plan


def _touching(plan: FloorPlan, cell: Cell) -> set[int]:
    return {index for index, other in enumerate(plan.route) if abs(other - cell) <= 1}


def _carve(plan: FloorPlan, index: int, step: Cell, length: int) -> None:
    """Open a corridor off a route cell, stopping before it would join another part of the route."""
    for distance in range(1, length + 1):
        cell = plan.route[index] + step * distance
        if not plan.inside(cell) or _touching(plan, cell) - {index}:
            return
        plan.free.add(cell)
