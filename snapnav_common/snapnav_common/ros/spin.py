"""Running nodes as a process, so that its last act on any exit is to stop the robot."""

import signal
import time
from collections.abc import Callable, Sequence

import rclpy
from rclpy.exceptions import NameValidationException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from snapnav_common.errors import SnapNavError
from snapnav_common.ros.node import ManagedNode

_FAREWELL_SECONDS = 0.2


def spin(make_nodes: Callable[[], Sequence[Node]], args: Sequence[str] | None = None) -> None:
    """Spin until SIGINT, SIGTERM or SIGHUP. rclpy's own handlers would shut ROS down before a last message could go
    out."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda caught, _: signals.append(caught))
    try:
        rclpy.init(args=args, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise SnapNavError(f"ROS cannot start with these arguments: {error}") from None
    executor = SingleThreadedExecutor()
    try:
        for node in make_nodes():
            executor.add_node(node)
        while not signals:
            executor.spin_once(timeout_sec=0.05)
    except NameValidationException as error:
        raise SnapNavError(str(error)) from None
    finally:
        wind_down(executor)
        rclpy.shutdown()


def wind_down(executor: SingleThreadedExecutor) -> None:
    """Stop the robot, let the results of goals go out, and destroy the nodes."""
    nodes = executor.get_nodes()
    for node in nodes:
        if isinstance(node, ManagedNode):
            node.stop(f"the {node.get_name()} was shut down")
    deadline = time.monotonic() + _FAREWELL_SECONDS
    while time.monotonic() < deadline:
        executor.spin_once(timeout_sec=0.01)
    executor.shutdown()
    for node in nodes:
        node.destroy_node()
