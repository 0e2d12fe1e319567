"""What the guard needs to know about the robot."""

from pydantic import Field, field_validator

from snapnav_common import motion
from snapnav_common.camera import KINECT_RANGE
from snapnav_common.guard.footprint import parse_polygon
from snapnav_common.settings import Settings, live


class GuardSettings(Settings):
    """The defaults are a Turtlebot2's."""

    max_speed: float = live(motion.MAX_SPEED, 0.05, 0.7)
    """The most that is sent to the base, in m/s."""

    max_turn_rate: float = live(motion.MAX_TURN_RATE, 0.1, 1.5)
    """The most that is sent to the base, in rad/s."""

    clearance: float = live(0.05, 0.03, 0.5)
    """The gap kept between the footprint and any obstacle, in metres."""

    max_acceleration: float = Field(motion.MAX_ACCELERATION, ge=0.1, le=3.0)
    """In m/s^2. The base must be able to brake this hard."""

    max_turn_acceleration: float = Field(motion.MAX_TURN_ACCELERATION, ge=0.2, le=10.0)
    """In rad/s^2."""

    latency: float = Field(motion.CONTROL_PERIOD, ge=0.0, le=1.0)
    """Seconds from an odometry reading until the velocity worked out from it reaches the wheels."""

    robot_radius: float = Field(motion.RADIUS, ge=0.05, le=0.6)
    """Of a round robot, about the middle of its axle, in metres."""

    footprint: str = ""
    """The outline of a robot that is not round, as in Nav2: "[[x, y], ...]" in metres, convex. Empty means round."""

    robot_height: float = Field(motion.HEIGHT, ge=0.1, le=2.0)
    """In metres. The robot drives under anything higher than this and than its camera."""

    camera_height: float = Field(motion.CAMERA_HEIGHT, ge=0.1, le=1.5)
    """Of the depth camera above the floor, in metres. `snapnav doctor` measures it."""

    camera_pitch: float = Field(0.0, ge=-0.5, le=0.8)
    """How far the depth camera looks down, in radians. `snapnav doctor` measures it."""

    camera_x: float = Field(0.0, ge=-0.5, le=0.5)
    """How far the depth camera is ahead of the axle, in metres."""

    min_depth: float = Field(KINECT_RANGE[0], ge=0.05, le=1.0)
    """The nearest that the depth camera measures, in metres."""

    lidar_x: float = Field(0.0, ge=-0.5, le=0.5)
    """How far a lidar is ahead of the axle, in metres."""

    lidar_yaw: float = Field(0.0, ge=-3.15, le=3.15)
    """How far a lidar's zero angle is turned to the left, in radians."""

    @field_validator("footprint")
    @classmethod
    def _check_footprint(cls, text: str) -> str:
        if text:
            parse_polygon(text)
        return text

    @property
    def top(self) -> float:
        return max(self.robot_height, self.camera_height + 0.05)
