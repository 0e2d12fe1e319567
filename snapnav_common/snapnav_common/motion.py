"""Poses and velocities on the floor (REP 103), and the Turtlebot2 that the defaults describe."""

import cmath
import math
from typing import Any, NamedTuple

CONTROL_PERIOD = 0.2
INPUT_TIMEOUT = 0.38
"""An input this many seconds old is stale. That leaves a 20 Hz watchdog time to act within 0.5 s on a busy machine."""

RADIUS = 0.178
HEIGHT = 0.42
CAMERA_HEIGHT = 0.3
MAX_SPEED = 0.3
MAX_TURN_RATE = math.pi / 6
MAX_ACCELERATION = 1.0
MAX_TURN_ACCELERATION = 2.0


class Pose(NamedTuple):
    x: float
    y: float
    yaw: float

    def distance_to(self, other: "Pose") -> float:
        return math.hypot(other.x - self.x, other.y - self.y)

    @classmethod
    def of(cls, message: Any) -> "Pose":
        """Of a geometry_msgs/Pose, whether rclpy or a bag reader made it."""
        q = message.orientation
        yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z)
        return cls(message.position.x, message.position.y, yaw)

    def moved_from(self, other: "Pose", metres: float, radians: float) -> bool:
        """Whether it is farther than either of these from the other pose."""
        return self.distance_to(other) > metres or abs(math.remainder(self.yaw - other.yaw, math.tau)) > radians

    @property
    def point(self) -> complex:
        return complex(self.x, self.y)

    def place[T](self, points: T) -> T:
        """Points x + iy, alone or in an array, from this pose's frame to the frame that the pose is in."""
        return self.point + points * cmath.rect(1, self.yaw)  # type: ignore[operator, return-value]

    def local[T](self, points: T) -> T:
        """The inverse of `place`."""
        return (points - self.point) * cmath.rect(1, -self.yaw)  # type: ignore[operator, return-value]

    def then(self, change: "Pose") -> "Pose":
        """The pose after a `change` that is given in this pose's frame."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return Pose(
            self.x + cos * change.x - sin * change.y, self.y + sin * change.x + cos * change.y, self.yaw + change.yaw
        )

    def relative_to(self, origin: "Pose") -> "Pose":
        """This pose in the frame of `origin`."""
        dx, dy, cos, sin = self.x - origin.x, self.y - origin.y, math.cos(origin.yaw), math.sin(origin.yaw)
        return Pose(cos * dx + sin * dy, cos * dy - sin * dx, math.remainder(self.yaw - origin.yaw, math.tau))


class Velocity(NamedTuple):
    linear: float
    angular: float


STILL = Velocity(0.0, 0.0)

PAPER_ACTIONS = (
    Velocity(MAX_SPEED, 0.0),
    Velocity(MAX_SPEED / 2, MAX_TURN_RATE),
    Velocity(MAX_SPEED / 2, -MAX_TURN_RATE),
)
