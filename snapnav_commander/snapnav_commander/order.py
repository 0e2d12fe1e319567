"""A recognised snapshot's command, and when to give it."""

import math
from typing import NamedTuple

import numpy as np

from snapnav_common.command import TURN_WINDOW, Aim, Command
from snapnav_common.route import Snapshot

_SHORTEST_TURN_COMMAND = 0.3
_TURN_SECONDS_WITHOUT_ODOMETRY = 2.0
_BRAKING_DISTANCE = 0.1
NEAR_ENOUGH, _HELD_UP_S = 0.35, (1.0, 8.0)
"""A robot that is held up near the stopping place, as by a wall behind it, has arrived. How near grows to this many
metres between these two times, because a person would leave."""


class Order(NamedTuple):
    """`place` and `given_at` are the odometer's readings where the snapshot was taken and where it was recognised."""

    snapshot: Snapshot
    place: float
    given_at: float
    time: float

    @property
    def junction(self) -> float:
        return self.place + self.snapshot.distance

    @property
    def driven_back(self) -> float:
        """What the odometer gains on the way back to a junction that was overshot, and again for having passed it."""
        return 2 * max(self.given_at - self.junction, 0)

    def command(self, odometer: float | None, time: float, held_up_s: float) -> Command:
        stop = self.snapshot.command is Command.STOP
        if odometer is None:
            due = stop or time - self.time < _TURN_SECONDS_WITHOUT_ODOMETRY
        elif stop:
            due = self.junction - odometer <= float(np.interp(held_up_s, _HELD_UP_S, (_BRAKING_DISTANCE, NEAR_ENOUGH)))
        else:
            to_go = self.junction - odometer
            due = to_go <= TURN_WINDOW[0] and (
                to_go >= TURN_WINDOW[1] or odometer - self.given_at < _SHORTEST_TURN_COMMAND
            )
        return self.snapshot.command if due else Command.FORWARD

    def aim(self, odometer: float) -> Aim:
        return Aim(self.junction - odometer, self.snapshot.angle and math.radians(self.snapshot.angle))
