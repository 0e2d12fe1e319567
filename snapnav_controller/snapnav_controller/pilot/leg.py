"""Where the route runs, as a line in the odometry's frame. Points are x + iy, in metres."""

import cmath
import math

import numpy as np

from snapnav_common.command import Sighting
from snapnav_common.motion import Pose
from snapnav_controller.pilot.corridor import Walls

_IN_THE_WALL = 0.3
"""A corridor that the line misses by more metres than this is another one."""


class Leg:
    """A Kalman filter on the line's offset beside the robot and its direction.

    `foot` is the point of the line nearest the robot, and `made_good` how far that is from where the leg begins.
    """

    def __init__(self, start: complex, direction: float, offset_error: float, direction_error: float) -> None:
        self.foot, self.direction, self.made_good = start, direction, 0.0
        self._covariance = np.diag((offset_error, direction_error)) ** 2

    @property
    def way(self) -> complex:
        return cmath.rect(1, self.direction)

    @property
    def direction_error(self) -> float:
        return math.sqrt(self._covariance[1, 1])

    def aside(self, position: complex) -> float:
        """How far left of the line a position is."""
        return ((position - self.foot) / self.way).imag

    def follow(self, position: complex) -> None:
        step = ((position - self.foot) / self.way).real
        self.foot, self.made_good = self.foot + step * self.way, self.made_good + step
        motion = np.array(((1, step), (0, 1)))
        self._covariance = motion @ self._covariance @ motion.T + abs(step) * np.diag((0.05, 0.02)) ** 2

    def see_walls(self, walls: Walls, position: complex, metres: float) -> None:
        """The same walls show for many steps, so they count by the `metres` driven."""
        weight = max(metres, 1e-6) ** -0.5
        aside = self.aside(position)
        self._correct((0, 1), walls.angle, weight * (0.03 if walls.sides else 0.07))
        if walls.sides and walls.sides[0] - _IN_THE_WALL < -aside < walls.sides[1] + _IN_THE_WALL:
            self._correct((1, 0), aside + sum(walls.sides) / 2, weight * 0.15)

    def see_snapshot(self, sighting: Sighting, pose: Pose, metres: float) -> None:
        weight = max(metres, 1e-6) ** -0.5
        x, y, yaw = pose.then(Pose(*sighting[:3]))
        place = (complex(x, y) - self.foot) / self.way
        self._correct((1, place.real), place.imag, weight * (sighting.y_error + 0.03))
        self._correct((0, 1), math.remainder(yaw - self.direction, math.tau), weight * (sighting.yaw_error + 0.12))

    def _correct(self, observed: tuple[float, float], miss: float, error: float) -> None:
        spread = self._covariance @ observed
        gain = spread / (spread @ observed + error**2)
        self._covariance = self._covariance - np.outer(gain, spread)
        self.foot += 1j * self.way * float(gain[0]) * miss
        self.direction += float(gain[1]) * miss
