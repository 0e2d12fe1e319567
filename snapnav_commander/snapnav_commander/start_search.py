"""Turning on the spot until the robot faces the way that its route sets off."""

import math

from snapnav_common.command import Command

_SURE, _PLAUSIBLE = 0.95, 0.2
"""A match that is sure is taken at once. Any other may be the same corridor the wrong way, so the best of a full turn
is."""

_FACING = 0.2
"""The robot is told to stop this many radians early, which is about how far it goes on turning."""

_WIDEST_VIEW = 0.4
_FULL_TURN = 1.05 * math.tau


class StartSearch:
    """`command` is which way to turn, and None once the robot faces the start. `failed`: no view was like it."""

    def __init__(self) -> None:
        self.command: Command | None = Command.LEFT
        self.failed = False
        self._best, self._best_yaw = 0.0, 0.0
        self._yaw: float | None = None
        self._turned = 0.0

    def see(self, match: float, heading: float) -> None:
        """`heading` is how far left of the start picture this frame looks."""
        if self._yaw is None:
            if match >= _SURE:
                self._turn_by(-heading)
        elif abs(heading) < _WIDEST_VIEW and match >= min(self._best, _SURE):
            self._best, self._best_yaw = match, self._yaw - heading
        elif self._turned > _FULL_TURN and match >= self._best / 2 and abs(self._to_best() + heading) < _WIDEST_VIEW:
            self._best_yaw = self._yaw - heading  # odometry has drifted since the view was first seen
        if self._yaw is not None:
            self.turn(self._yaw)

    def turn(self, yaw: float) -> None:
        """Take in the odometry's yaw."""
        self._turned += 0 if self._yaw is None else abs(math.remainder(yaw - self._yaw, math.tau))
        self._yaw = yaw
        if self._turned > 2 * math.tau or (self._turned > _FULL_TURN and self._best < _PLAUSIBLE):
            self.failed = True
        elif self._turned > _FULL_TURN or self._best >= _SURE:
            self._turn_by(self._to_best())

    def _to_best(self) -> float:
        return math.remainder(self._best_yaw - (self._yaw or 0), math.tau)

    def _turn_by(self, angle: float) -> None:
        self.command = None if abs(angle) < _FACING else Command.LEFT if angle > 0 else Command.RIGHT
