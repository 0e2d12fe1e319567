"""A simulated Turtlebot2 on the topics of a real one."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from numpy.typing import NDArray
from pydantic import Field
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock as ClockMessage
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Bool

from snapnav_common.camera import Camera
from snapnav_common.errors import SnapNavError
from snapnav_common.motion import CONTROL_PERIOD, STILL, Pose, Velocity
from snapnav_common.ros.conversions import from_camera, from_pixels, from_pose
from snapnav_common.ros.parameters import Parameters
from snapnav_common.ros.spin import spin
from snapnav_common.settings import PathText, Settings
from snapnav_sim.simulator import KINECT, Simulator
from snapnav_sim.suites import Scenario, suite_named
from snapnav_sim.textures import Textures
from snapnav_sim.world import Split

BASE_TIMEOUT = 0.6
"""A Kobuki stops by itself when no velocity has come for this many seconds."""

CLOCK_STARTS_AT = 3600.0


class SimulatorSettings(Settings):
    suite: str = "paper"
    """The kind of world."""

    map: PathText = ""
    """For the building suite: a map_server YAML file."""

    seed: int = Field(0, ge=0)
    """Which world. `snapnav teach SUITE:SEED` makes its route."""

    rate: float = Field(1 / CONTROL_PERIOD, ge=5, le=60)
    """Frames and odometry messages per simulated second. Each is one such step late."""

    width: int = Field(KINECT.width, ge=64, le=1280)
    """Of the pictures, which are 4:3."""

    real_time_factor: float = Field(1.0, ge=0.1, le=20)
    """Simulated seconds per real one. Other than 1 needs the clock."""

    publish_clock: bool = True
    """Publish /clock, for nodes with use_sim_time. Otherwise stamps are in real time."""

    enable_stamped_cmd_vel: bool = False
    """Take TwistStamped in place of Twist."""

    textures: PathText = ""
    """A folder of pictures for the surfaces. Empty means procedural ones."""


class SimulatorNode(Node):
    """`scenario` and `simulator` replace those of the parameters. `colour` is the last frame."""

    def __init__(self, scenario: Scenario | None = None, simulator: Simulator | None = None, **options: Any) -> None:
        super().__init__("simulator", **options)
        parameters = Parameters(self, SimulatorSettings)
        self._settings = settings = parameters.read()
        parameters.on_change = lambda _: None  # none of them is live
        if settings.real_time_factor != 1 and not settings.publish_clock:
            raise SnapNavError("a real_time_factor other than 1 needs publish_clock")
        map_file = Path(settings.map).expanduser() if settings.map else None
        self.scenario = scenario or suite_named(settings.suite, map_file)(settings.seed, Split.BENCH)
        textures = Path(settings.textures).expanduser() if settings.textures else None
        camera = Camera.from_fov(settings.width, settings.width * 3 // 4)
        self.simulator = simulator or Simulator(1, camera, Textures(textures))
        self._walker = self.scenario.stage(self.simulator)
        self.simulator.step(STILL)  # compiles the kernels before the clock starts
        self.colour = self.simulator.rgbd()[0][0]
        self._time = self._commanded_at = CLOCK_STARTS_AT if settings.publish_clock else time.time()
        self._velocity, self._info = STILL, from_camera(self.simulator.camera)

        kinds = {"odom": Odometry, "ground_truth": Odometry, "bumper": Bool}
        kinds |= {f"camera/{sensor}/{name}": kind for sensor in ("color", "depth") for name, kind in _CAMERA_TOPICS}
        self._topics = {topic: self.create_publisher(kind, topic, 1) for topic, kind in kinds.items()}
        self._clock_topic = self.create_publisher(ClockMessage, "/clock", 1) if settings.publish_clock else None
        self.create_subscription(
            TwistStamped if settings.enable_stamped_cmd_vel else Twist, "cmd_vel", self._on_velocity, 1
        )
        period = 1 / settings.rate / settings.real_time_factor
        self.create_timer(period, self.step, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def step(self, settle: Callable[[], None] = lambda: None) -> None:
        """`settle` is called after each kind of message, for a caller that lets its hearers finish before the next."""
        simulator, sensed_at = self.simulator, self._time
        self._time = sensed_at + 1 / self._settings.rate if self._clock_topic else time.time()
        velocity = self._velocity if sensed_at - self._commanded_at < BASE_TIMEOUT else STILL
        seconds = min(self._time - sensed_at, BASE_TIMEOUT)
        if self._walker:
            self._walker.step(simulator, seconds)
        simulator.step(velocity, seconds)
        if self._clock_topic:
            self._clock_topic.publish(ClockMessage(clock=Time(seconds=self._time).to_msg()))
        settle()
        (colour,), (depth,) = simulator.rgbd()
        self.colour = self.scenario.optics.apply(colour)

        self.publish("bumper", Bool(data=bool(simulator.contact[0])))
        self._stamp_and_publish("ground_truth", self._odometry(simulator.poses[0]), self._time, "map")
        self._stamp_and_publish("odom", self._odometry(simulator.sensed_odometry[0]), sensed_at, "odom")
        settle()
        for sensor, image in (
            ("color", from_pixels(self.colour, "rgb8")),
            ("depth", from_pixels(np.rint(depth * 1000).astype("<u2"), "16UC1")),
        ):
            self._stamp_and_publish(f"camera/{sensor}/camera_info", self._info, sensed_at, "camera_optical_frame")
            self._stamp_and_publish(f"camera/{sensor}/image_raw", image, sensed_at, "camera_optical_frame")
            settle()

    def publish(self, topic: str, message: Any) -> None:
        """Every sensor message goes through here, so that a subclass can play a faulty robot."""
        self._topics[topic].publish(message)

    def _stamp_and_publish(self, topic: str, message: Any, seconds: float, frame: str) -> None:
        message.header.stamp, message.header.frame_id = Time(seconds=seconds).to_msg(), frame
        self.publish(topic, message)

    def _odometry(self, pose: NDArray[np.float64]) -> Odometry:
        message = Odometry(child_frame_id="base_link")
        message.pose.pose = from_pose(Pose(*pose.tolist()))
        message.twist.twist.linear.x, message.twist.twist.angular.z = self.simulator.velocities[0].tolist()
        return message

    def _on_velocity(self, message: Twist | TwistStamped) -> None:
        twist = getattr(message, "twist", message)
        velocity = Velocity(twist.linear.x, twist.angular.z)
        self._velocity, self._commanded_at = velocity if np.isfinite(velocity).all() else STILL, self._time


_CAMERA_TOPICS = (("camera_info", CameraInfo), ("image_raw", Image))


def main() -> None:
    spin(lambda: [SimulatorNode()])
