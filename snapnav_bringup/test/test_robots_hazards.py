import runpy
from pathlib import Path

import pytest
from geometry_msgs.msg import Pose, PoseArray
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rig import until
from std_msgs.msg import Bool

from snapnav_bringup.hazards import ALARMS, Hazards, create3_alarms
from snapnav_bringup.ros.hazard_adapters import ContactAdapter, Create3Adapter, HazardAdapter, KobukiAdapter
from snapnav_bringup.ros.sandbox import Sandbox
from snapnav_common.command import Cause

ROS1_HAZARDS = Path(__file__).parent.parent / "ros1/snapnav_turtlebot2/kobuki_hazards.py"
LEFT, CENTRE, RIGHT = range(3)


@pytest.fixture(params=["ROS 2", "ROS 1"])
def hazards(request):
    return Hazards() if request.param == "ROS 2" else runpy.run_path(str(ROS1_HAZARDS))["Hazards"]()


def test_an_alarm_holds_until_its_last_side_is_released(hazards):
    seen = []
    for side, pressed in ((LEFT, True), (CENTRE, True), (LEFT, False), (RIGHT, False), (CENTRE, False)):
        hazards.change("bumper", side, pressed)
        seen.append(hazards.raised())
    assert seen == [["bumper"]] * 4 + [[]]


def test_alarms_are_independent(hazards):
    hazards.change("cliff", LEFT, True)
    hazards.change("wheel_drop", LEFT, True)
    hazards.change("bumper", LEFT, False)
    assert hazards.raised() == ["cliff", "wheel_drop"]


def test_the_whole_state_makes_up_for_missed_events(hazards):
    hazards.change("bumper", LEFT, True)
    hazards.replace(["wheel_drop"])
    assert hazards.raised() == ["wheel_drop"]


def test_one_sides_release_does_not_clear_an_alarm_from_the_whole_state(hazards):
    hazards.replace(["cliff"])
    hazards.change("cliff", LEFT, False)
    assert hazards.raised() == ["cliff"]


@pytest.mark.parametrize(
    ("types", "alarms"),
    [([], set()), ([0, 5, 99], set()), ([1], {"bumper"}), ([3], {"bumper"}), ([2, 2, 4, 0], {"cliff", "wheel_drop"})],
)
def test_only_a_create3s_real_hazards_raise_alarms(types, alarms):
    assert create3_alarms(types) == alarms


class Bench:
    """An adapter, and a node that plays the base and keeps each alarm's messages."""

    def __init__(self, sandbox, adapter):
        self.base, self.heard = Node("base", **sandbox.options()), {alarm: [] for alarm in ALARMS}
        for alarm, heard in self.heard.items():
            self.base.create_subscription(Bool, alarm, lambda message, heard=heard: heard.append(message.data), 100)
        sandbox.add(self.base, adapter)

    def publisher(self, kind, topic, qos=100):
        publisher = self.base.create_publisher(kind, topic, qos)
        until(lambda: publisher.get_subscription_count() and all(self.heard.values()))
        return publisher

    def expect(self, *raised):
        """Wait for this state, and see that it is repeated."""
        expected = {alarm: [alarm in raised] * 3 for alarm in ALARMS}
        for heard in self.heard.values():
            heard.clear()
        until(lambda: {alarm: heard[-3:] for alarm, heard in self.heard.items()} == expected)


@pytest.fixture
def sandbox():
    with Sandbox() as sandbox:
        yield sandbox


def switch_adapter(sandbox):
    adapter = HazardAdapter("switch_hazards", **sandbox.options())
    adapter.listen(Bool, "switch", lambda message: adapter.hazards.change("cliff", 0, message.data))
    return adapter


def test_a_touch_shorter_than_the_repeat_period_is_not_lost(sandbox):
    bench = Bench(sandbox, switch_adapter(sandbox))
    switch = bench.publisher(Bool, "switch")
    switch.publish(Bool(data=True))
    switch.publish(Bool(data=False))
    until(lambda: True in bench.heard["cliff"])
    bench.expect()


def test_the_robot_drives_only_while_the_adapter_hears_its_base(make_rig):
    rig = make_rig(require_bumper=True)
    rig.robot.faults["bumper"] = lambda *_: None
    rig.sandbox.add(switch_adapter(rig.sandbox))
    switch = rig.publisher(Bool, "switch")
    goal = rig.drive()
    rig.probe.destroy_publisher(switch)
    until(lambda: "bumper has gone silent" in rig.feedback[-1].status and not rig.robot.moving())
    switch = rig.publisher(Bool, "switch")
    until(rig.robot.moving)
    switch.publish(Bool(data=True))
    assert rig.ending(goal)[0] is Cause.HAZARD


def test_a_contact_sensor_presses_the_bumper_until_it_falls_silent(sandbox):
    bench = Bench(sandbox, ContactAdapter("geometry_msgs/PoseArray", "poses", **sandbox.options()))
    contacts = bench.publisher(PoseArray, "contacts")
    contacts.publish(PoseArray())
    bench.expect()
    assert True not in bench.heard["bumper"]
    contacts.publish(PoseArray(poses=[Pose()]))
    until(lambda: True in bench.heard["bumper"])
    bench.expect()


def test_a_kobukis_events_and_state_reach_the_alarms(sandbox):
    kobuki = pytest.importorskip("kobuki_ros_interfaces.msg")
    bench = Bench(sandbox, KobukiAdapter(**sandbox.options()))
    for alarm, kind, side, on in (
        ("bumper", kobuki.BumperEvent, "bumper", kobuki.BumperEvent.PRESSED),
        ("cliff", kobuki.CliffEvent, "sensor", kobuki.CliffEvent.CLIFF),
        ("wheel_drop", kobuki.WheelDropEvent, "wheel", kobuki.WheelDropEvent.DROPPED),
    ):
        events = bench.publisher(kind, f"events/{alarm}")
        for which, state in ((kind.LEFT, on), (kind.RIGHT, on), (kind.LEFT, 0)):
            events.publish(kind(**{side: which}, state=state))
        bench.expect(alarm)
        events.publish(kind(**{side: kind.RIGHT}, state=0))
        bench.expect()
    core = bench.publisher(kobuki.SensorState, "sensors/core")
    core.publish(kobuki.SensorState(cliff=kobuki.SensorState.CLIFF_LEFT, wheel_drop=kobuki.SensorState.WHEEL_DROP_LEFT))
    bench.expect("cliff", "wheel_drop")


@pytest.mark.parametrize("qos", [10, qos_profile_sensor_data], ids=["reliable", "best effort"])
def test_a_create3s_hazards_reach_the_alarms_and_hold_until_they_change(sandbox, qos):
    create = pytest.importorskip("irobot_create_msgs.msg")
    bench, kind = Bench(sandbox, Create3Adapter(**sandbox.options())), create.HazardDetection
    vectors = bench.publisher(create.HazardDetectionVector, "hazard_detection", qos)
    for types, alarms in (
        ([kind.BUMP, kind.BACKUP_LIMIT], ["bumper"]),
        ([kind.CLIFF, kind.WHEEL_DROP], ["cliff", "wheel_drop"]),
        ([kind.STALL], ["bumper"]),
        ([kind.OBJECT_PROXIMITY, kind.BACKUP_LIMIT], []),
    ):
        vectors.publish(create.HazardDetectionVector(detections=[kind(type=number) for number in types]))
        bench.expect(*alarms)
