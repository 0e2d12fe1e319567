"""Looking at a live robot's graph. It only listens, and asks for states and parameters."""

import time
from functools import partial
from typing import Any

from lifecycle_msgs.srv import GetState
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.parameter import parameter_value_to_python
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, LaserScan
from std_msgs.msg import Bool

from snapnav_bringup.doctor.survey import NodeState, Stream, Survey
from snapnav_bringup.robots import COLOUR, DEPTH, DEPTH_INFO
from snapnav_bringup.ros.connection import Connection
from snapnav_common.errors import SnapNavError
from snapnav_common.ros.conversions import seconds, to_camera
from snapnav_msgs.msg import ControllerStatus

_DISCOVERY_SECONDS, _SETTLING_SECONDS = 5.0, 0.5
_NODES = ("commander", "controller")
_BRIDGE = "ros_bridge"
"""ros1_bridge has a publisher on every topic that it carries, whichever way the messages go."""

_PICTURES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}
_INPUTS: dict[str, tuple[str, str, dict[str, type]]] = {
    "colour": ("commander", COLOUR, _PICTURES),
    "depth": ("controller", DEPTH, _PICTURES),
    "depth info": ("controller", DEPTH_INFO, {"sensor_msgs/msg/CameraInfo": CameraInfo}),
    "odometry": ("controller", "odom", {"nav_msgs/msg/Odometry": Odometry}),
}
"""The node that takes each input, its default topic, and its types."""

_BUMPER: dict[str, tuple[str, str, dict[str, type]]] = {"bumper": ("controller", "bumper", {"std_msgs/msg/Bool": Bool})}
_LIDAR: dict[str, tuple[str, str, dict[str, type]]] = {
    "lidar": ("controller", "scan", {"sensor_msgs/msg/LaserScan": LaserScan})
}


def take_survey(connection: Connection, duration: float) -> Survey:
    node, namespace = connection.node, connection.node.get_namespace()
    connection.listen(
        _DISCOVERY_SECONDS,
        until=lambda: {(name, namespace) for name in _NODES} <= set(node.get_node_names_and_namespaces()),
    )
    connection.listen(_SETTLING_SECONDS)
    nodes = {name: _node_state(connection, name) for name in _NODES}

    def used(name: str, ask: Any, kinds: Any, default: str) -> tuple[str, str]:
        """A node's topic of one of these kinds, however it was remapped."""
        found = [
            (topic, types[0])
            for topic, types in (ask(name, namespace) if nodes[name].state else ())
            if types[0] in kinds
        ]
        found.sort(key=lambda entry: not entry[0].endswith(default))
        return found[0] if found else (node.resolve_topic_name(default), next(iter(kinds)))

    inputs = _INPUTS | (_BUMPER if nodes["controller"].parameters.get("require_bumper") else {})
    if nodes["controller"].parameters.get("range_sensor") == "scan":
        inputs = {role: one for role, one in inputs.items() if not role.startswith("depth")} | _LIDAR
    streams, statuses = {}, list[ControllerStatus]()
    for role, (name, default, kinds) in inputs.items():
        streams[role] = stream = Stream(*used(name, node.get_subscriber_names_and_types_by_node, kinds, default))
        node.create_subscription(kinds[stream.kind], stream.topic, partial(_note, stream), qos_profile_sensor_data)
    node.create_subscription(ControllerStatus, "controller_status", statuses.append, qos_profile_sensor_data)
    connection.listen(duration)
    for stream in streams.values():
        publishers = node.get_publishers_info_by_topic(stream.topic)
        stream.offered = [
            (info.topic_type, info.qos_profile.reliability.name.lower().replace("_", "-")) for info in publishers
        ]

    twists = ("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped")
    cmd_vel, _ = used("controller", node.get_publisher_names_and_types_by_node, twists, "cmd_vel")
    topics = {topic: types for topic, types in node.get_topic_names_and_types() if node.count_publishers(topic)}
    base_types = [info.topic_type for info in node.get_subscriptions_info_by_topic(cmd_vel)]
    rivals = [
        info.node_name
        for info in node.get_publishers_info_by_topic(cmd_vel)
        if (info.node_name, info.node_namespace) != ("controller", namespace) and info.node_name != _BRIDGE
    ]
    survey = Survey(nodes, streams, topics, cmd_vel, base_types, rivals, duration)
    if statuses and statuses[-1].state == ControllerStatus.IDLE:
        survey.alarm = statuses[-1].message
    if "depth info" in streams and (info := streams["depth info"].last) is not None:
        try:
            survey.camera = to_camera(info)
        except SnapNavError as error:
            survey.camera_fault = str(error)
    return survey


def _node_state(connection: Connection, name: str) -> NodeState:
    if (name, connection.node.get_namespace()) not in connection.node.get_node_names_and_namespaces():
        return NodeState()
    try:
        names = connection.call(ListParameters, f"{name}/list_parameters").result.names
        values = connection.call(GetParameters, f"{name}/get_parameters", names=names).values
        state = connection.call(GetState, f"{name}/get_state").current_state.label
    except SnapNavError:  # a node that has died stays in the graph for a while
        return NodeState()
    return NodeState(state, dict(zip(names, map(parameter_value_to_python, values), strict=True)))


def _note(stream: Stream, message: Any) -> None:
    stamp = seconds(message) if hasattr(message, "header") else 0.0
    stream.arrivals.append((time.time(), stamp, len(message.data) if type(message) in _PICTURES.values() else 0))
    stream.last = message
