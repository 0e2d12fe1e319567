"""The controller: a policy's wishes, through the guard, and what to do when the guard says no."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from snapnav_common.camera import Camera, Depth
from snapnav_common.command import Command
from snapnav_common.guard import Guard, GuardSettings, Hold, Verdict
from snapnav_common.motion import CONTROL_PERIOD, MAX_SPEED, MAX_TURN_RATE, STILL, Pose, Velocity
from snapnav_common.settings import live
from snapnav_controller.heading import Heading

_HEADWAY = 0.3
"""The robot is not blocked while it keeps getting this many metres farther from where it was held up."""

_MOST_ASTRAY_MOVING, _MOST_ASTRAY_HELD = math.radians(110), math.radians(70)
_OPEN_WAY = 0.6
_SECONDS_BETWEEN_TRIES = 8.0
_STEPS_BEFORE_LOOKING = 15
_SECONDS_BETWEEN_LOOKS = 2.0
_SHOULDER = 0.4
"""What lies more than this many radians to one side would only be brushed."""

_TAKEN_ELSEWHERE = (0.3, 0.5)
_SPINS = {Command.LEFT: MAX_TURN_RATE, Command.RIGHT: -MAX_TURN_RATE}


class ControllerSettings(GuardSettings):
    patience: float = live(30.0, 1.0, 600.0)
    """Seconds to wait for a blocked way to clear, or for a sensor to come back, before the goal ends."""


class Steering(Protocol):
    """Whatever proposes velocities."""

    def reset(self) -> None: ...

    def step(self, depth: Depth, camera: Camera, command: Command, velocity: Velocity) -> Velocity: ...


class Observation(NamedTuple):
    """`depth_odometry` is the odometry of when the frame was taken, where that is not the newest."""

    time: float
    command: Command
    depth: Depth
    camera: Camera
    odometry: Pose
    depth_odometry: Pose | None = None
    on_the_spot: bool = False


class Motion(NamedTuple):
    """`blocked` says that patience has run out."""

    velocity: Velocity
    hold: Hold = Hold.NONE
    blocked: bool = False


class Controller:
    """Step it every CONTROL_PERIOD, idle or not, so that the guard keeps track of what is near."""

    def __init__(self, policy: Steering, settings: ControllerSettings | None = None) -> None:
        self.policy, self._settings = policy, settings or ControllerSettings()
        self.guard = Guard(self._settings)
        self.speed_limit = math.inf
        self._anchor, self._waited = Pose(0, 0, 0), 0.0
        self.reset()

    def reset(self) -> None:
        """Begin a new goal. The guard remembers on: what blocked the last goal may be where the camera cannot see."""
        self.guard.set_off()
        self._velocity, self._time = STILL, 0.0
        self._driven_to: Pose | None = None

    def retune(self, settings: ControllerSettings) -> None:
        self._settings = self.guard.settings = settings

    def halt(self) -> None:
        """The robot was stopped between steps."""
        self._velocity = STILL

    def step(self, observation: Observation) -> Motion:
        time, command, depth, camera, odometry, depth_odometry, on_the_spot = observation
        self.guard.observe(depth, camera, depth_odometry or odometry, odometry, time)
        elapsed, self._time = min(time - self._time, 2 * CONTROL_PERIOD), time
        if command is Command.STOP:
            self.halt()
            return Motion(STILL)
        if self._driven_to is None or (
            self._velocity == STILL and odometry.moved_from(self._driven_to, *_TAKEN_ELSEWHERE)
        ):
            self._start_from(odometry)  # a person has moved the robot, so what it made of the way no longer holds
        self._driven_to = odometry

        if on_the_spot:
            verdict = self._limit(Velocity(0, _SPINS.get(command, 0)))
            if verdict.velocity != STILL:
                self._driven_to = None
        else:
            self._heading.update(odometry, command)
            verdict = self._turn(odometry, time) if self._yaws else self._wait(time) or self._drive(observation)
        self._velocity = verdict.velocity

        made_good = odometry.relative_to(self._anchor._replace(yaw=self._heading.direction)).x
        if made_good > _HEADWAY or odometry.distance_to(self._anchor) > 4 * _HEADWAY:
            self._anchor, self._waited = odometry, 0.0
        elif verdict.hold is not Hold.NONE or verdict.velocity.linear == 0:
            self._waited += elapsed
        return Motion(verdict.velocity, verdict.hold, self._waited > self._settings.patience)

    def _start_from(self, pose: Pose) -> None:
        self.policy.reset()
        self._heading = Heading(pose)
        self._yaws: list[float] = []
        self._held_steps, self._hold = 0, Hold.NONE
        self._turned_at, self._waiting = -math.inf, False
        self._anchor, self._waited = pose, 0.0

    def _limit(self, wanted: Velocity) -> Verdict:
        return self.guard.limit(wanted, self._velocity, self.speed_limit)

    def _drive(self, observation: Observation) -> Verdict:
        wanted = self.policy.step(observation.depth, observation.camera, observation.command, self._velocity)
        verdict, yaw = self._limit(wanted), observation.odometry.yaw
        if wanted == STILL:
            return verdict._replace(hold=Hold.BLIND if self.guard.blind else Hold.OBSTACLE)
        held = verdict.velocity.linear == 0 and verdict.hold is not Hold.NONE
        self._held_steps = self._held_steps + 1 if held else 0
        astray = self._heading.astray(yaw)
        if (
            self._heading.astray(yaw + wanted.angular * 0.01)
            > astray
            > (_MOST_ASTRAY_HELD if held else _MOST_ASTRAY_MOVING)
        ):
            # The network takes a blocked corridor for a corner, and would end up going back the way it came.
            self._yaws, self._hold, self._waiting = [self._heading.direction], Hold.OBSTACLE, True
            self.policy.reset()
            return self._turn(observation.odometry, observation.time)
        return self._get_unstuck(wanted, verdict, yaw, observation.time) if held and len(verdict.cause) else verdict

    def _get_unstuck(self, wanted: Velocity, verdict: Verdict, yaw: float, time: float) -> Verdict:
        """The network cannot see what is beside the robot, and so cannot know why it is held."""
        bearings = np.angle(verdict.cause)
        widest = float(bearings[np.abs(bearings).argmax()])
        side, long_held = math.copysign(1, widest), self._held_steps >= _STEPS_BEFORE_LOOKING
        if wanted.angular == 0 and (side * bearings).min() > _SHOULDER:
            veer = self._limit(Velocity(MAX_SPEED / 2, -side * MAX_TURN_RATE))
            if veer.velocity.linear > 0 or (verdict.hold is Hold.OBSTACLE and not long_held):
                return veer._replace(hold=verdict.hold)
        turn = min(abs(widest) - 0.6 * self.guard.half_fov, math.pi / 2)
        if (wanted.angular == 0 or long_held) and turn > 0 and time > self._turned_at + _SECONDS_BETWEEN_LOOKS:
            # It may be gone, or never have been there: look, and turn back.
            self._yaws, self._hold = [yaw + side * turn, yaw], verdict.hold
        return verdict

    def _turn(self, odometry: Pose, time: float) -> Verdict:
        """Turn on the spot to each of the yaws. The network sits this out."""
        error = math.remainder(self._yaws[0] - odometry.yaw - self._velocity.angular * self._settings.latency, math.tau)
        rate = min(MAX_TURN_RATE, 0.1 + abs(error) / (2 * CONTROL_PERIOD))
        verdict = self._limit(Velocity(0, math.copysign(rate, error)))
        if abs(error) < 0.06 or verdict.hold is not Hold.NONE:
            del self._yaws[0]
            self._turned_at, self._held_steps = time, 0
            verdict = self._limit(STILL)
        return verdict._replace(hold=self._hold)

    def _wait(self, time: float) -> Verdict | None:
        """Face a blocked way until it opens, and now and then let the network try to get round. None if not waiting."""
        if self._waiting:
            self._waiting = time < self._turned_at + _SECONDS_BETWEEN_TRIES and not self.guard.sees_open(_OPEN_WAY)
        return Verdict(STILL, Hold.OBSTACLE) if self._waiting else None
