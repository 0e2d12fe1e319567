"""The quadrotor in Gazebo, on the topics of a base with a lidar. It moves only when it is stepped."""

import array
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from snapnav_common.motion import CONTROL_PERIOD, STILL, Velocity
from snapnav_common.ros.conversions import from_pose
from snapnav_sim.gazebo.flight import Flight
from snapnav_sim.gazebo.quadrotor import LIDAR
from snapnav_sim.ros.node import CLOCK_STARTS_AT


class QuadrotorNode(Node):
    """Its odometry is the true pose, from where it started."""

    def __init__(self, flight: Flight, **options: Any) -> None:
        super().__init__("quadrotor", **options)
        self._flight, self._start, self._time, self._velocity = flight, flight.pose, CLOCK_STARTS_AT, STILL
        self._clock_topic = self.create_publisher(Clock, "/clock", 1)
        self._odometry, self._scans = (
            self.create_publisher(Odometry, "odom", 1),
            self.create_publisher(LaserScan, "scan", 1),
        )
        self.create_subscription(Twist, "cmd_vel", self._on_velocity, 1)

    def step(self, settle: Callable[[], None]) -> None:
        """`settle` is called after each message, so that its hearers finish before the next."""
        self._flight.step(self._velocity)
        self._time += CONTROL_PERIOD
        stamp = Time(seconds=self._time).to_msg()
        odometry = Odometry(header=Header(stamp=stamp, frame_id="odom"), child_frame_id="base_link")
        odometry.pose.pose = from_pose(self._flight.pose.relative_to(self._start))
        scan = LaserScan(
            header=Header(stamp=stamp, frame_id="base_link"),
            angle_min=LIDAR.first_angle,
            angle_max=LIDAR.first_angle + (LIDAR.beams - 1) * LIDAR.spacing,
            angle_increment=LIDAR.spacing,
            range_min=LIDAR.nearest,
            range_max=LIDAR.farthest,
            ranges=array.array("f", self._flight.ranges.tobytes()),
        )
        for topic, message in (
            (self._clock_topic, Clock(clock=stamp)),
            (self._odometry, odometry),
            (self._scans, scan),
        ):
            topic.publish(message)
            settle()

    def _on_velocity(self, message: Twist) -> None:
        self._velocity = Velocity(message.linear.x, message.angular.z)
