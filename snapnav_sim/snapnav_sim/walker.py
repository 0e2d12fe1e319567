"""A person who walks up and down a course."""

import cmath
import random

import numpy as np
from numpy.typing import NDArray

from snapnav_common.motion import RADIUS
from snapnav_common.points import as_points
from snapnav_sim.dynamics import clearance
from snapnav_sim.kernel import pack_boxes
from snapnav_sim.simulator import Simulator
from snapnav_sim.world import PATH_SPACING, Box, Course, World

_DEPTH, _SHOULDERS = 0.25, 0.42
_NOTICES, _KEEPS, _SQUEEZE = 2.5, 0.2, 0.04
"""In metres: within what the person steps aside for the robot, and the gaps that they keep from it."""

_FORESIGHT = 0.7
"""They keep as clear of where the robot will be in this many seconds."""


class Walker:
    """They step aside for the robot where there is room. Where there is none they stand, and after a while turn back.

    They do not walk into the robot, so any contact is its doing. `world` has them as its last box.
    """

    def __init__(self, world: World, course: Course, seed: int) -> None:
        self._rng = rng = random.Random(seed)
        self._boxes, self._path = pack_boxes(world.boxes), as_points(course.path)
        self._end, self._half_width = course.length, course.width / 2
        self._along, self._aside, self._way = rng.uniform(0.5, 1) * course.length, 0.0, -1
        self._speed, self._patience = rng.uniform(0.5, 1.2), rng.uniform(1, 4)
        self._box = Box(0, 0, 0, _DEPTH, _SHOULDERS, 0, rng.uniform(1.5, 1.9), rng.choice(world.boxes).texture)
        self._box, self._waits = self._body(self._along, 0.0), 0
        self.world = World(world.room, (*world.boxes, self._box))

    def step(self, simulator: Simulator, seconds: float) -> None:
        """Move on, in the world of the simulator's first robot."""
        robot, (here, facing) = complex(*simulator.poses[0, :2]), self._place(self._along, self._aside)
        offset = (robot - here) / facing
        wanted = -np.sign(offset.imag + self._aside) * self._half_width if abs(offset) < _NOTICES else 0.0
        towards = float(np.clip(wanted - self._aside, -0.5 * seconds, 0.5 * seconds))
        along = self._along + self._way * self._speed * seconds
        front = robot + cmath.rect(simulator.velocities[0, 0] * _FORESIGHT, simulator.poses[0, 2])

        def gaps(body: Box) -> NDArray[np.float64]:
            packed = pack_boxes([body])
            return np.array([clearance(packed, point.real, point.imag) for point in (robot, front)])

        # Someone who has waited twice squeezes past a robot that stands.
        keeps = _SQUEEZE if self._waits > 1 and robot == front else _KEEPS
        for aside in (self._aside + towards, self._aside, self._aside - towards, 0.5 * self._aside):
            body = self._body(along, aside)
            roomy = clearance(self._boxes, body.x, body.y) + RADIUS > _SHOULDERS / 2
            if (
                roomy
                and 0 <= along <= self._end
                and (abs(offset) > _NOTICES or (gaps(body) >= gaps(self._box).clip(max=keeps)).all())
            ):
                self._along, self._aside, self._box = along, aside, body
                self._waits *= abs(offset) < 1
                break
        else:
            self._patience -= seconds
            if self._patience < 0:
                self._way, self._patience, self._waits = -self._way, self._rng.uniform(1, 4), self._waits + 1
        simulator.move_last_box(0, self._box)

    def _place(self, along: float, aside: float) -> tuple[complex, complex]:
        behind, here, ahead = (
            complex(self._path[min(max(round((along + shift) / PATH_SPACING), 0), len(self._path) - 1)])
            for shift in (-0.5, 0, 0.5)
        )
        facing = (ahead - behind) / abs(ahead - behind)
        return here + 1j * facing * aside, facing

    def _body(self, along: float, aside: float) -> Box:
        here, facing = self._place(along, aside)
        return self._box._replace(x=here.real, y=here.imag, yaw=cmath.phase(facing))
