"""Nav2's speed limit and collision-monitor state. Without nav2_msgs neither topic exists."""

import math
from typing import Any

from snapnav_common.guard import Hold
from snapnav_common.ros.node import ManagedNode
from snapnav_controller.controller import Motion

try:
    from nav2_msgs.msg import CollisionMonitorState, SpeedLimit
except ImportError:
    CollisionMonitorState = SpeedLimit = None


def speed_limit(limit: float, percentage: bool, max_speed: float) -> float:
    """In m/s. Nav2 sends 0 for no limit."""
    return math.inf if limit == 0 else limit * (max_speed / 100 if percentage else 1)


class Nav2Link:
    def __init__(self, node: ManagedNode[Any]) -> None:
        self._node, self._limit, self._reported = node, (0.0, False), ""
        self._publisher = None
        if SpeedLimit:
            node.create_subscription(SpeedLimit, "speed_limit", self._on_limit, 10)
            self._publisher = node.create_publisher(CollisionMonitorState, "collision_monitor_state", 1)

    def limit(self, max_speed: float) -> float:
        return speed_limit(*self._limit, max_speed)

    def report(self, motion: Motion) -> None:
        """Publish what the guard does, when that changes, as nav2_collision_monitor would."""
        if self._publisher is None:
            return
        action = "DO_NOTHING" if motion.hold is Hold.NONE else "SLOWDOWN" if motion.velocity.linear else "STOP"
        zone = "" if motion.hold is Hold.NONE else motion.hold.name.lower()
        if action + zone != self._reported:
            self._reported = action + zone
            self._publisher.publish(
                CollisionMonitorState(action_type=getattr(CollisionMonitorState, action), polygon_name=zone)
            )

    def _on_limit(self, message: Any) -> None:
        if message.speed_limit >= 0:
            self._limit = (message.speed_limit, message.percentage)
        else:
            self._node.get_logger().warning(f"ignored a speed limit of {message.speed_limit}")
