"""The commander: finds a route's snapshots in order, and says what to do and when."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from snapnav_commander.matcher import Floats, Matcher
from snapnav_commander.start_search import StartSearch
from snapnav_common.camera import Camera, Colour
from snapnav_common.command import TURN_WINDOW, Cause, Command
from snapnav_common.errors import SnapNavError
from snapnav_common.model import ModelError
from snapnav_common.motion import Pose
from snapnav_common.pictures import camera_of, decode_picture
from snapnav_common.route import LONGEST_SIDE, Route, RouteError
from snapnav_common.settings import Settings, live

_REACHED = 0.5
_SKIPPED_TO = 0.99
"""The snapshot after next is only attended to when it is all but certain."""

_SHORTEST_TURN_COMMAND = 0.3
_TURN_SECONDS_WITHOUT_ODOMETRY = 2.0
_BRAKING_DISTANCE = 0.1
_NEW_VIEW = (0.035, 0.05)
"""A frame is worth looking at after this much travel or turning; so the evidence comes at the pace it did in
training."""

_FRAME_INTERVAL = (0.06, 1.0)
"""Frames are looked at no more often than the first and, if they come, no less often than the second, in seconds."""


class CommanderSettings(Settings):
    max_leg: float = live(30.0, 1.0, 1000.0)
    """Metres to drive in search of a snapshot that has no `leg`, before the robot is lost."""

    patience: float = live(30.0, 1.0, 600.0)
    """Seconds to wait for colour frames, or for a controller to appear, before the goal ends."""


@dataclass(frozen=True)
class EncodedRoute:
    """`features` has a row for each snapshot. `share` is how much of the camera's view the snapshots show."""

    route: Route
    features: Floats
    start: Floats | None
    share: float = 1.0
    resume_from: int | None = None


class Observation(NamedTuple):
    """`colour` is None between frames. Recorded footage has no `odometry`, and then a command is given at once."""

    time: float
    colour: Colour | None
    odometry: Pose | None = None


class Decision(NamedTuple):
    """`fired` is the snapshot that was recognised in this step. `ended` is Cause.NONE on arrival and None on the
    way."""

    command: Command
    next_snapshot: int
    confidence: float
    fired: int | None = None
    on_the_spot: bool = False
    ended: Cause | None = None
    message: str = ""


class _Order(NamedTuple):
    """A recognised snapshot's command, and where its junction or stopping place is on the odometer."""

    command: Command
    due_at: float
    given_at: float
    time: float


def encode_route(
    matcher: Matcher, route: Route, camera: Camera | None = None, resume_from: int | None = None
) -> EncodedRoute:
    """Run once per goal, and on another thread than `Commander.step` if need be.

    A wider lens looks like a place farther back. So where the robot's `camera` is known and photos name their lens, all
    views are cropped to the narrowest. `resume_from` begins with that snapshot, from anywhere on the leg before it.
    """
    if resume_from is not None and resume_from >= len(route.snapshots):
        raise RouteError(f"cannot resume from snapshot {resume_from}: they run from 0 to {len(route.snapshots) - 1}")
    pictures = [
        (snapshot.image, f"the picture of {route.title(index)}") for index, snapshot in enumerate(route.snapshots)
    ]
    pictures += [(route.start, "the start picture")] if route.start and resume_from is None else []
    try:
        spans = [1.0] * (len(pictures) + 1)
        if camera:
            spans = [matcher.span(lens or camera) for lens in (*(camera_of(*picture) for picture in pictures), camera)]
        features = [
            matcher.encode(decode_picture(*picture, LONGEST_SIDE), min(spans) / span)
            for picture, span in zip(pictures, spans, strict=False)
        ]
    except ModelError:
        raise
    except SnapNavError as error:
        raise RouteError(str(error)) from None
    count = len(route.snapshots)
    return EncodedRoute(
        route,
        np.stack(features[:count]),
        features[-1] if features[count:] else None,
        min(spans) / spans[-1],
        resume_from,
    )


class Commander:
    """Follows one route. `attended` is the snapshot that the last frame was matched with."""

    def __init__(self, matcher: Matcher, encoded: EncodedRoute, settings: CommanderSettings | None = None) -> None:
        self.settings, self.route = settings or CommanderSettings(), encoded.route
        self._matcher, self._encoded = matcher, encoded
        self.reset()

    def reset(self) -> None:
        self.next_snapshot = self.attended = self._encoded.resume_from or 0
        self._state, self._confidence = self._matcher.blank_state(), 0.0
        self._search = StartSearch() if self._encoded.start is not None else None
        self._order: _Order | None = None
        self._odometry: Pose | None = None
        self._odometer = self._leg_began = 0.0
        self._looked: tuple[float, Pose | None] = (-math.inf, None)

    def wants_frame(self, time: float, odometry: Pose | None) -> bool:
        """Whether a frame now would be looked at, so that a caller need not decode the others."""
        then, where = self._looked
        if time - then < _FRAME_INTERVAL[0] or self.next_snapshot == len(self.route.snapshots):
            return False
        if odometry is None or where is None or time - then >= _FRAME_INTERVAL[1]:
            return True
        return odometry.moved_from(where, *_NEW_VIEW)

    def step(self, observation: Observation) -> Decision:
        time, colour, odometry = observation
        self._advance(odometry)
        fired = None
        if colour is not None and self.wants_frame(time, odometry):
            self._looked = (time, odometry)
            if self._search:
                self._seek_start(self._search, colour)
            # Footage cannot turn on the spot, and may begin past the start.
            if (not self._search or odometry is None) and not self._before_junction():
                fired = self._seek_snapshot(colour, time)

        spin = self._search.command if self._search else None
        decision = Decision(spin or self._command(time), self.next_snapshot, self._confidence, fired, bool(spin))
        if decision.command is Command.STOP:
            return decision._replace(ended=Cause.NONE)
        if message := self._why_lost():
            return decision._replace(command=Command.STOP, on_the_spot=False, ended=Cause.LOST, message=message)
        return decision

    def _advance(self, odometry: Pose | None) -> None:
        if odometry is not None and self._odometry is not None:
            self._odometer += odometry.relative_to(self._odometry).x
        self._odometry = odometry or self._odometry

    def _before_junction(self) -> bool:
        """The next snapshot lies beyond the last one's junction, so whatever resembles it before there is not it."""
        return self._order is not None and self._odometry is not None and self._odometer < self._order.due_at

    def _seek_start(self, search: StartSearch, colour: Colour) -> None:
        assert self._encoded.start is not None
        seen = self._matcher.compare(
            colour,
            np.stack([self._encoded.start] * self._matcher.slots),
            self._matcher.blank_state(),
            self._encoded.share,
        )
        self._confidence = float(seen.match[0])
        search.see(self._confidence, float(seen.heading[0]), self._odometry.yaw if self._odometry else None)
        self._search = search if search.command else None

    def _seek_snapshot(self, colour: Colour, time: float) -> int | None:
        """Hard attention (the paper's equation 2) over the next snapshots in route order; only the winner may fire."""
        slots = np.arange(self._matcher.slots)
        candidates = np.minimum(self.next_snapshot + slots, len(self.route.snapshots) - 1)
        seen = self._matcher.compare(colour, self._encoded.features[candidates], self._state, self._encoded.share)
        sure = seen.reached >= np.where(slots == 0, _REACHED, _SKIPPED_TO)
        slot = int(sure.argmax())
        self._state, self.attended, self._confidence = seen.state, int(candidates[slot]), float(seen.match[slot])
        snapshot = self.route.snapshots[self.attended]
        expected = sum(passed.leg or 0 for passed in self.route.snapshots[self.next_snapshot : self.attended + 1])
        whole_leg = self._odometry is not None and self.next_snapshot != self._encoded.resume_from
        if whole_leg and self._odometer - self._leg_began < expected / 2 - 1:
            self._state[slot] = 0  # far too soon by the route's own distances: a look-alike
            return None
        if not sure[slot]:
            return None
        self._order = _Order(snapshot.command, self._odometer + snapshot.distance, self._odometer, time)
        self.next_snapshot, self._leg_began, self._search = self.attended + 1, self._odometer, None
        self._state = self._matcher.blank_state()
        return self.attended

    def _command(self, time: float) -> Command:
        if (order := self._order) is None:
            return Command.FORWARD
        to_go = order.due_at - self._odometer
        if order.command is Command.STOP:
            due = self._odometry is None or to_go <= _BRAKING_DISTANCE
        elif self._odometry is None:
            due = time - order.time < _TURN_SECONDS_WITHOUT_ODOMETRY
        else:
            due = to_go <= TURN_WINDOW[0] and (
                to_go >= TURN_WINDOW[1] or self._odometer - order.given_at < _SHORTEST_TURN_COMMAND
            )
        return order.command if due else Command.FORWARD

    def _why_lost(self) -> str:
        if self._search:
            return "not at this route's start: a full turn did not show its picture" if self._search.failed else ""
        if self.next_snapshot == len(self.route.snapshots):
            return ""
        leg, driven = self.route.snapshots[self.next_snapshot].leg, self._odometer - self._leg_began
        if driven > (1.25 * leg + 2 if leg else self.settings.max_leg):
            return f"lost: {self.route.title(self.next_snapshot)} did not come in {driven:.1f} m"
        return ""
