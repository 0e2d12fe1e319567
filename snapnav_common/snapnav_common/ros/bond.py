"""The heartbeat that nav2_lifecycle_manager expects from a node it has activated."""

import uuid

from rclpy.node import Node

try:
    from bond.msg import Status
except ImportError:  # then there is no lifecycle manager either
    Status = None

_TIMEOUT = 4.0


class Bond:
    """Beats from the node's own executor, so that it stops if the node hangs. bondpy beats from a thread, which would
    not."""

    def __init__(self, node: Node, period: float) -> None:
        self._node, self._period, self._instance = node, period, ""
        self._publisher = node.create_publisher(Status, "bond", 5) if Status else None

    def beat(self) -> None:
        self._instance = self._instance or str(uuid.uuid4())
        self._publish(active=True)

    def end(self) -> None:
        self._publish(active=False)
        self._instance = ""

    def _publish(self, active: bool) -> None:
        if self._publisher and self._instance:
            status = Status(id=self._node.get_name(), instance_id=self._instance, active=active)
            status.header.stamp = self._node.get_clock().now().to_msg()
            status.heartbeat_timeout, status.heartbeat_period = _TIMEOUT, self._period
            self._publisher.publish(status)
