"""What the ways of driving share: their input, their interface, and turning to look."""

import math
from typing import NamedTuple, Protocol

from snapnav_common.camera import Camera, Depth, Lidar
from snapnav_common.command import Aim, Command
from snapnav_common.guard import Guard, Hold, Verdict
from snapnav_common.motion import CONTROL_PERIOD, MAX_TURN_RATE, STILL, Pose, Velocity
from snapnav_common.points import Points


class Observation(NamedTuple):
    """`depth_odometry` is the odometry of when the frame was taken, where that is not the newest.

    A planner's `way`, in the odometry's frame, is followed in place of a leg while the command is FORWARD.
    """

    time: float
    command: Command
    depth: Depth
    camera: Camera | Lidar
    odometry: Pose
    depth_odometry: Pose | None = None
    on_the_spot: bool = False
    aim: Aim = Aim()
    way: Points | None = None


class Helm:
    """A driver's only way to the wheels. `velocity` is the last that was sent."""

    def __init__(self, guard: Guard) -> None:
        self.guard, self.velocity, self.speed_limit = guard, STILL, math.inf

    def limit(self, wanted: Velocity) -> Verdict:
        return self.guard.limit(wanted, self.velocity, self.speed_limit)

    def towards(self, bearing: float, widest: float = 0.55) -> Velocity:
        """It slows as the bearing grows, and from `widest` turns on the spot."""
        settings = self.guard.settings
        speed = min(settings.max_speed, self.speed_limit) * max(0.0, 1 - (bearing / widest) ** 2)
        return Velocity(
            speed, min(max(bearing / (2 * CONTROL_PERIOD), -settings.max_turn_rate), settings.max_turn_rate)
        )

    def bearing_of(self, yaw: float, odometry: Pose) -> float:
        """How far left a yaw of the odometry will be when the next velocity reaches the wheels."""
        return math.remainder(yaw - odometry.yaw - self.velocity.angular * self.guard.settings.latency, math.tau)


class Driver(Protocol):
    @property
    def direction(self) -> float:
        """Which way the route runs here, as a yaw of the odometry."""

    def start(self, pose: Pose) -> None:
        """The route runs straight on from here. Whatever came before no longer holds."""

    def drive(self, observation: Observation, helm: Helm) -> Verdict: ...


class Glance:
    """Turns on the spot to each of the `yaws`. `hold` is the reason."""

    def __init__(self) -> None:
        self.yaws: list[float] = []
        self.hold = Hold.NONE

    def turn(self, observation: Observation, helm: Helm) -> Verdict:
        error = helm.bearing_of(self.yaws[0], observation.odometry)
        verdict = helm.limit(
            Velocity(0, math.copysign(min(MAX_TURN_RATE, 0.1 + abs(error) / (2 * CONTROL_PERIOD)), error))
        )
        if abs(error) < 0.06 or verdict.hold is not Hold.NONE:
            del self.yaws[0]
            verdict = helm.limit(STILL)
        return verdict._replace(hold=self.hold)
