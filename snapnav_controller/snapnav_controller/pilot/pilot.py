"""From commands and what the guard has seen to a velocity. Points are x + iy, in metres."""

import cmath
import math

import numpy as np
from numpy.typing import NDArray

from snapnav_common.command import SIDES, TURN_WINDOW, Command
from snapnav_common.guard import Guard, Hold, Verdict
from snapnav_common.motion import STILL, Pose
from snapnav_common.points import Points
from snapnav_controller.driver import Helm, Observation
from snapnav_controller.holdup import Holdup
from snapnav_controller.pilot.corridor import find_walls
from snapnav_controller.pilot.leg import Leg
from snapnav_controller.pilot.search import CELLS, Ground, search
from snapnav_controller.pilot.steering import path_ahead, steer_along

_TURN_FROM, _SHARP_TURN_FROM, _SHARP = 0.65, 0.15, math.radians(110)
"""Metres before a junction at which the next leg takes over. The way back leads along a sharp turn's too."""

_FARTHEST_SHORTCUT = 1.5
"""From a junction that was overshot by more metres than this, the robot first drives back."""

_START_WORTH = 4.0
"""The first sighting counts as much as those of this many metres."""

_PLAN_LASTS_S = (0.5, 2.0)
"""While driving, and while turning on the spot."""

_WALLS_EVERY, _HEADWAY, _CLEAR_OF_JUNCTION = 0.2, 0.15, 0.4
_DOUBT_AFTER_S, _DOUBT_AGAIN_S, _DOUBT_ENDS = 2.0, 8.0, 0.6
"""A robot that is held up doubts what it saw earlier, until it has moved the last of these in metres."""


class Pilot:
    """`leg` and `path` are in the odometry's frame."""

    def __init__(self) -> None:
        self.start(Pose(0, 0, 0))

    @property
    def direction(self) -> float:
        return self.leg.direction

    def start(self, pose: Pose) -> None:
        self._position, self._walls_seen_at = pose.point, pose
        self.leg, self._holdup = Leg(pose.point, pose.yaw, 0.25, 0.15), Holdup()
        self._turn, self._turned, self._under_way = Command.FORWARD, False, False
        self._next: Leg | None = None
        self.path: Points = np.empty(0, np.complex128)
        self._next_at = self._planned_at = self._trusted_since = self._doubt_due = -math.inf
        self._stood_at = self._doubted_at = complex(math.inf)

    def drive(self, observation: Observation, helm: Helm) -> Verdict:
        time, position = observation.time, observation.odometry.point
        moved, self._position = abs(position - self._position), position
        self._correct_leg(observation, helm.guard, moved)
        self._take_turn(observation, moved)
        if abs(position - self._stood_at) > _HEADWAY:
            self._stood_at, self._doubt_due = position, time + _DOUBT_AFTER_S
        if abs(position - self._doubted_at) > _DOUBT_ENDS:
            self._trusted_since = -math.inf
        if verdict := self._holdup.step(observation, helm):
            self._planned_at = -math.inf
        return verdict or self._steer(observation, helm)

    def _correct_leg(self, observation: Observation, guard: Guard, moved: float) -> None:
        pose = observation.odometry
        self.leg.follow(pose.point)
        if sighting := observation.aim.sighting:
            # At the start a picture knows the way better than where the robot happens to point.
            self.leg.see_snapshot(sighting, pose, moved if self._under_way else _START_WORTH)
        self._under_way |= bool(sighting) or self.leg.made_good > _HEADWAY
        # Turning shows new walls, as driving does.
        since = pose.distance_to(self._walls_seen_at) + 0.3 * abs(pose.relative_to(self._walls_seen_at).yaw)
        if since >= _WALLS_EVERY and self.leg.made_good > -_HEADWAY:
            self._walls_seen_at = pose
            points = guard.surroundings.points() * cmath.rect(1, pose.yaw - self.direction)
            beside = points[points.real > max(-1.5, _CLEAR_OF_JUNCTION - self.leg.made_good)]
            may_bend = self.leg.made_good > _CLEAR_OF_JUNCTION
            if walls := find_walls(beside, max(self.leg.direction_error, 0.06), may_bend):
                self.leg.see_walls(walls, pose.point, min(since, 2 * _WALLS_EVERY))

    def _take_turn(self, observation: Observation, moved: float) -> None:
        junction, angle, _ = observation.aim
        if ended := observation.command is not self._turn:
            # A commander that does not say where the junction is shows it by when its command ends.
            junction = TURN_WINDOW[1] - moved / 2 if self.leg.made_good > 0 else None
        if self._turn in SIDES and not self._turned and junction is not None and junction < _TURN_FROM:
            self._turned = True
            self._expect_leg(junction, SIDES[self._turn], angle)
        if ended:
            self._turn, self._turned = observation.command, False
        if self._next and self.leg.made_good >= self._next_at:
            self.leg, self._next, self._planned_at = self._next, None, -math.inf
            self.leg.follow(self._position)
            self.path = self.path[:0]

    def _expect_leg(self, junction: float, side: int, angle: float | None) -> None:
        error = math.hypot(self.leg.direction_error, 0.1) if angle else 0.2
        direction = self.direction + side * (angle or math.pi / 2)
        self._next = Leg(self.leg.foot + junction * self.leg.way, direction, 0.3, error)
        self._next_at = self.leg.made_good + junction - (_SHARP_TURN_FROM if (angle or 0) > _SHARP else _TURN_FROM)
        if junction < -_FARTHEST_SHORTCUT:  # turn back to it
            self.leg, self._planned_at = Leg(self.leg.foot, self.direction + math.pi, 0.1, 0.1), -math.inf
            self._next_at = -junction - _TURN_FROM

    def _steer(self, observation: Observation, helm: Helm) -> Verdict:
        pose, time, guard = observation.odometry, observation.time, helm.guard
        radius = guard.footprint.half_width + guard.settings.clearance
        trusted = guard.surroundings.lasting(self._trusted_since, time)
        # A new plan in the middle of a turn on the spot may well send the robot back again.
        spinning = not helm.velocity.linear and abs(helm.velocity.angular) > guard.settings.max_turn_rate / 2
        if time >= self._planned_at + _PLAN_LASTS_S[spinning]:
            self.path, self._planned_at = self._plan(observation, guard, trusted, radius), time

        path = path_ahead(self.path, pose, helm)
        if np.abs(path).max() < _HEADWAY:  # face the way, and wait for it to open
            bearing = helm.bearing_of(self.direction, pose)
            verdict = helm.limit(helm.towards(bearing / 2)._replace(linear=0) if abs(bearing) > 0.15 else STILL)
            verdict = verdict._replace(hold=Hold.OBSTACLE)
        else:
            verdict = steer_along(path, trusted, observation, helm, self._holdup)
        if verdict.stopped and time > self._doubt_due:
            # What closes the other ways may have been a passer-by. Heading for one brings it into view.
            if abs(pose.point - self._doubted_at) < _HEADWAY and np.abs(path).max() < _HEADWAY:
                self._holdup.look_round(self.direction, verdict.hold)
            self._trusted_since, self._doubted_at, self._doubt_due = time, pose.point, time + _DOUBT_AGAIN_S
        return verdict

    def _plan(self, observation: Observation, guard: Guard, trusted: NDArray[np.bool_], radius: float) -> Points:
        pose, way, surroundings = observation.odometry, self.leg.way, guard.surroundings
        to_robot = way * cmath.rect(1, -pose.yaw)
        obstacles = np.concatenate((surroundings.points()[trusted], surroundings.obstacles(0.5, trusted))) / to_robot
        shunned = (self._holdup.shunned(observation.time) - pose.point) / way
        line_at, held_up = -self.leg.aside(pose.point), self._trusted_since > -math.inf
        cells = CELLS * to_robot
        seen_free, near = guard.is_free(cells), np.abs(CELLS) < guard.settings.min_depth
        faced = np.zeros_like(near)
        faced[near] = self._holdup.faced(np.angle(CELLS[near]) + self.direction, observation.time)
        suspect = surroundings.is_suspect(cells) | (faced & ~seen_free)
        ground = Ground(obstacles, shunned, seen_free, suspect, (self.path - pose.point) / way)
        goal_at = observation.aim.junction if observation.command is Command.FORWARD else None
        return pose.point + way * search(ground, line_at, radius, held_up, math.inf if goal_at is None else goal_at)
