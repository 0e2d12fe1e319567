"""Seeded scenarios: a world, its true route, where the robot starts and how long it has."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from snapnav_common.command import Command
from snapnav_common.errors import SnapNavError
from snapnav_common.motion import CONTROL_PERIOD, Pose
from snapnav_sim.floor_plan import FloorPlan, draw_floor_plan, draw_hallway
from snapnav_sim.furnishing import Furnisher
from snapnav_sim.world import PATH_SPACING, Corner, Course, Split, World

GOAL_RADIUS = 0.5


@dataclass(frozen=True)
class Scenario:
    """`noise_seed` seeds everything that is drawn while the robot drives."""

    world: World
    course: Course
    start: Pose
    step_limit: int
    noise_seed: int


def paper(seed: int, split: Split = Split.BENCH) -> Scenario:
    """10 x 10 m of 1 m corridors, lined with furniture."""
    rng = random.Random(f"paper {split.value} {seed}")
    return _scenario(rng, split, draw_floor_plan(rng, longest_leg=5), cell_size=1.0, wall_share=0.3, obstacle_share=0.0)


def varied(seed: int, split: Split = Split.BENCH) -> Scenario:
    """Wider corridors, from furnished to bare, with obstacles: what training sees besides `paper`."""
    rng = random.Random(f"varied {split.value} {seed}")
    wall_share = rng.choice((0.3, 0.7, 0.95, 1.0))
    cell_size = rng.uniform(1.0, 2.4)
    return _scenario(rng, split, draw_floor_plan(rng, longest_leg=8), cell_size, wall_share, obstacle_share=0.25)


def hallway(seed: int, split: Split = Split.BENCH) -> Scenario:
    """One long corridor, in which every view is much like the last: the commander's hardest case."""
    rng = random.Random(f"hallway {split.value} {seed}")
    return _scenario(
        rng, split, draw_hallway(rng), rng.uniform(1.3, 2.2), rng.choice((0.6, 0.79, 0.9, 1.0)), obstacle_share=0.0
    )


Suite = Callable[[int, Split], Scenario]
SUITES: dict[str, Suite] = {"paper": paper, "varied": varied, "hallway": hallway}


def suite_named(name: str) -> Suite:
    if name not in SUITES:
        raise SnapNavError(f"there is no suite {name!r}; choose from {', '.join(SUITES)}")
    return SUITES[name]


def _scenario(
    rng: random.Random, split: Split, plan: FloorPlan, cell_size: float, wall_share: float, obstacle_share: float
) -> Scenario:
    furnisher = Furnisher(rng, split, plan, cell_size)
    furnisher.line(wall_share)

    last = len(plan.route) - 1
    centres = np.array([furnisher.centre(cell) for cell in (*plan.route, plan.route[last] + plan.step_into(last))])
    along = np.arange(0, (last + 1) * cell_size, PATH_SPACING)
    path = np.interp(along, np.arange(last + 2) * cell_size, centres)
    if cell_size >= 1.4:
        path += _place_obstacles(rng, plan, furnisher, cell_size, obstacle_share, along)
    corners = tuple(
        Corner(
            turn * cell_size,
            Command.LEFT if plan.step_into(turn + 1) == plan.step_into(turn) * 1j else Command.RIGHT,
            plan.walled(turn),
        )
        for turn in plan.turns
    )
    openings = sum(plan.exits(i) for i in range(1, last) if plan.route[i] not in _beside_corners(plan))
    course = Course(_points(centres[[0, *plan.turns, last]]), corners, _points(path), cell_size, openings)

    x, y, yaw = course.start
    start = Pose(x + rng.uniform(-0.1, 0.1), y + rng.uniform(-0.1, 0.1), yaw + math.radians(rng.uniform(-10, 10)))
    step_limit = max(300, math.ceil(1.3 * course.ideal_seconds / CONTROL_PERIOD))
    return Scenario(furnisher.world(), course, start, step_limit, rng.getrandbits(63))


def _beside_corners(plan: FloorPlan) -> set[complex]:
    return {plan.route[turn + offset] for turn in plan.turns for offset in (-1, 1)}


def _place_obstacles(
    rng: random.Random, plan: FloorPlan, furnisher: Furnisher, size: float, share: float, along: NDArray[np.floating]
) -> NDArray[np.complex128]:
    """Put boxes against the sides of straight stretches, and return how far each path point moves aside for them."""
    detour = np.zeros(len(along), np.complex128)
    previous = -math.inf
    for index in range(2, len(plan.route) - 1):
        if rng.random() >= share or min(abs(index - turn) for turn in plan.turns) < 2 or (index - previous) * size < 3:
            continue
        previous, step = index, plan.step_into(index)
        side, reach = step * rng.choice((1j, -1j)), rng.uniform(0.3, min(size - 0.9, size / 2 + 0.1))
        length, width = rng.uniform(0.2, 0.6), min(reach, rng.uniform(0.2, 0.7))
        furnisher.obstacle(
            furnisher.centre(plan.route[index]) + side * (size / 2 - reach + width / 2), step, length, width
        )
        aside = min(reach / 2, max(0.0, 0.6 + reach - size / 2))
        detour -= side * aside * np.interp(along - index * size, (-1.8, -0.8, 0.6, 1.5), (0, 1, 1, 0))
    return detour


def _points(numbers: NDArray[np.complex128]) -> NDArray[np.float64]:
    return np.column_stack((numbers.real, numbers.imag))
