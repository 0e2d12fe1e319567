"""The commander over recorded frames."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from snapnav_commander.commander import Decision, Observation
from snapnav_commander.commanders import AnyCommander
from snapnav_common.camera import Colour
from snapnav_common.command import Command
from snapnav_common.motion import CONTROL_PERIOD
from snapnav_common.route import Route


class Event(NamedTuple):
    """A snapshot was recognised at a frame. Both count from 0."""

    snapshot: int
    command: Command
    frame: int


def decisions(commander: AnyCommander, frames: Iterable[Colour]) -> Iterator[tuple[Colour, Decision]]:
    """Show the frames one by one, as a camera would, until the stop is recognised."""
    commander.reset()
    for index, frame in enumerate(frames):
        decision = commander.step(Observation(index * CONTROL_PERIOD, frame))
        if decision.on_the_spot:  # footage cannot turn to the start picture
            decision = decision._replace(command=Command.FORWARD, on_the_spot=False)
        yield frame, decision
        if decision.ended is not None:
            return


def events(route: Route, steps: Iterable[tuple[Colour, Decision]]) -> Iterator[Event]:
    for index, (_, decision) in enumerate(steps):
        if decision.fired is not None:
            yield Event(decision.fired, route.snapshots[decision.fired].command, index)


def replay(commander: AnyCommander, frames: Iterable[Colour]) -> Iterator[Event]:
    return events(commander.route, decisions(commander, frames))
