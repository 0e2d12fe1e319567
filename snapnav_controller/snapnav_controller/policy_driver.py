"""Driving by a policy that sees only the newest depth frames, and what to do when the guard tells it no."""

import math
from typing import Protocol

import numpy as np

from snapnav_common.camera import Camera, Depth
from snapnav_common.command import Command
from snapnav_common.guard import Hold, Verdict
from snapnav_common.motion import MAX_SPEED, MAX_TURN_RATE, STILL, Pose, Velocity
from snapnav_controller.driver import Glance, Helm, Observation
from snapnav_controller.heading import Heading

_MOST_ASTRAY_MOVING, _MOST_ASTRAY_HELD = math.radians(110), math.radians(70)
_OPEN_WAY = 0.6
_SECONDS_BETWEEN_TRIES, _SECONDS_BETWEEN_LOOKS = 8.0, 2.0
_STEPS_BEFORE_LOOKING = 15
_SHOULDER = 0.4
"""What lies more than this many radians to one side would only be brushed."""


class Steering(Protocol):
    """Whatever proposes velocities."""

    def reset(self) -> None: ...

    def step(self, depth: Depth, camera: Camera, command: Command, velocity: Velocity) -> Velocity: ...


class PolicyDriver:
    def __init__(self, policy: Steering) -> None:
        self._policy = policy
        self.start(Pose(0, 0, 0))

    @property
    def direction(self) -> float:
        return self._heading.direction

    def start(self, pose: Pose) -> None:
        self._policy.reset()
        self._heading, self._glance = Heading(pose), Glance()
        self._held_steps, self._waiting = 0, False

    def drive(self, observation: Observation, helm: Helm) -> Verdict:
        self._heading.update(observation.odometry, observation.command)
        if self._glance.yaws:  # the policy sits this out
            self._held_steps = 0
            return self._glance.turn(observation, helm)
        if self._waiting:  # face a blocked way until it opens, and now and then let the policy try to get round
            tried = self._glance.turned_at + _SECONDS_BETWEEN_TRIES
            self._waiting = observation.time < tried and not helm.guard.sees_open(_OPEN_WAY)
        return Verdict(STILL, Hold.OBSTACLE) if self._waiting else self._ask_policy(observation, helm)

    def _ask_policy(self, observation: Observation, helm: Helm) -> Verdict:
        wanted = self._policy.step(observation.depth, observation.camera, observation.command, helm.velocity)
        verdict, yaw = helm.limit(wanted), observation.odometry.yaw
        if wanted == STILL:
            return verdict._replace(hold=Hold.BLIND if helm.guard.blind else Hold.OBSTACLE)
        held = verdict.velocity.linear == 0 and verdict.hold is not Hold.NONE
        self._held_steps = self._held_steps + 1 if held else 0
        most = _MOST_ASTRAY_HELD if held else _MOST_ASTRAY_MOVING
        if self._heading.astray(yaw + wanted.angular * 0.01) > self._heading.astray(yaw) > most:
            # The network takes a blocked corridor for a corner, and would end up going back the way it came.
            self._glance.yaws, self._glance.hold, self._waiting = [self.direction], Hold.OBSTACLE, True
            self._policy.reset()
            return self._glance.turn(observation, helm)
        return self._get_unstuck(wanted, verdict, observation, helm) if held and len(verdict.cause) else verdict

    def _get_unstuck(self, wanted: Velocity, verdict: Verdict, observation: Observation, helm: Helm) -> Verdict:
        """The network cannot see what is beside the robot, and so cannot know why it is held."""
        bearings = np.angle(verdict.cause)
        side = math.copysign(1, bearings[np.abs(bearings).argmax()])
        long_held = self._held_steps >= _STEPS_BEFORE_LOOKING
        if wanted.angular == 0 and (side * bearings).min() > _SHOULDER:
            veer = helm.limit(Velocity(MAX_SPEED / 2, -side * MAX_TURN_RATE))
            if veer.velocity.linear > 0 or (verdict.hold is Hold.OBSTACLE and not long_held):
                return veer._replace(hold=verdict.hold)
        turn, yaw = min(np.abs(bearings).max() - 0.6 * helm.guard.half_fov, math.pi / 2), observation.odometry.yaw
        rested = observation.time > self._glance.turned_at + _SECONDS_BETWEEN_LOOKS
        if (wanted.angular == 0 or long_held) and turn > 0 and rested:
            # It may be gone, or never have been there: look, and turn back.
            self._glance.yaws, self._glance.hold = [yaw + side * turn, yaw], verdict.hold
        return verdict
