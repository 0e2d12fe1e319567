"""`cmd_vel`."""

import time

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node

from snapnav_common.motion import STILL, Velocity

_QUIET_AFTER = 0.5


class Base:
    """Repeats a stop for a moment in case one is lost, then goes quiet so that a multiplexer can hand over."""

    def __init__(self, node: Node, stamped: bool, frame: str) -> None:
        self._node, self._stamped, self._frame = node, stamped, frame
        self._publisher = node.create_publisher(TwistStamped if stamped else Twist, "cmd_vel", 1)
        self._stop_until = 0.0
        self.velocity = STILL

    def send(self, velocity: Velocity) -> None:
        if self.velocity != STILL:
            self._stop_until = time.monotonic() + _QUIET_AFTER
        self.velocity = velocity
        if velocity == STILL and time.monotonic() > self._stop_until:
            return
        message = Twist()
        message.linear.x, message.angular.z = float(velocity.linear), float(velocity.angular)
        if self._stamped:
            message = TwistStamped(twist=message)
            message.header.stamp, message.header.frame_id = self._node.get_clock().now().to_msg(), self._frame
        self._publisher.publish(message)

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)
