"""The guard: the fastest part of a wanted velocity that keeps the robot in space it has seen free."""

import math
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from snapnav_common.camera import Camera, Depth, Lidar
from snapnav_common.guard.footprint import Footprint
from snapnav_common.guard.settings import GuardSettings
from snapnav_common.guard.sight import Sight
from snapnav_common.guard.surroundings import CELL, Surroundings
from snapnav_common.motion import CONTROL_PERIOD, INPUT_TIMEOUT, STILL, Pose, Velocity
from snapnav_common.points import Points, as_pairs

_SPEED_SHARES = (1.0, 0.66, 0.33)
_UNSEEN_MARGIN, _LATTICE_SPACING, _LONGEST_SWEEP = 0.025, 0.015, 1.5
_SWEEP_SPACING = 0.025
_STILL_AT_START = (0.03, 0.02)


class Hold(Enum):
    """Why the robot goes slower than was wanted."""

    NONE = ""
    OBSTACLE = "an obstacle is in the way"
    UNSEEN = "the way ahead has not been seen free"
    BLIND = "most of the depth picture is invalid"


class Verdict(NamedTuple):
    """`cause` holds the points, relative to the robot, that stand in the way of the wanted velocity."""

    velocity: Velocity
    hold: Hold = Hold.NONE
    cause: Points = np.empty(0, np.complex128)

    @property
    def stopped(self) -> bool:
        """Whether the guard keeps the robot from advancing at all."""
        return self.hold is not Hold.NONE and not self.velocity.linear


class Guard:
    """`settings` may be replaced between steps to change the live ones."""

    def __init__(self, settings: GuardSettings | None = None) -> None:
        self.settings = settings or GuardSettings()
        self.footprint = Footprint(self.settings.robot_radius, self.settings.footprint)
        self._ground = self.footprint.outline(0.0)
        # The points round the robot at which the floor is checked for having been seen, nearest first.
        side = np.arange(_LATTICE_SPACING / 2, self.footprint.reach + _LONGEST_SWEEP, _LATTICE_SPACING)
        side = np.concatenate((-side, side))
        lattice = (side + 1j * side[:, None]).ravel()
        lattice = lattice[self.footprint.gaps(lattice) > CELL]
        self._lattice = lattice[np.abs(lattice).argsort()]
        self._lattice_ranges = np.abs(self._lattice)
        self._sight = Sight(self.settings)
        self.reset()

    def reset(self) -> None:
        """Forget all that was seen."""
        self.surroundings = Surroundings()
        self.blind, self._time = True, 0.0
        self.set_off()

    def set_off(self) -> None:
        """The next pose is a start: the strip straight ahead of it, which no forward camera can see, is taken as
        free."""
        self._start: Pose | None = None
        self._at_start = True

    @property
    def half_fov(self) -> float:
        return self._sight.half_fov

    def observe(self, depth: Depth, camera: Camera | Lidar, taken_at: Pose, now_at: Pose, time: float) -> None:
        """Take in a depth frame or a lidar's sweep, with the odometry of when it was taken and the newest."""
        scan = self._sight.scan(depth, camera)
        self.blind, self._time = scan.blind, time
        self.surroundings.move_to(taken_at)
        self.surroundings.see(scan, self._sight.x, self.settings.min_depth, time)
        self.surroundings.move_to(now_at)
        self.surroundings.stand_on(self._ground, time)
        self._start = self._start or now_at
        self._at_start &= not now_at.moved_from(self._start, *_STILL_AT_START)
        if self._at_start:
            side = self.footprint.half_width + _UNSEEN_MARGIN + 2 * CELL
            # The strip ends where the view, less a dead band at its edge, is as wide as the robot.
            end = self._sight.x + side / math.tan(max(0.7 * self.half_fov, 0.1))
            self.surroundings.assume_free(np.array((0, end, end, 0)) + 1j * side * np.array((1, 1, -1, -1)), time)

    def feel(self) -> None:
        """A bumper or a cliff sensor met what the camera missed: remember it all across the front."""
        outline = self.footprint.outline(2 * CELL)
        front = outline[outline.real > 0.3 * self.footprint.reach]
        self.surroundings.remember(front, 0.0, False, self._time)

    def is_free(self, points: Points) -> NDArray[np.bool_]:
        """Whether each point, relative to the robot, has lately been seen free."""
        return self.surroundings.is_free(points, self._time)

    def faces_obstacle(self) -> bool:
        """Whether something that was seen coming is now too near to measure, which explains being blind."""
        points = self.surroundings.points() - self._sight.x
        return bool(((points.real < self.settings.min_depth + 0.05) & (np.abs(np.angle(points)) < self.half_fov)).any())

    def sees_open(self, distance: float) -> bool:
        """Whether the middle of the way is seen free for this far beyond the footprint."""
        line = np.linspace(self.footprint.reach, self.footprint.reach + distance, 20, dtype=np.complex128)
        obstacles = self.surroundings.obstacles(self.footprint.reach + distance)
        in_the_way = (obstacles.real > 0) & (np.abs(obstacles.imag) < self.footprint.half_width / 2)
        return not self.blind and not in_the_way.any() and bool(self.is_free(line).all())

    def first_open(self, bearings: Iterable[float], distance: float) -> float | None:
        """The first of the bearings along which the robot, having turned to it, could drive this far."""
        near, steps = list(self._near(distance)), np.linspace(0, distance, 2 + int(distance / _SWEEP_SPACING))[:, None]
        for bearing in bearings:
            facing: Points = np.exp([1j * bearing])
            if not any(self._met(points, margin, facing * steps, facing).any() for _, points, margin in near):
                return bearing
        return None

    def limit(self, wanted: Velocity, last: Velocity, speed_limit: float = math.inf) -> Verdict:
        """What may be sent for `wanted`, a control period after `last` was."""
        if not all(map(math.isfinite, wanted)):
            raise ValueError(f"{wanted} is not finite")
        settings = self.settings
        # Both parts slow down together, so that the path keeps its shape.
        top_speed = min(settings.max_speed, speed_limit)
        excess = max(1, abs(wanted.linear) / top_speed, abs(wanted.angular) / settings.max_turn_rate)
        linear = _ramp(wanted.linear / excess, last.linear, settings.max_acceleration, top_speed)
        angular = _ramp(wanted.angular / excess, last.angular, settings.max_turn_acceleration, settings.max_turn_rate)

        first: Verdict | None = None
        for share in (*_SPEED_SHARES, 0.0):
            verdict = self._judge(Velocity(linear * share, angular), last)
            first = first or verdict
            if verdict.hold is Hold.NONE:
                return first._replace(velocity=verdict.velocity)
        return verdict._replace(velocity=STILL)

    def zone(self, velocity: Velocity) -> Points:
        """The corners of the ground that must stay clear for the robot to keep this velocity, and then stop."""
        positions, facings = self._sweep(velocity, velocity)
        swept = (
            np.append(positions, 0) + np.append(facings, 1) * self.footprint.outline(self.settings.clearance)[:, None]
        ).ravel()
        return swept[cv2.convexHull(as_pairs(swept).astype(np.float32), returnPoints=False)[:, 0]]

    def _judge(self, velocity: Velocity, last: Velocity) -> Verdict:
        if velocity == STILL or (velocity.linear == 0 and self.footprint.round):
            return Verdict(velocity)
        if self.blind:
            return Verdict(velocity, Hold.BLIND)
        positions, facings = self._sweep(velocity, last)
        for hold, points, margin in self._near(float(np.abs(positions).max())):
            if (met := self._met(points, margin, positions, facings)).any():
                return Verdict(velocity, hold, points[met])
        return Verdict(velocity)

    def _near(self, distance: float) -> Iterator[tuple[Hold, Points, float]]:
        """What a move of this length could meet: each kind, its points, and the margin to keep from them."""
        reach = distance + self.footprint.reach
        yield Hold.OBSTACLE, self.surroundings.obstacles(reach + self.settings.clearance), self.settings.clearance
        floor = self._lattice[: np.searchsorted(self._lattice_ranges, reach + _UNSEEN_MARGIN)]
        yield Hold.UNSEEN, floor[~self.is_free(floor)], _UNSEEN_MARGIN

    def _met(self, points: Points, margin: float, positions: Points, facings: Points) -> NDArray[np.bool_]:
        """What is already nearer than the margin may be left behind, but not approached."""
        gaps = self.footprint.gaps((points - positions) * facings.conj())
        return np.asarray((gaps[1:] < np.minimum(margin, gaps[0] - 1e-6)).any(axis=0))

    def _sweep(self, velocity: Velocity, last: Velocity) -> tuple[Points, Points]:
        """Positions and directions (poses, 1): where the robot is when `velocity` reaches it, then on to where it would
        stand if no further frame came and the watchdog stopped it."""
        settings = self.settings
        here, facing = _arc(last, np.array([settings.latency]))
        speed = max(abs(velocity.linear), abs(last.linear))
        seconds = INPUT_TIMEOUT + speed / settings.max_acceleration / 2
        if velocity.linear:  # a base that is going faster than this takes some way to slow to it
            seconds += (
                (speed - abs(velocity.linear)) ** 2 / settings.max_acceleration / 2 / max(abs(velocity.linear), 0.01)
            )
        fastest_point = abs(velocity.linear) + abs(velocity.angular) * self.footprint.reach * (not self.footprint.round)
        positions, facings = _arc(velocity, np.linspace(0, seconds, 2 + int(fastest_point * seconds / _SWEEP_SPACING)))
        return (here + facing * positions)[:, None], (facing * facings)[:, None]


def _arc(velocity: Velocity, seconds: NDArray[np.float64]) -> tuple[Points, Points]:
    turned = velocity.angular * seconds
    chords = velocity.linear * seconds * np.sinc(turned / math.tau)
    return np.asarray(chords * np.exp(0.5j * turned), np.complex128), np.exp(1j * turned)


def _ramp(wanted: float, last: float, acceleration: float, highest: float) -> float:
    change = acceleration * CONTROL_PERIOD
    return min(max(min(max(wanted, last - change), last + change), -highest), highest)
