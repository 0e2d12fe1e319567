"""A route: the snapshots to act on, in order."""

import math
from dataclasses import dataclass

from snapnav_common.command import Command
from snapnav_common.errors import SnapNavError

MAX_SNAPSHOTS = 256
MAX_MEGABYTES = 64
LONGEST_SIDE = 640
"""Pictures are shrunk to this many pixels before they are stored or sent."""

PREVIEW_SIDE = 320
"""And to this many to be shown to a person."""

COMMANDS = {command.word: command for command in (Command.LEFT, Command.RIGHT, Command.STOP)}
DEFAULT_AHEAD = 1.0
_MAX_AHEAD, _MAX_LEG = 20.0, 1000.0
_LEAST_ANGLE, _MAX_ANGLE = 10, 360


class RouteError(SnapNavError):
    """A route is malformed, too large or not there."""


@dataclass(frozen=True)
class Snapshot:
    """`image` holds a picture file's bytes. `ahead` and `leg` are in metres, and the turn's `angle` in degrees. Each
    is None where it was not given."""

    image: bytes
    command: Command
    label: str = ""
    ahead: float | None = None
    leg: float | None = None
    angle: float | None = None

    def __post_init__(self) -> None:
        if self.command not in COMMANDS.values():
            raise RouteError("the command must be left, right or stop")
        if self.ahead is not None and not 0 <= self.ahead <= _MAX_AHEAD:
            raise RouteError(f"ahead is {self.ahead:g}: it must be from 0 to {_MAX_AHEAD:g} metres")
        if self.leg is not None and not (math.isfinite(self.leg) and 0 < self.leg <= _MAX_LEG):
            raise RouteError(f"leg is {self.leg:g}: it must be over 0 and at most {_MAX_LEG:g} metres")
        if self.angle is not None and self.command is Command.STOP:
            raise RouteError("a stop has no angle")
        if self.angle is not None and not _LEAST_ANGLE <= self.angle <= _MAX_ANGLE:
            raise RouteError(f"angle is {self.angle:g}: it must be from {_LEAST_ANGLE} to {_MAX_ANGLE} degrees")

    @property
    def distance(self) -> float:
        """Metres from the picture to the junction or the stopping place."""
        if self.ahead is not None:
            return self.ahead
        return 0.0 if self.command is Command.STOP else DEFAULT_AHEAD


@dataclass(frozen=True)
class Route:
    name: str
    snapshots: tuple[Snapshot, ...]
    start: bytes | None = None

    def __post_init__(self) -> None:
        check_count(len(self.snapshots))
        size = len(self.start or b"") + sum(len(snapshot.image) for snapshot in self.snapshots)
        if size > MAX_MEGABYTES * 1e6:
            raise RouteError(f"the pictures take {size / 1e6:.0f} MB: the limit is {MAX_MEGABYTES} MB")
        for index, snapshot in enumerate(self.snapshots[:-1]):
            if snapshot.command is Command.STOP:
                raise RouteError(f"{self.title(index)} is a stop, but only the last snapshot may be")
        if self.snapshots[-1].command is not Command.STOP:
            raise RouteError(f"{self.title(len(self.snapshots) - 1)} is the last, so its command must be stop")

    def title(self, index: int) -> str:
        """How messages name a snapshot. They count from 0, as the action's feedback does."""
        label = self.snapshots[index].label
        return f"snapshot {index} ({label})" if label else f"snapshot {index}"


def check_count(snapshots: int) -> None:
    if snapshots == 0:
        raise RouteError("the route has no snapshots")
    if snapshots > MAX_SNAPSHOTS:
        raise RouteError(f"the route has {snapshots} snapshots: the limit is {MAX_SNAPSHOTS}")
