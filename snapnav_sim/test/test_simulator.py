import math

import numpy as np
import pytest

from snapnav_common.camera import Camera
from snapnav_common.motion import RADIUS, Pose
from snapnav_sim.simulator import Mount, Simulator
from snapnav_sim.suites import paper, varied
from snapnav_sim.textures import Textures
from snapnav_sim.world import Box, Room, World

ROOM = Room(10, 2.5, 256, 257, 1, 3, 0.8, 0)
ORIGIN = Pose(0, 0, 0)


def facing_wall(distance, bottom=0.0, robots=1):
    simulator = Simulator(robots)
    for robot in range(robots):
        simulator.place(robot, World(ROOM, (Box(distance + 0.5, 0, 0, 1, 40, bottom, 2.5, 768),)), ORIGIN, robot)
    return simulator


def brute_force_depth(world, pose, camera, eye, pitch):
    right, down = np.meshgrid(*camera.slopes())
    ahead, down = math.cos(pitch) - down * math.sin(pitch), math.sin(pitch) + down * math.cos(pitch)
    depth = np.where(down > 0, eye, eye - world.room.height) / down
    for box in world.boxes:
        here = pose.relative_to(Pose(box.x, box.y, box.yaw))
        flat = (ahead - 1j * right) * np.exp(1j * here.yaw)
        directions, origin = np.stack((flat.real, flat.imag, -down), axis=-1), (here.x, here.y, eye)
        low, high = np.array(((-box.length / 2, -box.width / 2, box.bottom), (box.length / 2, box.width / 2, box.top)))
        a, b = (low - origin) / directions, (high - origin) / directions
        enter, leave = np.minimum(a, b).max(axis=-1), np.maximum(a, b).min(axis=-1)
        depth = np.where((enter < leave) & (enter > 0), np.minimum(depth, enter), depth)
    return depth


@pytest.mark.parametrize(("pitch", "error", "share"), [(0, 1e-3, 0.998), (0.5, 0.03, 0.93), (-0.3, 0.03, 0.93)])
@pytest.mark.parametrize("seed", range(6))
def test_depth_agrees_with_a_brute_force_ray_tracer(seed, pitch, error, share):
    scenario, eye = (paper, varied)[seed % 2](seed), 0.2 + 0.2 * seed
    simulator = Simulator(camera=Camera.from_fov(64, 48, (50 + 8 * seed, 45)))
    pose = Pose(*scenario.course.path[60], scenario.start.yaw + 0.3 + seed)
    simulator.place(0, scenario.world, pose, 0, mount=Mount(eye, pitch))
    expected = brute_force_depth(scenario.world, pose, simulator.camera, eye, pitch)
    assert (
        np.abs(simulator.depth(exact=True)[0] - expected) < np.maximum(error, error * expected * bool(pitch))
    ).mean() > share


@pytest.mark.parametrize("yaw", np.arange(4) * math.pi / 2)
def test_a_texture_stretches_once_over_each_face_upright_and_unmirrored(yaw):
    bank = Textures()
    simulator = Simulator(camera=Camera.from_fov(128, 128, (90, 90)), textures=bank)
    simulator.place(0, World(ROOM, (Box(2, 0, yaw, 2, 2, 0, 2, 770),)), ORIGIN, 0, mount=Mount(1.0))
    assert np.corrcoef(simulator.rgbd(exact=True)[0].ravel(), bank.picture(770).ravel())[0, 1] > 0.9


@pytest.mark.parametrize(("distance", "valid"), [(0.44, False), (0.46, True), (7.9, True), (8.1, False)])
def test_depth_is_only_valid_in_the_kinects_range(distance, valid):
    assert (facing_wall(distance).depth()[0, 58] > 0).any() == valid


def test_depth_has_holes_and_noise_that_grows_with_range():
    near, far = (facing_wall(distance).depth()[0, 35:60] for distance in (1, 4))
    assert 0.002 < (near == 0).mean() < 0.1
    assert 0.001 < near[near > 0].std() < 0.005
    assert 0.015 < far[far > 0].std() < 0.04


def test_the_sensors_are_one_step_late():
    simulator = facing_wall(2)
    for _ in range(5):
        before = simulator.poses[0, 0]
        simulator.step((0.3, 0))
    assert simulator.depth(exact=True)[0, 60, 80] == pytest.approx(2 - before, abs=1e-3)
    assert simulator.sensed_odometry[0, 0] < simulator.odometry[0, 0] - 0.04


def test_speed_and_acceleration_are_limited():
    simulator = facing_wall(9)
    simulator.step((5, 5))
    assert simulator.velocities[0] == pytest.approx((0.2, 0.4))
    simulator.step((5, 5))
    assert simulator.velocities[0] == pytest.approx((0.3, math.pi / 6))


@pytest.mark.parametrize(("bottom", "touches"), [(0.0, True), (0.4, True), (0.45, False)])
def test_the_lightest_touch_is_a_contact_unless_the_robot_passes_under(bottom, touches):
    simulator = facing_wall(1, bottom)
    for _ in range(30):
        simulator.step((0.3, 0))
    assert simulator.contact[0] == touches
    assert (0 <= simulator.poses[0, 0] - (1 - RADIUS) < 0.01) == touches


def test_odometry_has_the_benchmarks_bias():
    simulator = facing_wall(30, robots=400)
    for velocity, column, expected in (((0.3, 0), 0, 0.03), ((0, 0.5), 2, 0.05)):
        for _ in range(60):
            simulator.step([velocity] * 400)
        assert (simulator.odometry[:, column] / simulator.poses[:, column]).std() == pytest.approx(expected, rel=0.15)


def test_a_drive_does_not_depend_on_the_batch_or_the_threads():
    alone, batch = Simulator(1), Simulator(3, threads=2)
    for simulator, robot, seed in ((alone, 0, 2), (batch, 0, 0), (batch, 1, 1), (batch, 2, 2)):
        simulator.place(robot, paper(seed).world, paper(seed).start, seed)
    for _ in range(5):
        alone.step((0.2, 0.1))
        batch.step([(0.2, 0.1)] * 3)
    assert all(np.array_equal(one[0], many[2]) for one, many in zip(alone.rgbd(), batch.rgbd(), strict=True))
