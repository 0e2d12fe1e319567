#!/usr/bin/env python
"""The Kobuki's bumper, cliff and wheel-drop sensors as std_msgs/Bool, which a bridge without kobuki_msgs can carry."""

import threading
import time

import rospy
from kobuki_msgs.msg import BumperEvent, CliffEvent, SensorState, WheelDropEvent
from std_msgs.msg import Bool

from kobuki_hazards import ALARMS, Hazards

REPEAT_PERIOD = 0.1
EVENTS = (("bumper", BumperEvent, "bumper"), ("cliff", CliffEvent, "sensor"), ("wheel_drop", WheelDropEvent, "wheel"))
"""Each alarm's message, and the field of it that says which side."""


class HazardRelay(object):
    """Publishes a change at once. It repeats the state only while the base's driver is there, so that silence tells the
    controller that the sensors are not being heard."""

    def __init__(self):
        # type: () -> None
        self._hazards, self._lock = Hazards(), threading.Lock()
        self._published = []  # type: list[str]
        self._alarms = {
            alarm: rospy.Publisher("snapnav/" + alarm, Bool, queue_size=10, tcp_nodelay=True) for alarm in ALARMS
        }
        self._sources = [
            rospy.Subscriber("mobile_base/events/" + alarm, kind, self._on_event, (alarm, side), tcp_nodelay=True)
            for alarm, kind, side in EVENTS
        ]
        # Events are not latched: only this tells of a sensor that was already on when the relay started.
        self._sources.append(rospy.Subscriber("mobile_base/sensors/core", SensorState, self._on_state))

    def repeat(self):
        # type: () -> None
        if any(source.get_num_connections() for source in self._sources):
            with self._lock:
                self._publish()

    def _on_event(self, event, names):
        # type: (rospy.Message, tuple[str, str]) -> None
        alarm, side = names
        with self._lock:
            self._hazards.change(alarm, getattr(event, side), bool(event.state))
            self._publish_change()

    def _on_state(self, state):
        # type: (SensorState) -> None
        with self._lock:
            self._hazards.replace([alarm for alarm in ALARMS if getattr(state, alarm)])
            self._publish_change()

    def _publish_change(self):
        # type: () -> None
        if self._hazards.raised() != self._published:
            self._publish()

    def _publish(self):
        # type: () -> None
        self._published = self._hazards.raised()
        for alarm, publisher in self._alarms.items():
            publisher.publish(Bool(alarm in self._published))


def main():
    # type: () -> None
    rospy.init_node("snapnav_hazard_relay")
    relay = HazardRelay()
    while not rospy.is_shutdown():
        relay.repeat()
        time.sleep(REPEAT_PERIOD)


if __name__ == "__main__":
    main()
