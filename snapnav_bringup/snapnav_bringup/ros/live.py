"""Pictures from a live robot, for the `teach` and `retake` commands."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image

from snapnav_bringup.robots import COLOUR
from snapnav_bringup.ros.connection import Connection
from snapnav_commander.ros.teacher import TeacherNode
from snapnav_common.camera import Colour
from snapnav_common.errors import SnapNavError
from snapnav_common.images import to_colour
from snapnav_common.ros.spin import spin


def teach_live(folder: Path, namespace: str, topic: str | None, odom_topic: str | None) -> Path:
    """Record until Ctrl-C, then save."""
    teachers = []
    topic = topic or COLOUR
    settings = {
        "routes_dir": str(folder.parent),
        "route_name": folder.name,
        "image_transport": "compressed" if topic.endswith("/compressed") else "raw",
    }

    def make() -> Sequence[TeacherNode]:
        overrides = [Parameter(name, value=value) for name, value in settings.items()]
        teachers.append(teacher := TeacherNode(namespace=namespace, parameter_overrides=overrides))
        if not teacher.start():
            raise SnapNavError(teacher.failure)
        teacher.begin()
        return teachers

    remaps = (f"{COLOUR}:={topic.removesuffix('/compressed')}", f"odom:={odom_topic or 'odom'}")
    spin(make, ["snapnav", "--ros-args", "-r", remaps[0], "-r", remaps[1]])
    if teachers[0].saved is None:
        raise SnapNavError("no route was saved")
    return teachers[0].saved


def take_picture(namespace: str, topic: str | None) -> Colour:
    topic = topic or COLOUR
    messages: list[Any] = []
    with Connection(namespace) as connection:
        kind = CompressedImage if topic.endswith("/compressed") else Image
        name = connection.node.create_subscription(kind, topic, messages.append, qos_profile_sensor_data).topic_name
        connection.listen(connection.timeout, until=lambda: bool(messages))
    if not messages:
        raise SnapNavError(f"nothing came on {name}; name the camera's topic with --topic")
    return to_colour(messages[0])
