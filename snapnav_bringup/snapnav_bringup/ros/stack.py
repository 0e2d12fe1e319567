"""The commander and the controller in one process and executor: what Python has in place of a component container."""

from typing import Any

from rclpy.parameter import Parameter

from snapnav_commander.ros.node import CommanderNode
from snapnav_common.errors import SnapNavError
from snapnav_common.ros.node import ManagedNode
from snapnav_common.ros.spin import spin
from snapnav_controller.ros.depth import DepthNode
from snapnav_controller.ros.node import ControllerNode


def make_stack(**options: Any) -> list[ManagedNode[Any]]:
    return [ControllerNode(**options), CommanderNode(**options)]


def start_stack() -> list[ManagedNode[Any]]:
    """Both nodes, active."""
    return activate(make_stack())


def start_depth(model: str) -> list[ManagedNode[Any]]:
    return activate([DepthNode(parameter_overrides=[Parameter("model", value=model)])])


def activate(nodes: list[ManagedNode[Any]]) -> list[ManagedNode[Any]]:
    for node in nodes:
        if not node.start():
            raise SnapNavError(f"the {node.get_name()} did not start: {node.failure}")
    return nodes


def main() -> None:
    spin(make_stack)
