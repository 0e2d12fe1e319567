"""The planner's node, with the real controller and commander over DDS."""

import json
import math
import subprocess

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.action import ActionClient
from rig import DEPTH, ODOM, until
from std_msgs.msg import Bool

from snapnav_common.command import Cause
from snapnav_common.motion import Pose
from snapnav_common.ros.conversions import from_pose, to_goal
from snapnav_msgs.action import GoTo
from snapnav_planner.ros.node import PlannerNode

FAST = {"rate": 10.0, "real_time_factor": 3.0}


@pytest.fixture
def make_planner(make_rig):
    def make(nodes=("commander", "controller"), robot=FAST, faults=(), **parameters):
        rig = make_rig(nodes=nodes, robot=robot)
        rig.robot.faults.update(faults)
        rig.nodes["planner"] = planner = PlannerNode(**rig.sandbox.options(use_sim_time=True, **parameters))
        assert planner.start()
        rig.sandbox.add(planner)
        until(lambda: planner.surveyor if "controller" in nodes else planner.odometry.pose)
        return rig

    return make


@pytest.fixture
def rig(make_planner):
    return make_planner()


def send(rig, goal, name="go_to", kind=GoTo):
    """Returns the goal's handle, with its `feedback`."""
    action, feedback = ActionClient(rig.probe, kind, name), []
    assert action.wait_for_server(30)
    goal = kind.Goal(pose=goal) if isinstance(goal, PoseStamped) else goal
    sent = action.send_goal_async(goal, lambda message: feedback.append(message.feedback))
    until(sent.done)
    handle = sent.result()
    handle.ending, handle.feedback = handle.get_result_async(), feedback
    return handle


def set_off(rig):
    handle = send(rig, to_goal(19, 0, None, "odom"))
    until(rig.robot.moving)
    return handle


def truth(rig):
    return Pose(*rig.robot.simulator.poses[0].tolist())


def comes_to_rest(rig):
    until(lambda: not rig.robot.simulator.velocities.any())
    rig.robot.run_for(1)
    return not rig.robot.simulator.velocities.any()


def test_it_drives_to_a_pose_in_the_odometrys_frame_and_draws_what_it_knows_there(make_planner):
    origin = Pose(100, -50, 2.0)

    def elsewhere(message, _):
        message.pose.pose = from_pose(origin.then(Pose.of(message.pose.pose)))
        return message

    rig = make_planner(faults={ODOM: elsewhere})
    grids, values = (rig.record(OccupancyGrid, f"planner/{name}") for name in ("grid", "values"))
    paths, goal = rig.record(Path, "planner/path"), origin.then(Pose(3, 0.2, 1.5))
    handle = send(rig, to_goal(*goal, "odom"))
    assert rig.ending(handle) == (Cause.NONE, "")
    assert comes_to_rest(rig)
    assert not truth(rig).moved_from(Pose(3, 0.2, 1.5), 0.3, 0.3)
    assert any(feedback.learned for feedback in handle.feedback)
    assert max(feedback.distance_remaining for feedback in handle.feedback) == pytest.approx(3, abs=0.4)
    assert Pose.of(paths[0].poses[-1].pose).distance_to(goal) < 0.1

    def cell(grid, point):
        at = Pose.of(grid.info.origin).local(origin.place(point)) / grid.info.resolution
        return np.reshape(grid.data, (grid.info.height, grid.info.width))[int(at.imag), int(at.real)]

    assert [cell(grids[-1], point) for point in (2, 2 + 0.7j, 2 + 3j)] == [0, 100, -1]
    assert cell(values[-1], 3 + 0.2j) > cell(values[-1], 2) > 0
    assert {grids[-1].header.frame_id, values[-1].header.frame_id, paths[-1].header.frame_id} == {"odom"}


def test_the_goto_command_takes_a_place_behind_the_robot(rig):
    arguments = ("goto", -0.6, 0, "--relative", "--json", "-n", rig.sandbox.namespace)
    output, _ = rig.spawn("snapnav_bringup.cli", *arguments, stdout=subprocess.PIPE).communicate(timeout=60)
    assert json.loads(output)["arrived"]
    assert abs(truth(rig).point + 0.6) < 0.3


def test_a_goal_in_a_wall_ends_as_unreachable(make_planner):
    rig = make_planner(patience=2.0)
    cause, message = rig.ending(send(rig, to_goal(2, 0.75, None, "odom")), timeout=60)
    assert (cause, "obstacle" in message, rig.robot.simulator.contact[0]) == (Cause.UNREACHABLE, True, False)


@pytest.mark.parametrize("nodes", [("commander", "controller"), ("controller",)])
def test_a_pose_on_the_topic_is_a_goal_that_pause_and_stop_act_on(make_planner, nodes):
    rig = make_planner(nodes)
    rig.publisher(PoseStamped, "goal_pose").publish(to_goal(19, 0, 0, "odom"))
    until(rig.robot.moving)
    assert rig.client.pause()
    assert comes_to_rest(rig)
    assert rig.client.resume()
    until(rig.robot.moving)
    assert rig.client.stop()
    assert comes_to_rest(rig)
    assert not rig.client.stop()


def test_an_invalid_goal_is_refused_and_leaves_the_one_in_progress_which_a_valid_one_preempts(rig):
    first = set_off(rig)
    for goal, words in (
        (to_goal(1, 0, 0, "map"), "frame 'map'; give it in 'odom' or 'base_link'"),
        (to_goal(math.nan, 0, 0, "odom"), "not finite"),
        (to_goal(0, 500, 0, "odom"), "the limit is 100 m"),
    ):
        cause, message = rig.ending(send(rig, goal))
        assert (cause, words in message) == (Cause.INVALID_GOAL, True)
    assert not first.ending.done()
    second = set_off(rig)
    assert rig.ending(first)[0] is Cause.PREEMPTED
    second.cancel_goal_async()
    assert (rig.ending(second)[0], second.ending.result().status) == (Cause.CANCELED, GoalStatus.STATUS_CANCELED)
    assert comes_to_rest(rig)


@pytest.mark.parametrize("planner_first", [True, False])
def test_the_robot_serves_one_of_the_commander_and_the_planner_at_a_time(make_planner, planner_first):
    rig = make_planner(robot={})
    starts = [lambda: send(rig, to_goal(19, 0, None, "odom")), rig.send][:: 1 if planner_first else -1]
    first = starts[0]()
    until(rig.robot.moving)
    cause, message = rig.ending(starts[1]())
    assert (cause, "planner's" in message) == (Cause.BUSY, planner_first)
    rig.robot.run_for(0.6)
    assert (first.ending.done(), rig.robot.moving()) == (False, True)
    assert rig.client.stop()
    assert (rig.ending(first)[0], comes_to_rest(rig)) == (Cause.CANCELED, True)
    starts[1]()
    until(rig.robot.moving)


def test_an_emergency_stop_and_deactivation_each_end_the_goal(rig):
    handle, alarm = set_off(rig), rig.publisher(Bool, "emergency_stop")
    alarm.publish(Bool(data=True))
    assert rig.ending(handle)[0] is Cause.EMERGENCY_STOP
    alarm.publish(Bool(data=False))
    assert comes_to_rest(rig)
    handle = set_off(rig)
    assert rig.change("planner", "deactivate")
    assert (rig.ending(handle)[0], comes_to_rest(rig)) == (Cause.NOT_ACTIVE, True)
    assert rig.ending(send(rig, to_goal(1, 0, 0, "")))[0] is Cause.NOT_ACTIVE
    assert all(rig.change("planner", step) for step in ("cleanup", "configure", "activate"))
    until(lambda: rig.nodes["planner"].surveyor)
    set_off(rig)


def test_the_robot_stops_when_the_planner_is_killed(make_rig):
    rig = make_rig(nodes=("controller",))
    planner = rig.spawn("snapnav_bringup.cli", "planner", *rig.ros_args())
    goals = rig.publisher(PoseStamped, "goal_pose")
    until(lambda: goals.publish(to_goal(19, 0, 0, "")) or rig.robot.run_for(1) or rig.robot.moving())
    planner.kill()
    killed = rig.robot.times
    assert (until(lambda: rig.robot.stopped_at(killed) is not None) and rig.robot.stopped_at(killed) - killed)[0] < 0.5
    assert comes_to_rest(rig)


def test_a_silent_camera_ends_the_goal_by_name(make_planner):
    rig = make_planner(patience=1.0)
    handle = set_off(rig)
    rig.robot.faults[DEPTH] = lambda *_: None
    cause, message = rig.ending(handle)
    assert (cause, DEPTH in message) == (Cause.SENSOR, True)


def test_without_a_controller_the_goal_ends_with_that_cause(make_planner):
    rig = make_planner(nodes=())
    assert rig.ending(send(rig, to_goal(1, 0, 0, "")))[0] is Cause.CONTROLLER


def test_the_planner_takes_the_robots_shape_from_the_controller(rig):
    before = rig.nodes["planner"].surveyor.chart.room
    assert rig.set("controller", "clearance", 0.25).successful
    until(lambda: rig.nodes["planner"].surveyor.chart.room == pytest.approx(before + 0.2))


def test_navigate_to_pose_arrives_with_nav2s_feedback_and_gives_the_cause_of_a_failure(rig):
    action = pytest.importorskip("nav2_msgs.action").NavigateToPose
    handle = send(rig, to_goal(2, 0, 0, "odom"), "navigate_to_pose", action)
    assert (rig.ending(handle), handle.ending.result().status) == ((Cause.NONE, ""), GoalStatus.STATUS_SUCCEEDED)
    last = handle.feedback[-1]
    assert (last.current_pose.pose.position.x > 1.5, last.navigation_time.sec > 3) == (True, True)
    handle = send(rig, to_goal(2, 0, 0, "map"), "navigate_to_pose", action)
    assert (rig.ending(handle)[0], handle.ending.result().status) == (Cause.INVALID_GOAL, GoalStatus.STATUS_ABORTED)


def test_compute_path_to_pose_plans_on_what_was_seen_and_moves_nothing(rig):
    action = pytest.importorskip("nav2_msgs.action").ComputePathToPose

    def ask(x, y, frame="odom", **fields):
        handle = send(rig, action.Goal(goal=to_goal(x, y, 1.0, frame), **fields), "compute_path_to_pose", action)
        until(handle.ending.done)
        return handle.ending.result().result

    for planner in ("", "dstar"):
        poses = [Pose.of(pose.pose) for pose in ask(2.5, 2, planner_id=planner).path.poses]
        assert poses[-1] == pytest.approx((2.5, 2, 1.0), abs=0.01)
        assert abs(poses[0].point) < 0.15
        assert not any(1.6 < pose.x < 3.5 and abs(pose.y - 0.7) < 0.15 for pose in poses)
    far = ask(60, 45, use_start=True, start=to_goal(-10, 5, 0, "odom")).path.poses
    assert (Pose.of(far[0].pose).distance_to(Pose(-10, 5, 0)) < 0.15, len(far) > 400) == (True, True)
    codes = [one.error_code for one in (ask(2, 0.7), ask(2, 0, "map"), ask(900, 0), ask(2, 0, planner_id="magic"))]
    kinds = action.Result
    assert codes == [kinds.GOAL_OCCUPIED, kinds.TF_ERROR, kinds.GOAL_OUTSIDE_MAP, kinds.INVALID_PLANNER]
    assert not rig.robot.velocities
