"""Seeded scenarios: a world, its true route, where the robot starts and how long it has."""

import cmath
import dataclasses
import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from snapnav_common.errors import SnapNavError
from snapnav_common.motion import CONTROL_PERIOD, MAX_TURN_RATE, Pose
from snapnav_common.points import as_pairs, as_points
from snapnav_sim.changes import Optics, another_day
from snapnav_sim.dynamics import clearance
from snapnav_sim.floor_plan import FloorPlan, draw_floor_plan, draw_hallway
from snapnav_sim.furnishing import Furnisher, centre
from snapnav_sim.kernel import pack_boxes
from snapnav_sim.map_routes import draw_route
from snapnav_sim.occupancy import Occupancy, read_map
from snapnav_sim.offices import draw_offices
from snapnav_sim.simulator import Simulator
from snapnav_sim.walker import Walker
from snapnav_sim.world import PATH_SPACING, Course, Split, World

GOAL_RADIUS = 0.5
_LEFT_FREE, _ELBOW_ROOM, _TRIES = 0.7, 0.15, 50


@dataclass(frozen=True)
class Scenario:
    """`noise_seed` seeds everything that is drawn while the robot drives.

    A taught route keeps its start picture if the robot starts at `any_heading`, and its `leg` and `angle` if it has
    `hints`. `earlier` is the world and course on the day of teaching, if they differ; a person then walks the course.
    """

    world: World
    course: Course
    start: Pose
    step_limit: int
    noise_seed: int
    any_heading: bool = False
    hints: bool = False
    earlier: tuple[World, Course] | None = None
    optics: Optics = Optics()  # noqa: RUF009 (a tuple)

    def stage(self, simulator: Simulator) -> Walker | None:
        """Put the simulator's first robot at the start, and return the person, who must be stepped with it."""
        walker = Walker(self.world, self.course, self.noise_seed) if self.earlier else None
        simulator.place(0, walker.world if walker else self.world, self.start, self.noise_seed)
        return walker

    def as_taught(self, back: bool = False) -> "Scenario":
        """The day of the demonstration, along the course or `back`."""
        world, course = self.earlier or (self.world, self.course)
        course = course.reversed() if back else course
        return Scenario(world, course, course.start, self.step_limit, self.noise_seed + back)


def paper(seed: int, split: Split = Split.BENCH) -> Scenario:
    """10 x 10 m of 1 m corridors, lined with furniture."""
    rng = random.Random(f"paper {split.value} {seed}")
    furnisher, course = _corridors(rng, split, draw_floor_plan(rng, longest_leg=5), size=1.0, wall_share=0.3)
    return _exact_start(rng, furnisher.world(), course)


def varied(seed: int, split: Split = Split.BENCH) -> Scenario:
    """Wider corridors, from furnished to bare, with obstacles that were there when the route was taught."""
    rng = random.Random(f"varied {split.value} {seed}")
    plan, size = draw_floor_plan(rng, longest_leg=8), rng.uniform(1.0, 2.4)
    furnisher, course = _corridors(rng, split, plan, size, rng.choice((0.3, 0.7, 0.95, 1.0)))
    course = _obstruct(rng, plan, furnisher, course, rng.randint(0, 2) if size >= 1.4 else 0, free=0.9)
    return _exact_start(rng, furnisher.world(), course)


def hallway(seed: int, split: Split = Split.BENCH) -> Scenario:
    """One long corridor, in which every view is much like the last: the commander's hardest case."""
    rng = random.Random(f"hallway {split.value} {seed}")
    size, wall_share, variety = rng.uniform(1.3, 2.2), rng.choice((0.7, 0.9, 1.0, 1.0)), rng.choice((1, 1, 1, 2, 5))
    furnisher, course = _corridors(rng, split, draw_hallway(rng), size, wall_share, variety)
    _hang_fittings(rng, furnisher, course)
    return _exact_start(rng, furnisher.world(), course)


def changed(seed: int, split: Split = Split.BENCH) -> Scenario:
    """Corridors of 1.2 to 2.5 m, driven on another day: other light and furniture, new obstacles and a person."""
    rng = random.Random(f"changed {split.value} {seed}")
    size, wall_share = rng.uniform(1.2, 2.5), rng.choice((0.3, 0.5, 0.7, 0.9))
    while not _places_for_obstacles(plan := draw_floor_plan(rng, longest_leg=5)):
        pass
    furnisher, course = _corridors(rng, split, plan, size, wall_share)
    earlier = furnisher.world()
    detours = _obstruct(rng, plan, furnisher, course, rng.randint(1, 3), _LEFT_FREE)
    scenario = _free_start(rng, another_day(rng, furnisher.world()), detours, slack=2.0)
    optics = Optics(math.exp(rng.uniform(-0.5, 0.4)), rng.uniform(0.3, 1.2))
    return dataclasses.replace(scenario, earlier=(earlier, course), optics=optics)


def long(seed: int, split: Split = Split.BENCH) -> Scenario:
    """40 to 60 m through offices with doorways, rooms, open halls and slanted corners."""
    rng = random.Random(f"long {split.value} {seed}")
    return _raised(rng, split, lambda: draw_offices(rng))


def building(plan: Occupancy, seed: int, split: Split = Split.BENCH) -> Scenario:
    """15 to 40 m through a real floor plan."""
    rng = random.Random(f"building {split.value} {seed}")
    return _raised(rng, split, lambda: (draw_route(rng, plan), plan))


Suite = Callable[[int, Split], Scenario]
SUITES: dict[str, Suite] = {suite.__name__: suite for suite in (paper, changed, long, varied, hallway)}


def suite_named(name: str, map_file: Path | None = None) -> Suite:
    if name not in (*SUITES, "building"):
        raise SnapNavError(f"there is no suite {name!r}; choose from {', '.join(SUITES)}, building")
    if (name == "building") != bool(map_file):
        raise SnapNavError("the suite building needs a map, as a map_server YAML file, and no other suite takes one")
    return partial(building, read_map(map_file)) if map_file else SUITES[name]


def _corridors(
    rng: random.Random, split: Split, plan: FloorPlan, size: float, wall_share: float, variety: int = 1
) -> tuple[Furnisher, Course]:
    furnisher = Furnisher(rng, split, max(plan.columns, plan.rows) * size, variety)
    furnisher.line(plan, size, wall_share)
    last, beside_corners = len(plan.route) - 1, {turn + offset for turn in plan.turns for offset in (-1, 1)}
    openings = sum(plan.exits(index) for index in range(1, last) if index not in beside_corners)
    points = [centre(plan.route[index], size) for index in (0, *plan.turns, last)]
    return furnisher, Course.through(points, size, [plan.walled(turn) for turn in plan.turns], openings)


def _raised(rng: random.Random, split: Split, draw: Callable[[], tuple[list[complex], Occupancy]]) -> Scenario:
    """Walls are straightened and furniture is squared off, so a route that no longer has room is drawn again."""
    for _ in range(_TRIES):
        route, plan = draw()
        furnisher, course = Furnisher(rng, split, plan.size, variety=2), Course.through(route, width=1.8)
        furnisher.outline(plan)
        world, path = furnisher.world(), course.path[: round(course.length / PATH_SPACING)]
        boxes = pack_boxes(world.boxes)
        if min(clearance(boxes, x, y) for x, y in path[::2]) > _ELBOW_ROOM:
            return dataclasses.replace(_free_start(rng, world, course, slack=1.5), hints=True)
    raise SnapNavError("the map is too cluttered for a route of 15 m")


def _exact_start(rng: random.Random, world: World, course: Course) -> Scenario:
    x, y, yaw = course.start
    start = Pose(x + rng.uniform(-0.1, 0.1), y + rng.uniform(-0.1, 0.1), yaw + math.radians(rng.uniform(-10, 10)))
    step_limit = max(300, math.ceil(1.3 * course.ideal_seconds / CONTROL_PERIOD))
    return Scenario(world, course, start, step_limit, rng.getrandbits(62))


def _free_start(rng: random.Random, world: World, course: Course, slack: float) -> Scenario:
    boxes = pack_boxes(world.boxes)
    while True:
        at = complex(*course.waypoints[0]) + cmath.rect(0.5 * math.sqrt(rng.random()), rng.uniform(0, math.tau))
        if clearance(boxes, at.real, at.imag) > 0.05:
            break
    step_limit = math.ceil(slack * (course.ideal_seconds + math.tau / MAX_TURN_RATE) / CONTROL_PERIOD)
    start = Pose(at.real, at.imag, rng.uniform(-math.pi, math.pi))
    return Scenario(world, course, start, step_limit, rng.getrandbits(62), any_heading=True)


def _hang_fittings(rng: random.Random, furnisher: Furnisher, course: Course) -> None:
    path = as_points(course.path)
    for _ in range(rng.randint(0, round(course.length / 2))):
        index = rng.randrange(len(path) - 1)
        way = (path[index + 1] - path[index]) / PATH_SPACING
        furnisher.fitting(path[index] + 1j * way * rng.uniform(-0.3, 0.3) * course.width, way)


def _places_for_obstacles(plan: FloorPlan) -> list[int]:
    """The route's cells but for its corners and the two at each end."""
    return [index for index in range(2, len(plan.route) - 2) if index not in plan.turns]


def _obstruct(
    rng: random.Random, plan: FloorPlan, furnisher: Furnisher, course: Course, count: int, free: float
) -> Course:
    """Put up to `count` boxes in the way, with at least `free` metres beside each, and lead the path round them."""
    size, path, places = course.width, as_points(course.path), _places_for_obstacles(plan)
    along = np.arange(len(path)) * PATH_SPACING
    for _ in range(count):
        if not places:
            break
        index = rng.choice(places)
        places = [other for other in places if abs(other - index) * size > 2.3]
        step, pillar = plan.step_into(index), 0.1 if size > 1.3 else 0.01
        side, gap = step * rng.choice((1j, -1j)), rng.uniform(free + pillar, max(free + pillar, size / 2 + 0.1))
        length, width = rng.uniform(0.2, 0.6), min(rng.uniform(0.25, 0.7), size - gap)
        furnisher.obstacle(centre(plan.route[index], size) + side * (gap - size / 2 + width / 2), step, length, width)
        aside = size / 2 - max(gap - 0.55, (gap + pillar) / 2)
        path -= side * aside * np.interp(along - index * size, (-1.2, -0.6, 0.6, 1.2), (0, 1, 1, 0))
    return dataclasses.replace(course, path=as_pairs(path))
