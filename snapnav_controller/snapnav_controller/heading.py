"""Which way the route runs here, so that a blocked robot waits and does not turn round and drive off."""

import cmath
import math
from collections import deque

from snapnav_common.command import SIDES, Command
from snapnav_common.motion import Pose

_SPACING, _POINTS = 0.25, 9
_NEWEST_IGNORED = 2
"""The trail's newest points may belong to a swerve."""

_TURN_MADE = math.radians(60)
_TURN_EXPIRES = 10
"""A commanded turn is expected for this many points of the trail."""


class Heading:
    """The direction of the last two metres of travel, and of a commanded turn that is still to be made."""

    def __init__(self, pose: Pose) -> None:
        self._lay_trail(pose, pose.yaw)
        self._command, self._side, self._points_left = Command.FORWARD, 0, 0

    def update(self, pose: Pose, command: Command) -> None:
        if command is not self._command and command in SIDES:
            self._side, self._points_left = SIDES[command], _TURN_EXPIRES
        self._command = command
        if abs((here := pose.point) - self._trail[-1]) >= _SPACING:
            self._trail.append(here)
            self._points_left -= 1
            self._side *= self._points_left > 0
        if self._side * math.remainder(pose.yaw - self.direction, math.tau) > _TURN_MADE:
            self._lay_trail(pose, self.direction + self._side * math.pi / 2)
            self._side = 0

    @property
    def direction(self) -> float:
        return cmath.phase(self._trail[-1 - _NEWEST_IGNORED] - self._trail[0])

    def astray(self, yaw: float) -> float:
        """How far a yaw is from the route's direction, in radians."""
        return abs(math.remainder(yaw - self.direction, math.tau))

    def _lay_trail(self, pose: Pose, yaw: float) -> None:
        here = pose.point
        self._trail = deque((here - cmath.rect(_SPACING * back, yaw) for back in reversed(range(_POINTS))), _POINTS)
