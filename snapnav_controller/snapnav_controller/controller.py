"""The controller: a policy's wishes, through the guard."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from snapnav_common.camera import Camera, Depth
from snapnav_common.command import Command
from snapnav_common.guard import Guard, GuardSettings, Hold, Verdict
from snapnav_common.motion import CONTROL_PERIOD, MAX_SPEED, MAX_TURN_RATE, STILL, Pose, Velocity
from snapnav_common.settings import live

_HEADWAY = 0.3
"""The robot is not blocked while it keeps getting this many metres from where it was."""

_STEPS_BEFORE_LOOKING = 15
_SECONDS_BETWEEN_LOOKS = 2.0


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
        self.reset()

    def reset(self) -> None:
        """Begin a new goal. The guard remembers on: what blocked the last goal may be where the camera cannot see
        it."""
        self.policy.reset()
        self.guard.set_off()
        self._velocity = STILL
        self._headings: list[float] = []
        self._held_steps, self._looked_at, self._hold = 0, -math.inf, Hold.NONE
        self._anchor: Pose | None = None
        self._waited, self._time = 0.0, 0.0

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
        if on_the_spot:
            self.policy.reset()
            verdict = self._limit(
                Velocity(0, {Command.LEFT: MAX_TURN_RATE, Command.RIGHT: -MAX_TURN_RATE}.get(command, 0))
            )
            if verdict.velocity != STILL:
                self._anchor = None
        elif self._headings:
            verdict = self._look(observation)
        else:
            verdict = self._drive(observation)
        self._velocity = verdict.velocity

        if self._anchor is None or odometry.distance_to(self._anchor) > _HEADWAY:
            self._anchor, self._waited = odometry, 0.0
        else:
            self._waited += elapsed
        return Motion(verdict.velocity, verdict.hold, self._waited > self._settings.patience)

    def _limit(self, wanted: Velocity) -> Verdict:
        return self.guard.limit(wanted, self._velocity, self.speed_limit)

    def _drive(self, observation: Observation) -> Verdict:
        wanted = self.policy.step(observation.depth, observation.camera, observation.command, self._velocity)
        verdict = self._limit(wanted)
        if verdict.velocity.linear != 0 or verdict.hold is Hold.NONE:
            self._held_steps = 0
            return verdict
        self._held_steps += 1
        if len(verdict.cause) == 0:
            return verdict
        bearings = np.angle(verdict.cause)
        widest = float(bearings[np.abs(bearings).argmax()])
        if wanted.angular == 0 and (bearings * math.copysign(1, widest)).min() > 0.4:
            # Only a shoulder would brush it, which the network cannot see: edge away.
            veer = self._limit(Velocity(MAX_SPEED / 2, -math.copysign(MAX_TURN_RATE, widest)))
            if veer.velocity.linear > 0 or (verdict.hold is Hold.OBSTACLE and self._held_steps < _STEPS_BEFORE_LOOKING):
                return veer._replace(hold=verdict.hold)
        stuck = wanted.angular == 0 or self._held_steps >= _STEPS_BEFORE_LOOKING
        turn = abs(widest) - 0.6 * self.guard.half_fov
        if stuck and turn > 0 and observation.time > self._looked_at + _SECONDS_BETWEEN_LOOKS:
            # What holds the robot is out of view, and may be gone or never have been there: look, and turn back.
            yaw = observation.odometry.yaw
            self._headings, self._hold = [yaw + math.copysign(min(turn, math.pi / 2), widest), yaw], verdict.hold
        return verdict

    def _look(self, observation: Observation) -> Verdict:
        """Turn on the spot to each of the headings. The network sits this out, and finds the view as it left it."""
        yaw = observation.odometry.yaw + self._velocity.angular * self._settings.latency
        error = math.remainder(self._headings[0] - yaw, math.tau)
        verdict = self._limit(
            Velocity(0, math.copysign(min(MAX_TURN_RATE, 0.1 + abs(error) / (2 * CONTROL_PERIOD)), error))
        )
        if abs(error) < 0.06 or verdict.hold is not Hold.NONE:
            del self._headings[0]
            self._looked_at, self._held_steps = observation.time, 0
            verdict = self._limit(STILL)
        return verdict._replace(hold=self._hold)
