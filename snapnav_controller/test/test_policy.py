import math

import numpy as np
import pytest

from snapnav_common.camera import Camera
from snapnav_common.command import Command
from snapnav_common.guard import Hold
from snapnav_common.motion import STILL, Pose
from snapnav_controller.controller import Controller, ControllerSettings
from snapnav_controller.driver import Observation
from snapnav_controller.policy import Policy, load_model, nearness
from snapnav_controller.policy_driver import PolicyDriver
from snapnav_controller.ros.nav2 import speed_limit

KINECT = Camera.from_fov(160, 120)


def corridor(camera, yaw=0.0):
    """From the middle of a corridor 1.2 m wide that ends 6 m on, looking `yaw` to the left."""
    right, down = camera.slopes()
    rays = (1 - 1j * right) * np.exp(1j * yaw)
    walls = np.minimum(0.6 / np.abs(rays.imag), 6 / rays.real)
    return np.minimum(walls, 0.3 / np.maximum(down[:, None], 1e-6)).astype(np.float32)


@pytest.fixture(scope="module")
def policy():
    return Policy(load_model())


@pytest.mark.parametrize("camera", [KINECT, Camera.from_fov(848, 480, (87, 58))])
@pytest.mark.parametrize("yaw", [-0.35, 0.35])
def test_the_shipped_model_steers_back_down_a_corridor_through_any_camera(policy, camera, yaw):
    policy.reset()
    assert policy.step(corridor(camera, yaw), camera, Command.FORWARD, STILL).angular * yaw < 0


def test_nearness_is_one_at_the_cameras_limit_and_zero_where_invalid():
    assert nearness(np.float32([0, 0.2, 0.45, 4.5])) == pytest.approx([0, 1, 1, 0.1])


def test_stop_is_still_and_on_the_spot_does_not_advance(policy):
    controller, seen = Controller(PolicyDriver(policy)), (corridor(KINECT), KINECT, Pose(0, 0, 0))
    assert controller.step(Observation(0, Command.FORWARD, *seen)).velocity != STILL
    assert controller.step(Observation(0.2, Command.STOP, *seen)).velocity == STILL
    assert controller.step(Observation(0.4, Command.RIGHT, *seen, on_the_spot=True)).velocity == (0, -0.4)


def test_no_headway_for_longer_than_patience_is_blocked(policy):
    controller, blind = (
        Controller(PolicyDriver(policy), ControllerSettings(patience=2)),
        np.zeros((120, 160), np.float32),
    )
    motions = [
        controller.step(Observation(step / 5, Command.FORWARD, blind, KINECT, Pose(0, 0, 0))) for step in range(13)
    ]
    assert {(motion.velocity.linear, motion.hold) for motion in motions} == {(0, Hold.BLIND)}
    assert [motions[9].blocked, motions[12].blocked] == [False, True]


def test_nav2s_speed_limits_are_read_as_nav2_means_them():
    assert [speed_limit(0, False, 0.3), speed_limit(0, True, 0.3)] == [math.inf] * 2
    assert [speed_limit(0.1, False, 0.3), speed_limit(50, True, 0.3)] == [0.1, 0.15]
