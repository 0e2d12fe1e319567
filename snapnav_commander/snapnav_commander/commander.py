"""The commander: finds a route's snapshots in order, and says what to do and when."""

import math
from typing import NamedTuple

import numpy as np

from snapnav_commander.encoded_route import EncodedRoute
from snapnav_commander.matcher import CORRIDOR_WIDTH, Comparison, Matcher
from snapnav_commander.order import Order
from snapnav_commander.recovery import NearMisses
from snapnav_commander.start_search import StartSearch
from snapnav_common.camera import Colour
from snapnav_common.command import Aim, Cause, Command, Sighting
from snapnav_common.journal.chronicle import Sight
from snapnav_common.motion import Pose
from snapnav_common.settings import Settings, live

_REACHED = 0.5
_SKIPPED_TO = 0.99
"""The snapshot after next is only attended to when it is all but certain."""

_MOST_CORRECTED = 0.5
"""How many metres a picture's guess at its distance may move a place."""

_IN_SIGHT, _SIGHTING_LASTS = 0.8, 0.3
_HEADWAY = 0.15
_NEW_VIEW = (0.1, 0.15)
"""A frame is worth looking at after this much travel or turning; so the evidence comes at the pace it did in
training."""

_FRAME_INTERVAL = (0.06, 1.0)
"""Frames are looked at no more often than the first and, if they come, no less often than the second, in seconds."""


class CommanderSettings(Settings):
    max_leg: float = live(30.0, 1.0, 1000.0)
    """Metres to drive in search of a snapshot that has no `leg`, before the robot is lost."""

    patience: float = live(30.0, 1.0, 600.0)
    """Seconds to wait for colour frames, or for a controller to appear, before the goal ends."""


class Observation(NamedTuple):
    """`colour` is None between frames. Recorded footage has no `odometry`, and then a command is given at once.

    `obstructed` is the controller's word that something stands in the robot's way.
    """

    time: float
    colour: Colour | None
    odometry: Pose | None = None
    obstructed: bool = False


class Decision(NamedTuple):
    """`fired` is the snapshot that was recognised in this step, or taken at a `near_miss` some way back. `ended` is
    Cause.NONE on arrival and None on the way. While `approaching` the last one's junction, no snapshot is sought."""

    command: Command
    next_snapshot: int
    confidence: float
    fired: int | None = None
    on_the_spot: bool = False
    ended: Cause | None = None
    message: str = ""
    aim: Aim = Aim()
    near_miss: bool = False
    approaching: bool = False

    def sight(self, colour: Colour | None) -> Sight:
        """For the journal, with the frame of this step if it had one. On the spot, the match is the start picture's."""
        return Sight(self.next_snapshot, 0.0 if self.on_the_spot else self.confidence, colour, self.near_miss)


class Commander:
    """Follows one route."""

    def __init__(self, matcher: Matcher, encoded: EncodedRoute, settings: CommanderSettings | None = None) -> None:
        self.settings, self.route = settings or CommanderSettings(), encoded.route
        self._matcher, self._encoded = matcher, encoded
        self.reset()

    def reset(self) -> None:
        self.next_snapshot = self._encoded.resume_from or 0
        self._search = StartSearch() if self._encoded.start is not None else None
        self._order: Order | None = None
        self._odometry: Pose | None = None
        self._stop_seen_at: Pose | None = None
        self._odometer = self._confidence = 0.0
        self._held_up: tuple[float, float] | None = None
        self._sighted: tuple[Pose, Sighting, float] | None = None
        self._looked: tuple[float, Pose | None] = (-math.inf, None)
        self._begin_leg(0.0)

    def wants_frame(self, time: float, odometry: Pose | None) -> bool:
        """Whether a frame now would be looked at, so that a caller need not decode the others."""
        then, where = self._looked
        if time - then < _FRAME_INTERVAL[0] or self.next_snapshot == len(self.route.snapshots):
            return False
        if odometry is None or where is None or time - then >= _FRAME_INTERVAL[1]:
            return True
        return odometry.moved_from(where, *_NEW_VIEW)

    def step(self, observation: Observation) -> Decision:
        time, colour, odometry, _ = observation
        held_up_s, fired = self._advance(observation), None
        if self._before_junction() and not self._stop_seen_at:
            self._confidence = 0.0  # the next snapshot is not looked for yet
        if self._search and odometry is not None:
            self._search.turn(odometry.yaw)
        if colour is not None and self.wants_frame(time, odometry):
            self._looked = (time, odometry)
            if self._search:
                self._seek_start(self._search, colour)
            # Footage cannot turn on the spot, and may begin past the start.
            if (not self._search or odometry is None) and not self._before_junction():
                fired = self._seek_snapshot(colour, time)
        if self._search and not self._search.command:
            self._search, self._confidence = None, 0.0
        missed_at = self._misses.best(self._odometer, held_up_s) if self._misses else None
        if missed_at is not None:
            fired = self._fire(self.next_snapshot, missed_at, time)

        spin, odometer = self._search.command if self._search else None, self._odometry and self._odometer
        command = spin or (self._order.command(odometer, time, held_up_s) if self._order else Command.FORWARD)
        decision = Decision(
            command,
            self.next_snapshot,
            self._confidence,
            fired,
            bool(spin),
            near_miss=missed_at is not None,
            approaching=self._before_junction(),
        )
        if command is Command.STOP:
            return decision._replace(ended=Cause.NONE)
        if message := self._why_lost():
            return decision._replace(command=Command.STOP, on_the_spot=False, ended=Cause.LOST, message=message)
        return decision if spin else decision._replace(aim=self._aim(command))

    def _advance(self, observation: Observation) -> float:
        """Add to the odometer, and return for how many seconds the robot has been held up."""
        time, _, odometry, obstructed = observation
        if odometry is not None and self._odometry is not None:
            if self._stop_seen_at:  # a swerve is no headway, and the stop must be exact
                self._odometer += odometry.distance_to(self._stop_seen_at) - self._odometry.distance_to(
                    self._stop_seen_at
                )
            else:
                self._odometer += odometry.relative_to(self._odometry).x
        self._odometry = odometry or self._odometry
        if self._held_up and self._odometer > self._held_up[1] + _HEADWAY:
            self._held_up = None
        if not obstructed:
            return 0.0
        self._held_up = self._held_up or (time, self._odometer)
        return time - self._held_up[0]

    def _begin_leg(self, place: float) -> None:
        self._state, self._leg_began, self._misses = self._matcher.blank_state(), place, None
        if self.next_snapshot < len(self.route.snapshots):
            snapshot, whole = self.route.snapshots[self.next_snapshot], self.next_snapshot != self._encoded.resume_from
            self._misses = NearMisses(snapshot, place + snapshot.leg if snapshot.leg and whole else None)

    def _before_junction(self) -> bool:
        """The next snapshot lies beyond the last one's junction, so whatever resembles it before there is not it."""
        order = self._order
        return order is not None and self._odometry is not None and self._odometer < order.junction + order.driven_back

    def _seek_start(self, search: StartSearch, colour: Colour) -> None:
        assert self._encoded.start is not None
        start = np.stack([self._encoded.start] * self._matcher.slots)
        seen = self._matcher.compare(colour, start, self._matcher.blank_state(), self._encoded.share)
        self._confidence = float(seen.match[0])
        search.see(self._confidence, float(seen.heading[0]))
        self._sight(seen, 0)

    def _seek_snapshot(self, colour: Colour, time: float) -> int | None:
        """Hard attention (the paper's equation 2) over the next snapshots in route order; only the winner may fire."""
        slots = np.arange(self._matcher.slots)
        candidates = np.minimum(self.next_snapshot + slots, len(self.route.snapshots) - 1)
        seen = self._matcher.compare(colour, self._encoded.features[candidates], self._state, self._encoded.share)
        sure = (seen.reached >= _REACHED) & ((slots == 0) | (np.minimum(seen.reached, seen.match) >= _SKIPPED_TO))
        slot = int(sure.argmax())
        self._state, attended, self._confidence = seen.state, int(candidates[slot]), float(seen.match[slot])
        self._sight(seen, slot)
        expected = sum(passed.leg or 0 for passed in self.route.snapshots[self.next_snapshot : attended + 1])
        whole_leg = self._odometry is not None and self.next_snapshot != self._encoded.resume_from
        if whole_leg and self._odometer - self._leg_began < 0.8 * expected - 1.2:
            return None  # too soon by the route's own distances: a look-alike
        place = self._odometer - float(np.clip(seen.distance[slot] * CORRIDOR_WIDTH, -_MOST_CORRECTED, _MOST_CORRECTED))
        if sure[slot]:
            return self._fire(attended, place, time)
        if self._misses and self._odometry is not None:
            self._misses.note(self._confidence, place)
        return None

    def _fire(self, index: int, place: float, time: float) -> int:
        self._order = Order(self.route.snapshots[index], place, self._odometer, time)
        self.next_snapshot, self._search, self._held_up = index + 1, None, None
        if self._order.snapshot.command is Command.STOP:
            self._stop_seen_at = self._odometry
        else:
            self._sighted = None
        self._begin_leg(place + self._order.driven_back)
        return index

    def _sight(self, seen: Comparison, slot: int) -> None:
        """Note where the picture seems to have been taken."""
        if self._odometry is not None and seen.overlap[slot] > _IN_SIGHT:
            yaw_error, y_error = seen.errors[slot].tolist()
            x, y, y_error = (CORRIDOR_WIDTH * float(part) for part in (-seen.distance[slot], seen.aside[slot], y_error))
            self._sighted = (
                self._odometry,
                Sighting(x, y, -float(seen.heading[slot]), y_error, yaw_error),
                self._odometer,
            )

    def _aim(self, command: Command) -> Aim:
        if self._odometry is None:
            return Aim()
        if self._order and command is not Command.FORWARD:
            return self._order.aim(self._odometer)
        aim = self._order.aim(self._odometer) if self._order and self._stop_seen_at else Aim()
        if self._sighted is None or self._odometer > self._sighted[2] + _SIGHTING_LASTS:
            return aim
        origin, sighting, _ = self._sighted
        x, y, yaw = origin.then(Pose(*sighting[:3])).relative_to(self._odometry)
        return aim._replace(sighting=sighting._replace(x=x, y=y, yaw=yaw))

    def _why_lost(self) -> str:
        if self._search:
            return "not at this route's start: a full turn did not show its picture" if self._search.failed else ""
        if self.next_snapshot == len(self.route.snapshots):
            return ""
        leg, driven = self.route.snapshots[self.next_snapshot].leg, self._odometer - self._leg_began
        if driven > (1.25 * leg + 2 if leg else self.settings.max_leg):
            return f"lost: {self.route.title(self.next_snapshot)} did not come in {driven:.1f} m"
        return ""
