import math

import pytest

from snapnav_common.freshness import FrameInput, Input, OdometryInput, Timekeeper
from snapnav_common.motion import Pose


@pytest.fixture
def keeper():
    return Timekeeper()


def feed(keeper, seconds, send, period=0.1):
    """Call `send(time)` for a while, and return its last answer."""
    for _ in range(round(seconds / period)):
        keeper.now += period
        answer = send(keeper.now)
    return answer


@pytest.mark.parametrize("skew", [0, 300, -300])
def test_an_input_is_fresh_until_it_stops_however_far_off_its_clock_is(keeper, skew):
    source = Input("odom", keeper)
    assert source.problem() == "nothing has come on odom"
    assert feed(keeper, 2, lambda now: source.accept(1000 + now + skew))
    keeper.now += 0.35
    assert not source.problem()
    keeper.now += 0.05
    assert source.problem() == "odom has gone silent"


def test_a_repeated_stamp_is_not_fresh(keeper):
    source = Input("odom", keeper)
    assert not feed(keeper, 1, lambda _: source.accept(5.0))
    assert source.problem() == "odom repeats its stamp"


def test_a_backlog_is_late_though_it_keeps_coming(keeper):
    source = Input("depth", keeper)
    feed(keeper, 1, lambda now: source.accept(500 + now))
    assert not feed(keeper, 2, lambda now: source.accept(501 + (now - 1) / 2))
    assert "late" in source.problem()
    assert feed(keeper, 0.1, lambda now: source.accept(500 + now))


def test_a_clock_that_drifts_or_is_set_back_is_followed(keeper):
    source = Input("odom", keeper)
    assert feed(keeper, 600, lambda now: source.accept(900 + 0.99 * now))
    assert feed(keeper, 0.2, lambda now: source.accept(100 + now))


def test_the_same_frame_is_frozen_only_once_the_robot_has_moved(keeper):
    camera = FrameInput("colour", keeper)
    assert feed(keeper, 10, lambda now: camera.accept_frame(now, 7, Pose(now / 1000, 0, 0)))
    assert not feed(keeper, 1, lambda now: camera.accept_frame(now, 7, Pose(0.02, 0, 0)))
    assert "same frame" in camera.problem()
    assert feed(keeper, 0.1, lambda now: camera.accept_frame(now, 8, Pose(0.02, 0, 0)))
    assert feed(keeper, 1, lambda now: camera.accept_frame(now, None, Pose(now, 0, 0)))


def test_odometry_must_move_when_the_robot_is_driven(keeper):
    odometry = OdometryInput("odom", keeper)
    assert feed(keeper, 5, lambda now: odometry.accept_pose(now, Pose(0, 0, 0)))
    odometry.expect_motion(True)
    assert feed(keeper, 0.5, lambda now: odometry.accept_pose(now, Pose(0, 0, 0)))
    assert feed(keeper, 0.1, lambda now: odometry.accept_pose(now, Pose(0.01, 0, 0)))
    feed(keeper, 0.5, lambda now: odometry.accept_pose(now, Pose(0.01, 0, 0)))
    assert "stands still" in odometry.problem()


def test_odometry_stays_continuous_through_a_reset_and_a_nan(keeper):
    odometry = OdometryInput("odom", keeper)
    for pose in (Pose(5, 0, math.pi / 2), Pose(math.nan, 0, 0), Pose(0, 0, 0), Pose(0.05, 0, 0)):
        feed(keeper, 0.1, lambda now, pose=pose: odometry.accept_pose(now, pose))
    assert odometry.pose == pytest.approx((5, 0.05, math.pi / 2))


@pytest.mark.parametrize(("camera_clock", "expected"), [(0, 1.8), (300, 2.0)])
def test_a_frame_gets_the_pose_of_its_stamp_where_the_clocks_are_one(keeper, camera_clock, expected):
    odometry, camera = OdometryInput("odom", keeper), Input("depth", keeper)
    feed(
        keeper,
        2,
        lambda now: (
            odometry.accept_pose(50 + now, Pose(now / 10, 0, 0)),
            camera.accept(50 + camera_clock + now - 0.2),
        ),
    )
    assert odometry.pose_for(camera).x == pytest.approx(expected / 10)


@pytest.mark.parametrize("simulated", [False, True])
@pytest.mark.parametrize("jump", [-3600, 3600])
def test_a_clock_jump_makes_inputs_stale_for_a_moment_and_no_longer(keeper, simulated, jump):
    source = Input("odom", keeper)
    keeper.update(5000, 0, simulated)
    source.accept(5000)
    assert keeper.update(5000.05 + jump, 0.05, simulated) < 1
    assert source.problem()
    keeper.update(5000.1 + jump, 0.1, simulated)
    assert source.accept(5000.1)


def test_time_goes_on_when_a_simulated_clock_stops(keeper):
    times = [keeper.update(7.0, step * 0.05, simulated=True) for step in range(41)]
    assert times[7] == 0
    assert times[8] > 0.38
    assert times[40] == pytest.approx(2, abs=0.05)


def test_a_driver_that_restarts_from_zero_after_a_silence_has_not_moved_the_robot(keeper):
    odometry = OdometryInput("odom", keeper)
    feed(keeper, 0.1, lambda now: odometry.accept_pose(now, Pose(8, 0, 0)))
    feed(keeper, 5, lambda now: odometry.accept_pose(now, Pose(0, 0, 0)), period=5)
    assert odometry.pose == (8, 0, 0)
