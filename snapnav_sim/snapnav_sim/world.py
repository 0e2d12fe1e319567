"""What a world and its true route are made of.

A world is boxes between a floor and a ceiling, and a texture stretches once over each face of a box. SDF has the same
primitives, so one description can serve any engine.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from snapnav_common.command import Command
from snapnav_common.motion import MAX_SPEED, MAX_TURN_RATE, Pose
from snapnav_common.points import as_pairs, as_points

PATH_SPACING = 0.05


class Split(Enum):
    """Which stream of worlds and which share of the textures a seed draws from. The two never meet."""

    BENCH = "bench"
    TRAIN = "train"


class Box(NamedTuple):
    """`length` runs along `yaw`, `width` across it, and (x, y) is the centre."""

    x: float
    y: float
    yaw: float
    length: float
    width: float
    bottom: float
    top: float
    texture: int

    @property
    def corners(self) -> NDArray[np.complex128]:
        """From above, as x + iy."""
        halves = np.array((1, 1, -1, -1)) * self.length / 2 + np.array((1j, -1j, -1j, 1j)) * self.width / 2
        return Pose(self.x, self.y, self.yaw).place(halves)


class Room(NamedTuple):
    """The floor and the ceiling, each tiled every `tile` metres, with lamps on a square lattice."""

    size: float
    height: float
    floor_texture: int
    ceiling_texture: int
    tile: float
    lamp_spacing: float
    ambient: float
    light_yaw: float


@dataclass(frozen=True)
class World:
    room: Room
    boxes: tuple[Box, ...]


class Corner(NamedTuple):
    """`along` is the distance from the start to the corner's centre. A `walled` corner has one way on."""

    along: float
    command: Command
    walled: bool


@dataclass(frozen=True, eq=False)
class Course:
    """The true route, which the robot is never given.

    `waypoints` (n, 2) are the start, each corner's centre and the goal. `path` (m, 2) has a free point every
    PATH_SPACING along them, moved aside at obstacles, and runs on past the goal so that a driver has something to aim
    at.
    """

    waypoints: NDArray[np.float64]
    corners: tuple[Corner, ...]
    path: NDArray[np.float64]
    width: float
    openings_passed: int

    @classmethod
    def through(
        cls, points: Sequence[complex], width: float, walled: Sequence[bool] = (), openings: int = 0
    ) -> "Course":
        """Straight legs from each of the points, x + iy, to the next."""
        legs = np.diff(points)
        ends = np.cumsum(np.abs(legs))
        beyond = points[-1] + width * legs[-1] / abs(legs[-1])
        path = np.interp(np.arange(0, ends[-1] + width, PATH_SPACING), (0, *ends, ends[-1] + width), (*points, beyond))
        corners = tuple(
            Corner(float(along), Command.LEFT if turn.imag > 0 else Command.RIGHT, one_way)
            for along, turn, one_way in zip(ends, legs[1:] / legs[:-1], walled or [False] * len(legs), strict=False)
        )
        return cls(as_pairs(np.array(points)), corners, as_pairs(np.asarray(path, complex)), width, openings)

    def reversed(self) -> "Course":
        """The way back, round the same obstacles."""
        walled = [corner.walled for corner in self.corners[::-1]]
        points, last = as_points(self.waypoints), round(self.length / PATH_SPACING)
        back = self.through(points[::-1].tolist(), self.width, walled, self.openings_passed)
        back.path[: last + 1] += (self.path - self.through(points.tolist(), self.width).path)[last::-1]
        return back

    @cached_property
    def length(self) -> float:
        return sum(math.dist(a, b) for a, b in pairwise(self.waypoints))

    @cached_property
    def headings(self) -> NDArray[np.float64]:
        """The direction of each leg, unwrapped."""
        legs = np.diff(self.waypoints, axis=0)
        return np.asarray(np.unwrap(np.arctan2(legs[:, 1], legs[:, 0])))

    @property
    def start(self) -> Pose:
        return Pose(float(self.waypoints[0, 0]), float(self.waypoints[0, 1]), float(self.headings[0]))

    @property
    def ideal_seconds(self) -> float:
        return self.length / MAX_SPEED + float(np.abs(np.diff(self.headings)).sum()) / MAX_TURN_RATE
