"""A person's drive along a course: near the middle, wandering a little, never twice the same."""

import math
from dataclasses import dataclass

import numpy as np

from snapnav_common.motion import CONTROL_PERIOD, MAX_SPEED, MAX_TURN_RATE, Pose, Velocity
from snapnav_sim.kernel import Floats
from snapnav_sim.progress import Progress
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import Scenario
from snapnav_sim.world import PATH_SPACING

_WANDER_MEMORY = 0.9


@dataclass(frozen=True)
class Drive:
    """True `poses` and wheel `odometry`, each (steps, 3), and the distance made good `along` the course (steps,)."""

    poses: Floats
    odometry: Floats
    along: Floats


def steer(bearing: float, speed: float) -> Velocity:
    """Towards a point that lies `bearing` to the left."""
    turn_rate = min(max(bearing / (2 * CONTROL_PERIOD), -MAX_TURN_RATE), MAX_TURN_RATE)
    return Velocity(speed * max(0.35, 1 - 2 * abs(bearing)), turn_rate)


def demonstrate(
    simulator: Simulator, scenario: Scenario, seed: int, wander: float = 0.07, part: tuple[float, float] = (0, math.inf)
) -> Drive:
    """Drive a one-robot simulator along the course, or the `part` between two distances along it.

    `wander` is the error in aim, in radians.
    """
    course, rng = scenario.course, np.random.default_rng(seed)
    first, end = round(max(part[0], 0) / PATH_SPACING), min(part[1], course.length)
    (x, y), (dx, dy) = course.path[first], course.path[first + 1] - course.path[first]
    start = np.array((x, y, math.atan2(dy, dx))) + rng.uniform(-1, 1, 3) * (0.05, 0.05, wander)
    simulator.place(0, scenario.world, Pose(*start.tolist()), seed)
    progress = Progress(1)
    progress.start(0, course, simulator.poses[0], along=first * PATH_SPACING)
    speed, error = MAX_SPEED * rng.uniform(0.8, 1), 0.0
    steps = []
    while True:
        steps.append((*simulator.poses[0], *simulator.odometry[0], progress.along[0]))
        if progress.along[0] >= end - 0.03 or simulator.contact[0]:
            table = np.array(steps)
            return Drive(table[:, :3], table[:, 3:6], table[:, 6])
        error = _WANDER_MEMORY * error + math.sqrt(1 - _WANDER_MEMORY**2) * rng.normal(0, wander)
        simulator.step(steer(float(progress.bearings(simulator.poses)[0]) + error, speed))
        progress.update(simulator.poses)
