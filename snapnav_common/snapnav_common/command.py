"""What the commander tells the controller, and why a goal ends. The values are those of snapnav_msgs."""

from enum import IntEnum
from typing import NamedTuple


class Command(IntEnum):
    STOP = 0
    FORWARD = 1
    LEFT = 2
    RIGHT = 3

    @property
    def word(self) -> str:
        """The command as route files and reports spell it."""
        return self.name.lower()


SIDES = {Command.LEFT: 1, Command.RIGHT: -1}
"""The sign of each turn."""


class Sighting(NamedTuple):
    """Where the next snapshot was taken, as one frame suggests: `x` ahead and `y` to the left in rough metres, facing
    `yaw`. `y_error` and `yaw_error` are the expected errors."""

    x: float
    y: float
    yaw: float
    y_error: float
    yaw_error: float


class Aim(NamedTuple):
    """What a commander may add to a command. With a turn, `junction` is how many metres ahead that is, and `angle` its
    size in radians. With FORWARD, `junction` is how far ahead the stopping place is."""

    junction: float | None = None
    angle: float | None = None
    sighting: Sighting | None = None


class Cause(IntEnum):
    NONE = 0
    UNKNOWN = 1
    INVALID_GOAL = 2
    NOT_ACTIVE = 3
    CANCELED = 4
    PREEMPTED = 5
    LOST = 6
    BLOCKED = 7
    SENSOR = 8
    CONTROLLER = 9
    MODEL = 10
    EMERGENCY_STOP = 11
    HAZARD = 12
    PAUSED = 13
    BUSY = 14
    UNREACHABLE = 15


TURN_WINDOW = (1.5, 0.5)
"""A turn is commanded from the first to the second of these distances, in metres, before the junction's centre."""
