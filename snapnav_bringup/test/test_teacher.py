from pathlib import Path

import numpy as np
import pytest
from geometry_msgs.msg import Twist
from rig import ODOM, until
from sensor_msgs.msg import Joy
from std_srvs.srv import Trigger

from snapnav_commander.ros.teacher import TeacherNode, TeacherSettings
from snapnav_common.route_file import load_route
from snapnav_sim.progress import Progress
from snapnav_sim.suites import paper


def test_a_route_is_taught_live_by_button_and_service_and_then_driven(make_rig, tmp_path):
    scenario = paper(5)
    rig = make_rig(scenario, robot={"rate": 5.0, "real_time_factor": 5.0})
    (tmp_path / "hall").mkdir()
    teacher = TeacherNode(
        **rig.sandbox.options(use_sim_time=True, routes_dir=str(tmp_path), route_name="hall", start_button=1)
    )
    assert teacher.start()
    rig.sandbox.add(teacher)

    def ask(service):
        return rig.client.call(Trigger, f"teacher/{service}")

    assert (ask("save").message, ask("mark").success) == ("no drive is being recorded", False)
    joystick = rig.publisher(Joy, "joy")
    until(lambda: joystick.publish(Joy(buttons=[0, 1])) or ask("mark").success)
    assert "save it first" in ask("start").message

    wheels, progress, simulator = rig.publisher(Twist, "cmd_vel"), Progress(1), rig.robot.simulator
    progress.start(0, scenario.course, simulator.poses[0])
    while progress.along[0] < scenario.course.length - 0.1 and not simulator.contact[0]:
        progress.update(simulator.poses)
        bearing, velocity = float(progress.bearings(simulator.poses)[0]), Twist()
        velocity.linear.x, velocity.angular.z = (
            0.3 * max(0.3, 1 - 2 * abs(bearing)),
            float(np.clip(2 * bearing, -0.5, 0.5)),
        )
        wheels.publish(velocity)
        rig.robot.run_for(0.1)
    wheels.publish(Twist())
    assert ask("save").success

    route = load_route(tmp_path / "hall-2")
    assert [snapshot.command for snapshot in route.snapshots[:-1]] == [
        corner.command for corner in scenario.course.corners
    ]
    assert abs(route.snapshots[0].ahead - scenario.course.corners[0].along) < 0.3
    simulator.poses[0] = scenario.start._replace(yaw=scenario.start.yaw + 1)
    rig.robot.run_for(0.6)
    rig.client.call(Trigger, "controller/clear_obstacles")
    assert rig.client.follow(route).arrived
    assert np.hypot(*(simulator.poses[0, :2] - scenario.course.waypoints[-1])) < 0.5


@pytest.mark.parametrize("fault", ["odometry", "folder"])
def test_a_drive_that_cannot_be_made_a_route_keeps_its_frames(make_rig, tmp_path, monkeypatch, fault):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    rig = make_rig(nodes=(), robot={"rate": 5.0, "real_time_factor": 5.0})
    folder = tmp_path / ("x" * 300 if fault == "folder" else "routes")
    teacher = TeacherNode(**rig.sandbox.options(use_sim_time=True, routes_dir=str(folder)))
    assert teacher.start()
    rig.sandbox.add(teacher)
    assert rig.client.call(Trigger, "teacher/start").success
    wheels, forward = rig.publisher(Twist, "cmd_vel"), Twist()
    forward.linear.x = 0.3
    for step in range(50):
        if step == 30 and fault == "odometry":
            rig.robot.faults[ODOM] = lambda *_: None
        wheels.publish(forward)
        rig.robot.run_for(0.2)
    said = rig.client.call(Trigger, "teacher/save").message
    assert ("odom has gone silent" if fault == "odometry" else "too long") in said
    assert len(list(Path(said.partition("kept in ")[2].partition(", for")[0]).iterdir())) > 10


def test_a_mistyped_home_is_refused_before_any_drive():
    with pytest.raises(ValueError, match="begin with ~/"):
        TeacherSettings(routes_dir="~.snapnav/routes")
