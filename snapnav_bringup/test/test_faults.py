"""Each fault, through real nodes. `pytest -s` prints the reaction times of docs/safety.md.

Limits are held against the simulated clock, which a busy machine slows down together with the nodes.
"""

import array
import dataclasses
import signal
import time

import numpy as np
import pytest
from geometry_msgs.msg import Twist, Vector3
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rig import COLOUR, DEPTH, NEVER_SEEN, ODOM, corridor, until
from sensor_msgs.msg import Joy
from std_msgs.msg import Bool

from snapnav_commander import matcher
from snapnav_common.command import Cause, Command
from snapnav_common.motion import Pose
from snapnav_common.route import Route, Snapshot
from snapnav_controller import policy
from snapnav_msgs import msg
from snapnav_sim.kernel import pack_boxes
from snapnav_sim.world import Box

LONGEST = Route("long", (Snapshot(NEVER_SEEN, Command.LEFT),) * 255 + (Snapshot(NEVER_SEEN, Command.STOP),))


@pytest.fixture
def stops(request):
    """Assert that zero velocity comes within 0.5 s of these times, and straight from a moving one."""

    def check(rig, since):
        reaction = until(lambda: (at := rig.robot.stopped_at(since)) is not None and [at - since])[0]
        print(f"\nreaction {request.node.name}: {reaction[1]:.3f} s")
        assert reaction[0] <= 0.5

    return check


def stays_still(rig, seconds=0.8):
    """No motion is commanded for a while, and by its end `cmd_vel` has gone quiet."""
    first = len(rig.robot.velocities)
    rig.robot.run_for(seconds)
    assert not any(any(velocity) for _, velocity in rig.robot.velocities[first:])
    assert time.monotonic() - rig.robot.velocities[-1][0][1] > 0.15


def silent(message, last):
    return None


def same_stamp(message, last):
    message.header = last.header
    return message


def same_content(message, last):
    last.header = message.header
    return last


@pytest.mark.parametrize("fault", [silent, same_stamp, same_content])
@pytest.mark.parametrize("topic", [COLOUR, DEPTH, ODOM], ids=["colour", "depth", "odometry"])
def test_a_stale_or_frozen_input_stops_the_robot_until_it_is_back(rig, stops, topic, fault):
    goal = rig.drive()
    rig.robot.faults[topic] = fault
    rig.robot.run_for(0.05)
    stops(rig, rig.robot.sound_at[topic])
    stays_still(rig)
    assert topic in rig.feedback[-1].status
    rig.robot.faults.clear()
    until(rig.robot.moving)
    assert not goal.ending.done()


@pytest.mark.parametrize("topic", [COLOUR, DEPTH, ODOM, "camera/depth/camera_info"])
def test_without_an_input_the_robot_never_moves_and_the_goal_names_it(make_rig, topic):
    rig = make_rig(active=False, patience=1.0)
    rig.robot.faults[topic] = silent
    rig.activate()
    cause, message = rig.ending(rig.send())
    assert (cause, rig.robot.velocities) == (Cause.SENSOR, [])
    assert topic in message


@pytest.mark.parametrize("topic", [COLOUR, DEPTH], ids=["colour", "depth"])
def test_frames_that_cannot_be_read_end_the_goal_with_the_reason(make_rig, stops, topic):
    def garble(message, last):
        message.encoding = "nv21"
        return message

    rig = make_rig(patience=1.0)
    goal = rig.drive()
    rig.robot.faults[topic] = garble
    stops(rig, rig.robot.times)
    cause, message = rig.ending(goal)
    assert cause is Cause.SENSOR
    assert "'nv21'" in message


def test_blind_depth_stops_the_advance_and_ends_the_goal(make_rig):
    def blind(message, last):
        message.data = array.array("B", bytes(len(message.data)))
        return message

    rig = make_rig(patience=2.0)
    goal = rig.drive()
    rig.robot.faults[DEPTH], since = blind, rig.robot.times
    assert rig.ending(goal) == (Cause.SENSOR, "blocked: most of the depth picture is invalid")
    assert not any(velocity.linear for times, velocity in rig.robot.velocities if times[0] > since[0] + 0.5)


@pytest.mark.parametrize(
    ("topic", "cause", "qos"),
    [
        ("emergency_stop", Cause.EMERGENCY_STOP, 10),
        ("emergency_stop", Cause.EMERGENCY_STOP, qos_profile_sensor_data),
        *((topic, Cause.HAZARD, 10) for topic in ("bumper", "cliff", "wheel_drop")),
    ],
    ids=["emergency stop", "best effort", "bumper", "cliff", "wheel drop"],
)
def test_an_alarm_stops_the_robot_and_it_does_not_resume(rig, stops, topic, cause, qos):
    rig.robot.faults["bumper"] = silent
    alarm, goal = rig.publisher(Bool, topic, qos), rig.drive()
    since = rig.robot.times
    alarm.publish(Bool(data=True))
    alarm.publish(Bool(data=False))
    stops(rig, since)
    assert rig.ending(goal)[0] is cause
    assert not rig.client.resume()
    stays_still(rig)


def test_a_required_bumper_that_goes_silent_stops_the_robot(make_rig, stops):
    rig = make_rig(require_bumper=True, patience=1.0)
    goal = rig.drive()
    rig.robot.faults["bumper"] = silent
    rig.robot.run_for(0.05)
    stops(rig, rig.robot.sound_at["bumper"])
    assert rig.ending(goal) == (Cause.SENSOR, f"{rig.sandbox.namespace}/bumper has gone silent")


def test_an_emergency_stop_latched_before_start_up_bars_goals_until_it_is_released(make_rig):
    rig = make_rig(nodes=["commander"])
    alarm = rig.probe.create_publisher(
        Bool, "emergency_stop", QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    )
    alarm.publish(Bool(data=True))
    statuses = rig.record(msg.ControllerStatus, "controller_status")
    rig.spawn("snapnav_controller.ros.node", *rig.ros_args())
    until(lambda: statuses and statuses[-1].message == "the emergency stop is on")
    assert rig.ending(rig.send())[0] is Cause.EMERGENCY_STOP
    assert rig.robot.velocities == []
    alarm.publish(Bool(data=False))
    until(lambda: not statuses[-1].message)
    rig.drive()


def test_an_emergency_stop_also_ends_a_goal_that_is_still_being_prepared(rig):
    alarm, goal = rig.publisher(Bool, "emergency_stop"), rig.send(LONGEST)
    alarm.publish(Bool(data=True))
    alarm.publish(Bool(data=False))
    assert rig.ending(goal)[0] is Cause.EMERGENCY_STOP
    assert rig.robot.velocities == []


def test_cancel_stops_the_robot(rig, stops):
    goal, since = rig.drive(), rig.robot.times
    goal.cancel_goal_async()
    stops(rig, since)
    assert rig.ending(goal)[0] is Cause.CANCELED
    assert goal.ending.result().status == 5
    stays_still(rig)


@pytest.mark.parametrize("transition", ["deactivate", "shutdown"])
@pytest.mark.parametrize("node", ["commander", "controller"])
def test_leaving_the_active_state_stops_the_robot_and_ends_the_goal(rig, stops, monkeypatch, node, transition):
    goal, asked, stop = rig.drive(), [], rig.nodes[node].stop
    # From when the request comes, as DDS may take seconds to bring a new client's first.
    monkeypatch.setattr(rig.nodes[node], "stop", lambda reason: asked.append(rig.robot.times) or stop(reason))
    rig.change(node, transition)
    stops(rig, until(lambda: asked)[0])
    assert rig.ending(goal)[0] is Cause.NOT_ACTIVE
    stays_still(rig)


@pytest.mark.parametrize(
    ("topic", "message"),
    [("joy", Joy(axes=[0.0, 0.9])), ("joy", Joy(buttons=[0, 1])), ("cmd_vel_teleop", Twist(angular=Vector3(z=0.2)))],
    ids=["stick", "button", "teleop"],
)
def test_a_joystick_pauses_the_goal_until_resume(rig, stops, topic, message):
    joystick, goal = rig.publisher(type(message), topic), rig.drive()
    joystick.publish(Joy(axes=[0.05, 0.0, 1.0], buttons=[0]) if topic == "joy" else Twist())
    rig.robot.run_for(0.3)
    assert not rig.client.resume()
    since = rig.robot.times
    joystick.publish(message)
    stops(rig, since)
    stays_still(rig)
    assert rig.client.resume()
    until(rig.robot.moving)
    assert not goal.ending.done()


@pytest.mark.parametrize(
    ("node", "source", "output", "trigger", "limit"),
    [
        ("controller", policy.DRQN_MODEL, "values", "velocity", 0.29),
        ("commander", matcher.DEFAULT_MODEL, "reached", "state", 0.0),
    ],
    ids=["controller", "commander"],
)
def test_a_nan_from_a_model_stops_the_robot_and_ends_the_goal(
    make_rig, stops, poisoned, node, source, output, trigger, limit
):
    rig = make_rig(active=False)
    assert rig.set(node, "model", poisoned(source, output, trigger, limit)).successful
    rig.activate()
    cause, message = rig.ending(rig.send())
    assert cause is Cause.MODEL
    assert "NaN" in message
    stops(rig, [times for times, velocity in rig.robot.velocities if any(velocity)][-1])
    stays_still(rig)


@pytest.mark.parametrize("jump", [-600, 600])
def test_a_clock_jump_stops_the_robot_until_its_inputs_have_come_anew(rig, stops, jump):
    def jump_and_hold_back(message, last):
        if not jumped:  # on the robot's own thread, which would otherwise overwrite it
            rig.robot._time += jump
            jumped.append(rig.robot.times)

    goal, jumped = rig.drive(), []
    rig.robot.faults[DEPTH] = jump_and_hold_back
    stops(rig, since := until(lambda: jumped)[0])
    assert (rig.robot.stopped_at(since) - since)[0] < 0.25  # sooner than for the silence
    rig.robot.faults.clear()
    until(rig.robot.moving)
    assert not goal.ending.done()


def test_a_simulated_clock_that_stops_stops_the_robot(make_rig):
    rig = make_rig(patience=1.0)
    goal, since = rig.drive(), rig.robot.times
    next(iter(rig.robot.timers)).cancel()
    until(lambda: rig.robot.stopped_at(since) is not None)
    assert rig.ending(goal)[0] is Cause.SENSOR


@pytest.mark.parametrize("skew", [-300, 300])
def test_freshness_holds_when_the_bases_clock_is_minutes_off(make_rig, stops, skew):
    def skewed(message, last):
        message.header.stamp.sec += skew
        return message

    rig = make_rig(active=False)
    rig.robot.faults = dict.fromkeys((ODOM, DEPTH, COLOUR), skewed)
    rig.activate()
    goal = rig.drive()
    rig.robot.run_for(1)
    until(rig.robot.moving)  # a machine that stalls rightly stops it for a moment
    assert not goal.ending.done()
    rig.robot.faults[ODOM] = silent
    stops(rig, rig.robot.times)


def test_a_commander_that_repeats_its_stamp_stops_the_robot(make_rig, stops):
    rig = make_rig(nodes=["controller"])
    commands, command = rig.publisher(msg.Command, "command"), msg.Command(command=msg.Command.FORWARD)

    def beat(fresh):
        command.header.stamp.sec += fresh
        commands.publish(command)
        rig.robot.run_for(0.05)

    until(lambda: beat(fresh=True) or rig.robot.moving())
    since = rig.robot.times
    until(lambda: beat(fresh=False) or not rig.robot.moving())
    stops(rig, since)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_a_signal_to_the_commander_stops_the_robot(make_rig, stops, number):
    rig = make_rig(nodes=["controller"])
    process = rig.spawn("snapnav_commander.ros.node", *rig.ros_args())
    until(lambda: rig.state("commander") == "active")
    goal, since = rig.drive(), rig.robot.times
    process.send_signal(number)
    stops(rig, since)
    if number != signal.SIGKILL:
        assert (rig.ending(goal)[0], process.wait(30)) == (Cause.NOT_ACTIVE, 0)
    stays_still(rig)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_signal_to_the_controller_stops_the_robot(make_rig, stops, number):
    rig = make_rig(nodes=["commander"])
    process = rig.spawn("snapnav_controller.ros.node", *rig.ros_args())
    goal, since = rig.drive(), rig.robot.times
    process.send_signal(number)
    stops(rig, since)
    assert (rig.ending(goal)[0], process.wait(30)) == (Cause.NOT_ACTIVE, 0)


def test_if_the_controller_is_killed_the_goal_ends_and_the_base_times_out(make_rig):
    rig = make_rig(nodes=["commander"])
    process = rig.spawn("snapnav_controller.ros.node", *rig.ros_args())
    goal, since = rig.drive(), rig.robot.times
    process.kill()
    assert rig.ending(goal)[0] is Cause.CONTROLLER
    print(f"\nreaction of the goal to a killed controller: {(rig.robot.times - since)[1]:.3f} s")
    assert not rig.robot.simulator.velocities.any()


def test_preparing_256_snapshots_does_not_starve_the_watchdog(rig, stops):
    rig.drive()
    rig.send(LONGEST)
    rig.robot.faults[DEPTH] = silent
    rig.robot.run_for(0.05)
    stops(rig, rig.robot.sound_at[DEPTH])
    assert "preparing the route" in [feedback.status for feedback in rig.feedback[-5:]]


def test_a_person_in_the_way_pauses_the_robot_and_it_goes_on(make_rig):
    scenario = corridor()
    person = Box(1.5, 0, 0, 0.3, 0.9, 0, 1.7, scenario.world.boxes[0].texture)
    world = dataclasses.replace(scenario.world, boxes=(person, *scenario.world.boxes))
    rig = make_rig(dataclasses.replace(scenario, world=world), robot={"rate": 10.0, "real_time_factor": 3.0})
    goal, simulator = rig.drive(), rig.robot.simulator
    until(lambda: rig.feedback[-1].status and not rig.robot.moving())
    rig.robot.run_for(3)
    simulator._boxes[0, 0] = pack_boxes([person._replace(x=-9)])[0]
    until(lambda: simulator.poses[0, 0] > 2.2)
    assert not goal.ending.done()
    assert not simulator.contact[0]


def test_a_dead_end_ends_the_goal_as_blocked_or_lost_without_contact(make_rig):
    scenario = dataclasses.replace(corridor(), start=Pose(19, 0, 0))
    rig = make_rig(scenario, robot={"rate": 10.0, "real_time_factor": 3.0}, patience=3.0, max_leg=4.0)
    assert rig.ending(rig.send(), timeout=60)[0] in (Cause.BLOCKED, Cause.LOST)
    assert not rig.robot.simulator.contact[0]
    assert np.abs(rig.robot.simulator.poses[0, 0] - 19) > 0.3


def test_the_guard_keeps_nothing_that_it_saw_while_it_was_carried(rig):
    alarm, guard = rig.publisher(Bool, "wheel_drop"), rig.nodes["controller"]._controller.guard
    until(lambda: len(guard.surroundings.points()))
    alarm.publish(Bool(data=True))
    rig.robot.run_for(1.0)
    rig.robot.faults[DEPTH] = silent
    rig.robot.run_for(0.6)
    assert not len(guard.surroundings.points())
