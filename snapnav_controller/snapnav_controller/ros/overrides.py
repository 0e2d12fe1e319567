"""What overrides a goal: the emergency stop, the base's safety sensors, a joystick, and `pause`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Joy
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from snapnav_common.command import Cause
from snapnav_common.ros.node import ManagedNode
from snapnav_controller.watchdog import Watchdog

ALARMS = {
    "emergency_stop": (Cause.EMERGENCY_STOP, "the emergency stop is on"),
    "bumper": (Cause.HAZARD, "the bumper is pressed"),
    "cliff": (Cause.HAZARD, "a cliff sensor sees a drop"),
    "wheel_drop": (Cause.HAZARD, "a wheel has dropped"),
}

_BEST_EFFORT = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
_RELIABLE = QoSProfile(depth=10)
_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""No one subscription hears best-effort publishers, loses nothing from reliable ones, and gets a latched value."""

_DEAD_ZONE = 0.3


class Overrides:
    """Lives as long as the node, so that an alarm raised in any lifecycle state still holds on activation.

    `changed` is called after anything that may stop the robot, with the topic of an alarm that has just been raised.
    """

    def __init__(self, node: ManagedNode[Any], watchdog: Watchdog, changed: Callable[[str], None]) -> None:
        self._node, self._watchdog, self._changed = node, watchdog, changed
        self._unlatched = set(ALARMS)
        for topic in ALARMS:
            self._subscribe(topic, _BEST_EFFORT)
            self._subscribe(topic, _RELIABLE)
        node.create_subscription(Joy, "joy", self._on_joy, _BEST_EFFORT)
        node.create_service(Trigger, "~/pause", self._on_pause)
        node.create_service(Trigger, "~/resume", self._on_resume)

    def listen_to_teleop(self, stamped: bool) -> None:
        self._node.listen(TwistStamped if stamped else Twist, "cmd_vel_teleop", self._on_teleop, _BEST_EFFORT)

    def find_latched(self) -> None:
        """Ask for a latched value only where there is one: any other publisher would log that it cannot serve it."""
        for topic in list(self._unlatched):
            publishers = self._node.get_publishers_info_by_topic(self._node.resolve_topic_name(topic))
            if any(info.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for info in publishers):
                self._unlatched.remove(topic)
                self._subscribe(topic, _LATCHED)

    def _subscribe(self, topic: str, qos: QoSProfile) -> None:
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        self._node.create_subscription(Bool, topic, partial(self._on_alarm, topic), qos, event_callbacks=quiet)

    def _on_alarm(self, topic: str, message: Bool) -> None:
        self._changed(topic if self._watchdog.alarm(*ALARMS[topic], message.data) else "")

    def _on_joy(self, message: Joy) -> None:
        # Only the first stick counts: triggers are axes too, and rest at 1.
        if any(message.buttons) or any(abs(axis) > _DEAD_ZONE for axis in message.axes[:2]):
            self._pause("a joystick took over")

    def _on_teleop(self, message: Twist | TwistStamped) -> None:
        if getattr(message, "twist", message) != Twist():
            self._pause("teleoperation took over")

    def _pause(self, reason: str) -> bool:
        paused = self._watchdog.pause(self._node.now(), reason)
        self._changed("")
        return paused

    def _on_pause(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success = self._pause("paused")
        response.message = "paused" if response.success else "there is no goal to pause"
        return response

    def _on_resume(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success = self._watchdog.resume()
        response.message = "resumed" if response.success else "there is no paused goal"
        return response
