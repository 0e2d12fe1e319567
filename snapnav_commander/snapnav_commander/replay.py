"""The commander over recorded frames."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from snapnav_commander.commander import Observation
from snapnav_commander.commanders import AnyCommander
from snapnav_common.camera import Colour
from snapnav_common.command import Command
from snapnav_common.motion import CONTROL_PERIOD


class Event(NamedTuple):
    """A snapshot was recognised at a frame. Both count from 0."""

    snapshot: int
    command: Command
    frame: int


def replay(commander: AnyCommander, frames: Iterable[Colour]) -> Iterator[Event]:
    """Show the frames one by one, as a camera would, until the stop is recognised."""
    commander.reset()
    for index, frame in enumerate(frames):
        decision = commander.step(Observation(index * CONTROL_PERIOD, frame))
        if decision.fired is not None:
            yield Event(decision.fired, commander.route.snapshots[decision.fired].command, index)
        if decision.ended is not None:
            return
