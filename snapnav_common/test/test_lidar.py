"""The guard on a lidar."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scene import Robot

from snapnav_common.camera import Lidar
from snapnav_common.errors import SnapNavError
from snapnav_common.guard import Hold
from snapnav_common.motion import RADIUS, Velocity

LIDAR = Lidar(360, -math.pi, math.tau / 360, 0.12, 6.0)
CLOCKWISE = Lidar(271, 2.356, -math.tau / 360, 0.05, 10.0)
AHEAD, WALL = Velocity(0.3, 0), ((1.5, -3, 0), (1.7, 3, 1))


class LidarRobot(Robot):
    def __init__(self, boxes, lidar=LIDAR, spoil=lambda ranges: ranges, **settings):
        super().__init__(boxes, lidar, **settings)
        self.spoil = spoil

    def see(self):
        lidar, mount = self.camera, self.guard.settings
        angles = self.pose.yaw + mount.lidar_yaw + lidar.first_angle + lidar.spacing * np.arange(lidar.beams)
        directions, eye = np.stack((np.cos(angles), np.sin(angles)), -1) + 1e-12, self.pose.place(mount.lidar_x)
        ranges = np.full(lidar.beams, np.inf, np.float32)
        for corners in self.boxes:
            a, b = (np.array(corners)[:, None, :2] - (eye.real, eye.imag)) / directions
            enter, leave = np.minimum(a, b).max(axis=-1), np.maximum(a, b).min(axis=-1)
            ranges[(enter < leave) & (enter > 0) & (enter < ranges)] = enter[
                (enter < leave) & (enter > 0) & (enter < ranges)
            ]
        return self.spoil(ranges)


@pytest.mark.parametrize("lidar", [LIDAR, CLOCKWISE])
@pytest.mark.parametrize("mount", [{}, {"lidar_x": -0.1, "lidar_yaw": math.pi / 2}])
def test_it_stops_short_of_a_wall_and_goes_on_when_that_has_gone(lidar, mount):
    robot = LidarRobot([WALL], lidar, **mount)
    assert robot.drive(AHEAD, 8).hold is Hold.OBSTACLE
    assert RADIUS + 0.04 < robot.least_gap() < RADIUS + 0.2
    robot.boxes = []
    robot.drive(AHEAD, 4)
    assert robot.pose.x > 2


@pytest.mark.parametrize("invalid", [0.0, math.nan, -math.inf])
def test_beams_that_show_nothing_are_not_free(invalid):
    robot = LidarRobot([], spoil=lambda ranges: np.where(abs(np.arange(360) - 180) < 20, invalid, ranges))
    assert robot.drive(AHEAD, 6).hold is Hold.UNSEEN
    assert LidarRobot([], spoil=lambda ranges: np.full_like(ranges, invalid)).drive(AHEAD, 1).hold is Hold.BLIND


def test_a_lone_dead_beam_and_the_robots_own_posts_do_not_stop_it():
    def spoil(ranges):
        ranges[[170, 181]], ranges[20:25] = np.nan, 0.15
        return ranges

    robot = LidarRobot([], spoil=spoil)
    robot.drive(AHEAD, 5)
    assert robot.pose.x > 1.2


def test_what_a_bumper_felt_is_kept_though_the_beams_pass_over_it():
    robot = LidarRobot([])
    robot.drive(AHEAD, 1)
    robot.drive(Velocity(0, 0), 1)
    robot.guard.feel()
    assert robot.drive(AHEAD, 2).hold is Hold.OBSTACLE


@settings(max_examples=25)
@given(st.integers(0, 2**32))
def test_no_wishes_bring_it_into_contact(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0.7, 2, (12, 1)) * np.exp(1j * rng.uniform(0, math.tau, (12, 1)))
    robot = LidarRobot([((at.real - 0.1, at.imag - 0.1, 0), (at.real + 0.1, at.imag + 0.1, 1)) for (at,) in corners])
    for _ in range(10):
        robot.drive(Velocity(rng.uniform(0.1, 0.5), rng.uniform(-0.6, 0.6)), 1.4)
    assert robot.least_gap() > RADIUS


@pytest.mark.parametrize("change", [{"beams": 0}, {"spacing": 0}, {"spacing": math.nan}, {"farthest": 0}])
def test_a_scan_whose_fields_were_not_filled_in_is_refused(change):
    with pytest.raises(SnapNavError, match="make no sense"):
        Lidar(**vars(LIDAR) | change)
