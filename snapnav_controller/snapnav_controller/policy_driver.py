"""Driving by a policy that sees only the newest depth frames, and what to do when the guard tells it no."""

import math
from typing import Protocol

import numpy as np

from snapnav_common.camera import Camera, Depth
from snapnav_common.command import Command
from snapnav_common.guard import Hold, Verdict
from snapnav_common.motion import STILL, Pose, Velocity
from snapnav_controller.driver import Glance, Helm, Observation
from snapnav_controller.heading import Heading
from snapnav_controller.holdup import Holdup

_MOST_ASTRAY_MOVING, _MOST_ASTRAY_HELD = math.radians(110), math.radians(70)
_OPEN_WAY = 0.6
_SECONDS_BETWEEN_TRIES = 8.0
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
        self._heading, self._turning_back, self._holdup = Heading(pose), Glance(), Holdup()
        self._held_steps, self._next_try = 0, -math.inf

    def drive(self, observation: Observation, helm: Helm) -> Verdict:
        """The policy sits out whatever it did not ask for."""
        self._heading.update(observation.odometry, observation.command)
        if self._turning_back.yaws:
            self._next_try = observation.time + _SECONDS_BETWEEN_TRIES
            return self._turning_back.turn(observation, helm)
        # Face a blocked way until it opens, and now and then let the policy try to get round.
        if observation.time < self._next_try and not helm.guard.sees_open(_OPEN_WAY):
            return Verdict(STILL, Hold.OBSTACLE)
        self._next_try = -math.inf
        return self._holdup.step(observation, helm) or self._ask_policy(observation, helm)

    def _ask_policy(self, observation: Observation, helm: Helm) -> Verdict:
        assert isinstance(observation.camera, Camera)
        wanted = self._policy.step(observation.depth, observation.camera, observation.command, helm.velocity)
        verdict, yaw = helm.limit(wanted), observation.odometry.yaw
        if wanted == STILL:
            return verdict._replace(hold=Hold.OBSTACLE)
        held = verdict.stopped
        self._held_steps = self._held_steps + 1 if held else 0
        most = _MOST_ASTRAY_HELD if held else _MOST_ASTRAY_MOVING
        if self._heading.astray(yaw + wanted.angular * 0.01) > self._heading.astray(yaw) > most:
            # The network takes a blocked corridor for a corner, and would end up going back the way it came.
            self._turning_back.yaws, self._turning_back.hold = [self.direction], Hold.OBSTACLE
            self._policy.reset()
            return self._turning_back.turn(observation, helm)
        # It cannot see what is beside the robot, and so cannot know why it is held.
        beside = len(verdict.cause) and np.abs(np.angle(verdict.cause)).min() > _SHOULDER
        if held and beside and (wanted.angular == 0 or self._held_steps >= _STEPS_BEFORE_LOOKING):
            self._holdup.begin(verdict, observation, helm)
        return verdict
