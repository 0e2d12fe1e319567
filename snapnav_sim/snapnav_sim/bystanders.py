"""People who stand in a robot's way, and leave soon after it has come up to them."""

import dataclasses
import math

import numpy as np

from snapnav_sim.progress import Progress
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import Scenario
from snapnav_sim.world import PATH_SPACING, Box, World

_WAITING_DISTANCE = 0.95
_IN_VIEW = 0.6
_NOBODY = 1e9


class Bystanders:
    """At most one for each robot. `in_the_way` (robots,) marks the robots that should be waiting for theirs."""

    def __init__(self, robots: int) -> None:
        self.in_the_way = np.zeros(robots, np.bool_)
        self._places, self._along = np.full((robots, 2), _NOBODY), np.zeros(robots)
        self._steps_left = np.zeros(robots, np.int64)

    def populate(self, robot: int, scenario: Scenario, rng: np.random.Generator, chance: float) -> World:
        """The scenario's world, perhaps with a last box that leaves no room to pass: a person, or in a wide corridor a
        group."""
        course, world = scenario.course, scenario.world
        self._places[robot], self.in_the_way[robot] = _NOBODY, False
        if rng.random() >= chance:
            return world
        # Half stand near a corner, where they are hardest to tell from the walls.
        corner = course.corners[rng.integers(len(course.corners))].along if course.corners else course.length / 2
        along = np.clip(
            corner + rng.normal(0.2, 0.6) if rng.random() < 0.5 else rng.uniform(0, course.length), 1.2, course.length
        )
        index = round(along / PATH_SPACING)
        (x, y), (dx, dy) = course.path[index] + rng.normal(0, 0.06, 2), course.path[index + 1] - course.path[index]
        width = max(course.width - rng.uniform(0.4, 0.75), 0.25)
        yaw = math.atan2(dy, dx) + rng.normal(0, 0.5 if width < 0.6 else 0.1)
        person = Box(x, y, yaw, rng.uniform(0.15, 0.4), width, 0, rng.uniform(0.9, 1.9), world.boxes[-1].texture)
        self._places[robot], self._along[robot], self._steps_left[robot] = (x, y), along, rng.integers(3, 22)
        return dataclasses.replace(world, boxes=(*world.boxes, person))

    def update(self, simulator: Simulator, progress: Progress) -> None:
        offsets = self._places - simulator.poses[:, :2]
        bearings = np.angle((offsets[:, 0] + 1j * offsets[:, 1]) * np.exp(-1j * simulator.poses[:, 2]))
        distances = np.hypot(*offsets.T)
        near = (distances < _WAITING_DISTANCE) & (self._along - progress.along < 1.4 * _WAITING_DISTANCE)
        self.in_the_way = near & (np.abs(bearings) < _IN_VIEW)
        self._steps_left -= self.in_the_way | (near & (simulator.velocities[:, 0] < 0.05))
        for robot in np.flatnonzero(near & (self._steps_left <= 0)):
            simulator.remove_last_box(int(robot))
            self._places[robot], self.in_the_way[robot] = _NOBODY, False
