"""A person's drive along a course: near the middle, wandering a little, never twice the same."""

import math
from dataclasses import dataclass

import numpy as np

from snapnav_common.motion import CONTROL_PERIOD, MAX_SPEED, MAX_TURN_RATE, Pose
from snapnav_sim.kernel import Floats
from snapnav_sim.progress import Progress
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import Scenario

_WANDER_MEMORY = 0.9


@dataclass(frozen=True)
class Drive:
    """True `poses` and wheel `odometry`, each (steps, 3), and the distance made good `along` the course (steps,)."""

    poses: Floats
    odometry: Floats
    along: Floats


def demonstrate(simulator: Simulator, scenario: Scenario, seed: int, wander: float = 0.07) -> Drive:
    """Drive a one-robot simulator from the course's start to its goal. `wander` is the error in aim, in radians."""
    course, rng = scenario.course, np.random.default_rng(seed)
    start = Pose(*(np.array(course.start) + rng.uniform(-1, 1, 3) * (0.05, 0.05, wander)).tolist())
    simulator.place(0, scenario.world, start, seed)
    progress = Progress(1)
    progress.start(0, course, simulator.poses[0])
    speed, error = MAX_SPEED * rng.uniform(0.8, 1), 0.0
    steps = []
    while True:
        steps.append((*simulator.poses[0], *simulator.odometry[0], progress.along[0]))
        if progress.along[0] >= course.length - 0.03 or simulator.contact[0]:
            table = np.array(steps)
            return Drive(table[:, :3], table[:, 3:6], table[:, 6])
        error = _WANDER_MEMORY * error + math.sqrt(1 - _WANDER_MEMORY**2) * rng.normal(0, wander)
        bearing = float(progress.bearings(simulator.poses)[0]) + error
        turn_rate = min(max(bearing / (2 * CONTROL_PERIOD), -MAX_TURN_RATE), MAX_TURN_RATE)
        simulator.step((speed * max(0.35, 1 - 2 * abs(bearing)), turn_rate))
        progress.update(simulator.poses)
