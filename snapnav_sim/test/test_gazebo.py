"""Gazebo against the fast simulator, and what happens when it fails."""

import os
import re
import signal
import subprocess
import sys
import time
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest

from snapnav_common.camera import Camera
from snapnav_common.motion import HEIGHT, RADIUS, STILL, Pose
from snapnav_sim.environment import SnapNavVectorEnv
from snapnav_sim.gazebo import process
from snapnav_sim.gazebo.sdf import export_world
from snapnav_sim.gazebo.simulator import GazeboSimulator
from snapnav_sim.gazebo.turtlebot import Gazebo, Turtlebot
from snapnav_sim.simulator import Mount, Simulator
from snapnav_sim.suites import SUITES, paper
from snapnav_sim.textures import Textures
from snapnav_sim.world import Box, Split, World

START = Pose(2, 2, 0)
HALL = World(paper(0).world.room, (Box(2, -1, 0, 1, 1, 0, 1, 512), Box(2, 0, 0, 0.4, 1, 0, 1, 516)))


@pytest.mark.parametrize("kind", [Gazebo.GZ, Gazebo.CLASSIC])
@pytest.mark.parametrize("suite", SUITES)
def test_an_export_has_every_box_and_needs_nothing_outside_its_folder(tmp_path, suite, kind):
    scenario = SUITES[suite](0, Split.BENCH)
    file = export_world(tmp_path, scenario.world, scenario.start, Turtlebot(gazebo=kind, namespace="a&b"), Textures())
    world, boxes = ET.parse(file), scenario.world.boxes
    assert len(world.findall(".//collision/geometry/box")) == 1 + sum(box.bottom < HEIGHT for box in boxes)
    assert sum(float(mass.text) for mass in world.iter("mass")) == pytest.approx(6.3)
    named = {uri.text for uri in world.iter("uri")}
    for text in tmp_path.glob("*.[om][bt][jl]"):
        named |= set(re.findall(r"(?:mtllib|map_Kd) (.*)", text.read_text()))
    assert named == {path.name for path in tmp_path.iterdir()} - {file.name}
    assert {f"texture{box.texture}.png" for box in boxes} < named


@pytest.fixture
def simulator(gazebo):
    with GazeboSimulator() as simulator:
        yield simulator


@pytest.fixture(scope="module")
def shared(gazebo):
    """A server lasts for as long as its world stays the same."""
    with GazeboSimulator() as simulator:
        yield simulator


@pytest.mark.parametrize("lens", [{}, {"camera": Camera.from_fov(160, 120, (87, 58)), "mount": Mount(0.8, 0.4)}])
def test_both_simulators_see_the_same_from_the_same_poses(simulator, lens):
    scenario, fast = paper(3), Simulator()
    for each in (simulator, fast):
        each.place(0, scenario.world, scenario.start, 0, **lens)
    for (x, y), yaw in zip(scenario.course.waypoints, scenario.course.headings, strict=False):
        (colour, depth), (own_colour, own_depth) = (each.rgbd((x, y, yaw), exact=True) for each in (simulator, fast))
        assert np.median(np.abs(depth - own_depth)) < 0.02
        assert np.mean(np.abs(depth - own_depth) < 0.05 * own_depth) > 0.9
        assert np.corrcoef(colour.ravel(), own_colour.ravel())[0, 1] > 0.6


def test_both_simulators_take_the_same_path_under_the_same_commands(shared):
    """The fast simulator's wheels slip at random, so its path is the mean of many."""
    fast, gaps, driven = Simulator(200), [], 0
    for robot in range(200):
        fast.place(robot, HALL, START, robot)
    shared.place(0, HALL, START, 0)
    for velocity, steps in (((0.3, 0), 30), ((0.15, 0.52), 15), ((0.3, -0.2), 25), ((0, -0.5), 10), ((0.3, 0), 25)):
        for _ in range(steps):
            shared.step(velocity)
            fast.step(np.tile(velocity, (200, 1)))
            gaps.append(np.linalg.norm(shared.poses[0, :2] - fast.poses[:, :2].mean(axis=0)))
            driven += np.linalg.norm(shared.poses[0, :2] - shared.sensed_poses[0, :2])
    assert driven > 5
    assert max(gaps) < 0.05
    assert shared.odometry[0] == pytest.approx(fast.odometry[0], abs=0.15)
    assert not shared.contact[0]


def test_the_bumper_feels_a_box_that_was_moved_into_the_way_and_the_camera_is_a_step_late(shared):
    shared.place(0, HALL, START, 0)
    shared.move_last_box(0, HALL.boxes[-1]._replace(x=3.2, y=2))
    shared.step(STILL)
    for _ in range(30):
        ahead = shared.depth(exact=True)[0, 60, 80]
        if shared.contact[0]:
            break
        assert ahead == pytest.approx(3 - shared.sensed_poses[0, 0], abs=0.005)
        shared.step((0.3, 0))
    assert shared.contact[0]
    assert shared.poses[0, 0] == pytest.approx(3 - RADIUS, abs=0.01)

    shared.place(0, HALL, START, 0)
    for _ in range(30):
        shared.step((0.3, 0))
    assert (shared.contact[0], shared.poses[0, 0] > 3.5) == (False, True)


def servers(parent):
    children = " ".join(task.read_text() for task in Path(f"/proc/{parent}/task").glob("*/children")).split()
    return {int(child) for child in children if b"server.py" in Path(f"/proc/{child}/cmdline").read_bytes()}


def running(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and ") Z " not in status.read_text()


@pytest.mark.parametrize(("blow", "message"), [(signal.SIGKILL, "ended by signal 9"), (signal.SIGSTOP, "not answer")])
def test_a_gazebo_that_dies_or_hangs_is_reported_and_gone(simulator, monkeypatch, blow, message):
    others = servers(os.getpid())
    simulator.place(0, HALL, START, 0)
    (server,) = servers(os.getpid()) - others
    monkeypatch.setattr(process, "PATIENCE", 0.5)
    os.kill(server, blow)
    with pytest.raises(process.GazeboError, match=message):
        simulator.step(STILL)
    assert not running(server)


@pytest.mark.usefixtures("gazebo")
def test_gazebo_ends_with_an_owner_that_is_killed(tmp_path):
    program = (
        "from snapnav_sim.engines import GazeboSimulator; from snapnav_sim.suites import paper;"
        "paper(0).stage(simulator := GazeboSimulator()); print(flush=True); input()"
    )
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": {**os.environ, "TMPDIR": str(tmp_path)}}
    with subprocess.Popen([sys.executable, "-c", program], **options) as owner:
        owner.stdout.readline()
        (server,) = servers(owner.pid)
        owner.kill()
    deadline = time.monotonic() + 30
    while running(server):
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.usefixtures("gazebo")
def test_the_gymnasium_environment_gives_the_same_task_in_gazebo():
    others, runs = servers(os.getpid()), []
    for engine in ("fast", "gazebo"):
        env = SnapNavVectorEnv(2, engine=engine, colour=True)
        env.reset(seed=0)
        steps = [env.step(np.zeros(2, np.int64)) for _ in range(5)]
        env.close()
        assert env.observation_space.contains(steps[-1][0])
        runs.append((steps[-1][0]["depth"], sum(step[1] for step in steps)))
    (fast_depth, fast_return), (depth, total) = runs
    assert np.median(np.abs(depth - fast_depth)) < 0.05
    assert total == pytest.approx(fast_return, abs=0.03)
    assert servers(os.getpid()) == others
