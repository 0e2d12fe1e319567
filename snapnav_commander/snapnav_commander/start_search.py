"""Turning on the spot until the robot faces the way that its route sets off."""

import math

from snapnav_common.command import Command

_SURE, _PLAUSIBLE = 0.9, 0.3
"""A match that is sure is taken at once. Any other may be the same corridor the wrong way, so the best of a full turn
is."""

_FACING = 0.2
"""The robot is told to stop this many radians early, which is about how far it goes on turning."""

_WIDEST_VIEW = 0.4


class StartSearch:
    """`command` is which way to turn, and None once the robot faces the start. `failed` says that no view was like
    it."""

    def __init__(self) -> None:
        self.command: Command | None = Command.LEFT
        self.failed = False
        self._best, self._best_yaw = 0.0, 0.0
        self._yaw: float | None = None
        self._turned = 0.0

    def see(self, match: float, heading: float, yaw: float | None) -> None:
        """`heading` is how far left of the start picture this frame looks, and `yaw` is the odometry's."""
        if yaw is not None:
            self._turned += 0 if self._yaw is None else abs(math.remainder(yaw - self._yaw, math.tau))
            self._yaw = yaw
            if match > self._best and abs(heading) < _WIDEST_VIEW:
                self._best, self._best_yaw = match, yaw - heading
        if self._turned > 2 * math.tau or (self._turned > math.tau and self._best < _PLAUSIBLE):
            self.failed = True
        elif match >= _SURE:
            self._turn_by(-heading)
        elif yaw is not None and (self._turned > math.tau or self._best >= _SURE):
            self._turn_by(math.remainder(self._best_yaw - yaw, math.tau))

    def _turn_by(self, angle: float) -> None:
        self.command = None if abs(angle) < _FACING else Command.LEFT if angle > 0 else Command.RIGHT
