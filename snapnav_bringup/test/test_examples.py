"""The programs in examples/, run as their docstrings say."""

import contextlib
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from launched import Launched, need_launch
from rig import until
from test_cli import result

from snapnav_bringup.ros.sandbox import Sandbox
from snapnav_bringup.ros.simulated_robot import SimulatedRobot
from snapnav_common.route_file import save_route

EXAMPLES = Path(__file__).parents[2] / "examples"


def python(*arguments, **options):
    return subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, timeout=240, check=True, **options
    ).stdout


def sending(robot, folder):
    words = []
    for index, snapshot in enumerate(robot.route.snapshots):
        (folder / f"{index}.jpg").write_bytes(snapshot.image)
        words += [folder / f"{index}.jpg", snapshot.command.word]
    return [EXAMPLES / "send_guidance.py", *words, "--ros-args", "-r", f"__ns:={robot.namespace}"]


def test_photos_are_sent_with_plain_rclpy(tmp_path):
    with SimulatedRobot(pace=50) as robot:
        assert python(*sending(robot, tmp_path), env=robot.environment).startswith("arrived")
        assert robot.distance_to_goal == pytest.approx(robot.route.snapshots[-1].ahead, abs=0.5)  # at the last photo


def test_ctrl_c_cancels_that_goal(tmp_path):
    with SimulatedRobot(pace=2) as robot:
        start = robot.pose
        with subprocess.Popen([sys.executable, *sending(robot, tmp_path)], env=robot.environment) as process:
            until(lambda: robot.pose.distance_to(start) > 0.2)
            process.send_signal(signal.SIGINT)
        assert (process.returncode, robot.client.pause()) == (1, False)


def test_a_patrol_goes_there_and_back(tmp_path):
    with SimulatedRobot(pace=50) as robot:
        start = robot.pose
        for route in (robot.route, robot.route_back):
            save_route(route, tmp_path / route.name)
        words = (EXAMPLES / "patrol.py", "there", "back", "--namespace", robot.namespace)
        assert python(*words, env=robot.environment, cwd=tmp_path) == "there: arrived\nback: arrived\n"
        assert (robot.pose.distance_to(start) < 0.5, robot.touched) == (True, False)


def test_a_users_own_controller_drives_under_the_guard(tmp_path):
    python(EXAMPLES / "own_controller.py", tmp_path / "mine.onnx")
    figures = result("bench", "--controller", tmp_path / "mine.onnx", "--commander", "oracle", "--episodes", 1)
    assert (figures["contact"], figures["mean_driven_m"] > 1) == (0, True)


def test_a_users_own_tests_get_a_simulated_robot(tmp_path):
    (tmp_path / "test_delivery.py").write_text((EXAMPLES / "test_delivery.py").read_text())
    assert "2 passed" in python("-m", "pytest", "-p", "snapnav_bringup.pytest_plugin", "test_delivery.py", cwd=tmp_path)


def test_a_users_launch_file_includes_snapnav(tmp_path):
    need_launch()
    with Sandbox() as sandbox:
        words = (EXAMPLES / "my_robot.launch.py", f"namespace:={sandbox.namespace}")
        with contextlib.closing(Launched(sandbox, tmp_path, *words)) as launched:
            launched.wait_until_active()
            assert launched.hears("controller", "front/depth/camera_info")
            assert launched.says("controller", "base/cmd_vel")
            assert launched.parameters("controller", "camera_height") == [pytest.approx(0.45)]
