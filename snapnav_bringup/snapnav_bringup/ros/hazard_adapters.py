"""Nodes that turn a base's own safety messages into `bumper`, `cliff` and `wheel_drop`."""

import math
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import Bool

from snapnav_bringup.hazards import ALARMS, Hazards, create3_alarms
from snapnav_common.ros.spin import spin

_REPEAT_PERIOD = 0.1
_PATIENCE, _CONTACT_LASTS = 5.0, 0.5


class HazardAdapter(Node):
    """Publishes a change at once. It repeats the state only while the base's driver is there, so that silence tells a
    controller with `require_bumper` that the sensors are not being heard."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self.hazards = Hazards()
        self._sources: set[str] = set()
        self._alarms = {alarm: self.create_publisher(Bool, alarm, 10) for alarm in ALARMS}
        self._absent_for = 0.0
        self.create_timer(_REPEAT_PERIOD, self._repeat, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def listen(self, kind: type, topic: str, note: Callable[[Any], None], qos: QoSProfile | int = 100) -> None:
        def heard(message: Any) -> None:
            before = self.hazards.raised()
            note(message)
            if self.hazards.raised() != before:
                self._publish()

        self._sources.add(self.create_subscription(kind, topic, heard, qos).topic_name)

    def _repeat(self) -> None:
        if any(map(self.count_publishers, self._sources)):
            self._absent_for = 0.0
            self._publish()
            return
        self._absent_for += _REPEAT_PERIOD
        if self._absent_for > _PATIENCE:
            sources = " or ".join(sorted(self._sources))
            self.get_logger().warning(f"nothing publishes {sources}: see docs/robots.md", throttle_duration_sec=30)

    def _publish(self) -> None:
        raised = self.hazards.raised()
        for alarm, publisher in self._alarms.items():
            publisher.publish(Bool(data=alarm in raised))


class KobukiAdapter(HazardAdapter):
    def __init__(self, **options: Any) -> None:
        from kobuki_ros_interfaces.msg import BumperEvent, CliffEvent, SensorState, WheelDropEvent

        super().__init__("kobuki_hazards", **options)
        self.listen(BumperEvent, "events/bumper", partial(self._on_event, "bumper", "bumper"))
        self.listen(CliffEvent, "events/cliff", partial(self._on_event, "cliff", "sensor"))
        self.listen(WheelDropEvent, "events/wheel_drop", partial(self._on_event, "wheel_drop", "wheel"))
        # Events are not latched: only this tells of a sensor that was already on when the adapter started.
        self.listen(SensorState, "sensors/core", self._on_state)

    def _on_event(self, alarm: str, side_field: str, event: Any) -> None:
        self.hazards.change(alarm, getattr(event, side_field), bool(event.state))

    def _on_state(self, state: Any) -> None:
        self.hazards.replace(alarm for alarm in ALARMS if getattr(state, alarm))


class Create3Adapter(HazardAdapter):
    def __init__(self, **options: Any) -> None:
        from irobot_create_msgs.msg import HazardDetectionVector

        super().__init__("create3_hazards", **options)
        # A reliable subscriber would hear nothing from a best-effort base.
        qos = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
        self.listen(HazardDetectionVector, "hazard_detection", self._on_hazards, qos)

    def _on_hazards(self, vector: Any) -> None:
        self.hazards.replace(create3_alarms(detection.type for detection in vector.detections))


class ContactAdapter(HazardAdapter):
    """For a Gazebo contact sensor, whose messages list contacts in a `field`. One that touches nothing may say
    nothing."""

    def __init__(self, kind: str, field: str, **options: Any) -> None:
        super().__init__("gazebo_hazards", **options)
        package, name = kind.split("/")
        self._field, self._touched_at = field, -math.inf
        self.listen(getattr(import_module(f"{package}.msg"), name), "contacts", self._on_contacts, 1)

    def _on_contacts(self, message: Any) -> None:
        if getattr(message, self._field):
            self._touched_at = time.monotonic()
            self.hazards.replace(["bumper"])

    def _repeat(self) -> None:
        if time.monotonic() > self._touched_at + _CONTACT_LASTS:
            self.hazards.replace([])
        super()._repeat()


def gz() -> None:
    _run(partial(ContactAdapter, "ros_gz_interfaces/Contacts", "contacts"))


def classic() -> None:
    _run(partial(ContactAdapter, "gazebo_msgs/ContactsState", "states"))


def kobuki() -> None:
    _run(KobukiAdapter)


def create3() -> None:
    _run(Create3Adapter)


def _run(adapter: Callable[[], HazardAdapter]) -> None:
    try:
        spin(lambda: [adapter()])
    except ModuleNotFoundError as error:
        raise SystemExit(f"this robot's safety sensors need the ROS package {error.name}: install it") from None
