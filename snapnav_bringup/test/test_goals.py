import array
import dataclasses
import math

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import qos_profile_sensor_data
from rig import COLOUR, DEPTH, ENDLESS, taught, until
from sensor_msgs.msg import CompressedImage

from snapnav_bringup.ros.sandbox import Sandbox
from snapnav_common.command import Cause, Command
from snapnav_common.images import to_colour, to_depth
from snapnav_common.motion import Pose
from snapnav_common.pictures import encode_jpeg
from snapnav_common.ros.conversions import from_route, to_route
from snapnav_common.route_file import save_route
from snapnav_controller.watchdog import State
from snapnav_msgs import msg
from snapnav_msgs.action import FollowGuidance
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import paper

FAST = {"rate": 5.0, "real_time_factor": 4.0}


def assert_at_goal(rig, seed):
    rig.robot.run_for(1)
    simulator = rig.robot.simulator
    assert math.dist(simulator.poses[0, :2], paper(seed).course.waypoints[-1]) < 0.5
    assert not simulator.contact[0]
    assert not simulator.velocities.any()


def test_a_route_sent_by_the_client_is_driven_to_its_goal(make_rig):
    rig, progress, route = make_rig(paper(1), robot=FAST), [], taught(1)
    rig.robot.run_for(2)
    assert rig.robot.velocities == []
    assert rig.client.follow(route, progress.append) == (Cause.NONE, "", len(route.snapshots))
    assert_at_goal(rig, 1)
    given = {
        step.next_snapshot - 1: step.command
        for step in progress
        if step.command is not Command.FORWARD and step.next_snapshot
    }
    assert list(given.values())[: len(route.snapshots) - 1] == [corner.command for corner in paper(1).course.corners]
    assert max(step.confidence for step in progress) > 0.8


def test_two_robots_drive_their_own_routes_side_by_side(make_rig, tmp_path):
    with Sandbox() as first, Sandbox(first.domain_id) as second:
        rigs = {
            seed: make_rig(
                paper(seed), sandbox=sandbox, robot=FAST, routes_dir=str(tmp_path), enable_stamped_cmd_vel=seed == 3
            )
            for seed, sandbox in ((2, first), (3, second))
        }
        for seed in rigs:
            save_route(taught(seed), tmp_path / f"route {seed}")
        goals = {seed: rig.send(FollowGuidance.Goal(route=f"route {seed}")) for seed, rig in rigs.items()}
        for seed, rig in rigs.items():
            assert rig.ending(goals[seed], timeout=120)[0] is Cause.NONE
            assert_at_goal(rig, seed)


def test_a_wide_best_effort_compressed_camera_with_a_start_picture_is_driven_too(make_rig):
    scenario, simulator = paper(4), Simulator()
    simulator.place(0, scenario.world, scenario.course.start, 0)
    route = dataclasses.replace(taught(4), start=encode_jpeg(simulator.rgbd()[0][0]))
    turned = dataclasses.replace(scenario, start=scenario.start.then(Pose(0, 0, 2.5)))
    rig = make_rig(turned, robot={**FAST, "width": 240}, image_transport="compressed")
    colour, depth = (
        rig.publisher(CompressedImage, topic, qos_profile_sensor_data)
        for topic in (f"{COLOUR}/compressed", f"{DEPTH}/compressedDepth")
    )

    def compress_colour(message, _):
        colour.publish(
            CompressedImage(
                header=message.header, format="jpeg", data=array.array("B", encode_jpeg(to_colour(message)))
            )
        )

    def compress_depth(message, _):
        png = bytes(12) + cv2.imencode(".png", np.rint(1000 * to_depth(message)).astype(np.uint16))[1].tobytes()
        depth.publish(
            CompressedImage(header=message.header, format="16UC1; compressedDepth", data=array.array("B", png))
        )

    rig.robot.faults = {COLOUR: compress_colour, DEPTH: compress_depth}
    assert rig.client.follow(route).arrived
    assert_at_goal(rig, 4)


def test_a_newer_goal_preempts_the_one_in_progress(rig):
    first = rig.drive()
    second = rig.send()
    assert rig.ending(first)[0] is Cause.PREEMPTED
    until(rig.robot.moving)
    assert rig.client.stop()
    assert rig.ending(second)[0] is Cause.CANCELED
    assert not rig.client.stop()


def guidance(*commands, data=ENDLESS.snapshots[0].image, **fields):
    image = CompressedImage(data=array.array("B", data))
    return FollowGuidance.Goal(
        guidance=msg.Guidance(snapshots=[msg.Snapshot(image=image, command=c, **fields) for c in commands])
    )


def test_an_invalid_goal_says_why_and_leaves_the_goal_in_progress_alone(rig):
    running = rig.drive()
    both = guidance(0)
    both.route = "kitchen"
    for goal, words in (
        (guidance(), "no snapshots"),
        (guidance(2), "must be stop"),
        (guidance(0, 0), "only the last"),
        (guidance(1, 0), "snapshot 0: the command must be left, right or stop"),
        (guidance(77), "left, right or stop"),
        (guidance(0, data=b"text"), "snapshot 0 is not a picture"),
        (guidance(0, ahead=[math.nan]), "ahead is nan"),
        (guidance(*[2] * 256, 0, data=b"x"), "the limit is 256"),
        (FollowGuidance.Goal(route="nowhere"), "there is no route 'nowhere'"),
        (FollowGuidance.Goal(route="../../etc"), "outside routes_dir"),
        (both, "give one"),
        (FollowGuidance.Goal(guidance=from_route(ENDLESS), resume_from=[1]), "cannot resume from snapshot 1"),
    ):
        cause, message = rig.ending(rig.send(goal))
        assert cause is Cause.INVALID_GOAL
        assert words in message
    rig.robot.run_for(0.6)
    until(rig.robot.moving)
    assert not running.ending.done()


def test_a_route_survives_being_a_message():
    snapshots = tuple(
        dataclasses.replace(s, label="é", ahead=ahead, leg=leg)
        for s, ahead, leg in zip(taught(1).snapshots[-2:], (0.0, None), (None, 2.5), strict=True)
    )
    route = dataclasses.replace(taught(1), snapshots=snapshots, start=b"picture")
    assert to_route(from_route(route)) == route


def test_the_cores_numbers_are_the_messages():
    for names, message in ((Cause, FollowGuidance.Result), (Command, msg.Command), (State, msg.ControllerStatus)):
        assert {
            name: getattr(message, name)
            for name in dir(message)
            if name.isupper() and "_TYPE" not in name and name != "SLOT_TYPES"
        } == {member.name: member.value for member in names}


def test_diagnostics_name_the_input_that_is_missing(rig):
    reports = rig.record(DiagnosticArray, "/diagnostics")

    def latest(node):
        return [s for report in reports for s in report.status if s.name == f"{rig.sandbox.namespace}/{node}"][-1:]

    until(lambda: [s.message for node in rig.nodes for s in latest(node)] == ["ok", "ok"])
    rig.robot.faults[DEPTH] = lambda *_: None
    until(lambda: f"{DEPTH} has gone silent" in latest("controller")[0].message)
    assert latest("controller")[0].level == b"\x01"


def test_nav2s_speed_limit_is_obeyed_and_the_guards_state_is_published(make_rig):
    nav2 = pytest.importorskip("nav2_msgs.msg")
    rig = make_rig()
    states, limits = (
        rig.record(nav2.CollisionMonitorState, "collision_monitor_state"),
        rig.publisher(nav2.SpeedLimit, "speed_limit"),
    )
    rig.drive()
    for limit, fastest in (
        (nav2.SpeedLimit(speed_limit=0.1), 0.1),
        (nav2.SpeedLimit(percentage=True, speed_limit=60.0), 0.18),
        (nav2.SpeedLimit(), 0.3),
    ):
        limits.publish(limit)
        rig.robot.run_for(0.5)
        first = len(rig.robot.velocities)
        rig.robot.run_for(2)
        assert max(velocity.linear for _, velocity in rig.robot.velocities[first:]) == pytest.approx(fastest)

    def blind(message, _):
        message.data = array.array("B", bytes(len(message.data)))
        return message

    rig.robot.faults[DEPTH] = blind
    until(
        lambda: (
            states and (states[-1].action_type, states[-1].polygon_name) == (nav2.CollisionMonitorState.STOP, "blind")
        )
    )


@pytest.mark.parametrize("rate", [5.0, 60.0])
def test_the_robot_is_steered_five_times_a_second_whatever_the_cameras_rate(make_rig, rate):
    rig = make_rig(robot={"rate": rate, "width": 96})
    rig.drive()
    first = len(rig.robot.velocities)
    rig.robot.run_for(3)
    sent = [velocity for _, velocity in rig.robot.velocities[first:] if any(velocity)]
    assert 12 <= len(sent) <= 18
