import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from scene import Robot, rays

from snapnav_common.camera import Camera
from snapnav_common.guard import GuardSettings, Hold
from snapnav_common.guard.footprint import Footprint
from snapnav_common.guard.scan import Scanner
from snapnav_common.guard.surroundings import Surroundings
from snapnav_common.motion import PAPER_ACTIONS, RADIUS, STILL, Pose, Velocity

FORWARD, SPIN = Velocity(0.3, 0), Velocity(0, 0.5)
WALL = ((1.5, -5, 0), (2, 5, 2))
MOUNTINGS = [
    {},
    {"camera": Camera.from_fov(106, 60, (87, 58)), "camera_height": 0.2, "min_depth": 0.3},
    {"camera": Camera.from_fov(128, 72, (69, 42)), "camera_height": 1.0, "camera_pitch": 0.53, "camera_x": -0.08},
    {"camera": Camera.from_fov(96, 72, (87, 71)), "camera_height": 0.2},  # its nearest floor is too near to measure
]


@pytest.mark.parametrize("mounting", MOUNTINGS)
@pytest.mark.parametrize(
    "obstacle",
    [WALL, ((1.5, -0.1, 0), (1.6, 0.1, 0.05)), ((1.5, 0.05, 0), (1.53, 0.08, 0.7)), ((1.5, -1, 0.33), (2.3, 1, 0.38))],
    ids=["wall", "book", "chair leg", "table top"],
)
def test_it_drives_up_to_an_obstacle_and_stops_short(obstacle, mounting):
    robot = Robot([obstacle], **mounting)
    assert robot.drive(FORWARD, 10).velocity == STILL
    assert RADIUS + 0.03 < robot.least_gap() < 0.5


@pytest.mark.parametrize("mounting", MOUNTINGS)
def test_the_floor_and_what_is_overhead_do_not_slow_it(mounting):
    robot = Robot([((1, -1, 1.15), (2, 1, 1.3))], **mounting)
    robot.drive(FORWARD, 10)
    assert robot.pose.x > 2.85


def test_holes_and_edges_do_not_lift_the_floor_of_a_high_camera():
    camera, rng = Camera.with_square_pixels(160, 120, 87), np.random.default_rng(0)
    robot = Robot([((1, 0.5, 0), (1.1, 0.9, 1.2))], camera, camera_height=1.0, camera_pitch=0.28)
    scanner = Scanner(camera, robot.guard.settings)
    for _ in range(20):
        marked = scanner.scan(robot.see() * (rng.random((120, 160)) > 0.05)).obstacles
        assert np.abs(marked - (1.05 + 0.7j)).max() < 0.3


def test_it_does_not_creep_into_the_side_of_a_box_that_it_never_saw():
    robot = Robot([((1, 0.27, 0), (3, 0.8, 1))])
    robot.drive(FORWARD, 4)
    robot.see = lambda: np.where(np.arange(96) < 44, 0, Robot.see(robot)).astype(np.float32)
    robot.drive(Velocity(0.05, 0.02), 40)
    assert robot.least_gap() > RADIUS + 0.01


def test_a_pitch_that_is_two_degrees_off_does_not_make_the_floor_an_obstacle():
    for error in (-0.035, 0.035):
        robot, truth = Robot([]), Robot([], camera_pitch=error)
        robot.see = truth.see
        assert robot.drive(FORWARD, 5) == (FORWARD, Hold.NONE, pytest.approx([]))


@pytest.mark.parametrize("mounting", MOUNTINGS)
@pytest.mark.parametrize("drop", [0.08, 0.5, 50], ids=["step", "platform", "too deep to measure"])
def test_a_drop_is_an_obstacle(drop, mounting):
    robot = Robot([], floor=[((-5, -5, -1), (2, 5, 0)), ((2, -20, -99), (20, 20, -drop))], **mounting)
    assert robot.drive(FORWARD, 10).velocity == STILL
    assert 0.5 < robot.pose.x < 2 - RADIUS + 0.02


def test_it_remembers_an_obstacle_that_is_beside_it():
    robot = Robot([((1.0, 0.26, 0), (1.2, 0.5, 0.1))])
    robot.drive(FORWARD, 3.8)
    robot.drive(SPIN, 3.2)
    assert robot.drive(FORWARD, 3).hold is Hold.OBSTACLE
    assert robot.least_gap() > RADIUS + 0.03


@pytest.mark.parametrize("wanted", [Velocity(-0.2, 0), Velocity(0.15, 0.5)])
def test_from_the_start_it_only_goes_straight_ahead(wanted):
    robot = Robot([((-0.4, -0.3, 0), (-0.2, 0.3, 1)), ((0.12, 0.21, 0), (0.3, 0.4, 1))])
    robot.drive(wanted, 3)
    assert robot.least_gap() > RADIUS


@pytest.mark.parametrize("turn_error", [-0.13, 0.13])
@pytest.mark.parametrize("distance_error", [-0.06, 0.06])
def test_it_allows_for_odometry_that_errs_on_a_sidestep_and_turns_back(turn_error, distance_error):
    surroundings, true, odometry = Surroundings(), Pose(0, 0, 0), Pose(0, 0, 0)
    surroundings.remember(np.array([0.3 + 0.5j]), 0.1, False, 0.0)
    for metres, turn in [(0, 1.5), (0.5, 0), (0, -1.5)]:
        true = true.then(Pose(metres, 0, turn))
        odometry = odometry.then(Pose(metres / (1 + distance_error), 0, turn / (1 + turn_error)))
        surroundings.move_to(odometry)
    really_at = Pose(0.3, 0.5, 0).relative_to(true).point
    assert abs(surroundings.points()[0] - really_at) > 0.07
    assert np.abs(surroundings.obstacles() - really_at).min() < 0.005


@pytest.mark.parametrize("end", np.arange(1.6, 1.8, 0.03))
def test_a_surface_seen_at_a_glancing_angle_is_not_taken_to_end_early(end):
    robot = Robot([((1, 0.4, 0), (end, 1, 1))], Camera.from_fov(160, 120))
    obstacles = Scanner(robot.camera, robot.guard.settings).scan(robot.see()).obstacles
    assert end - 0.02 < obstacles.real.max() < end + 0.1
    assert obstacles.imag.min() > 0.38


def test_it_does_not_back_into_what_it_has_not_seen():
    robot = Robot([])
    assert robot.drive(Velocity(-0.2, 0), 2).hold is Hold.UNSEEN
    assert robot.pose.x > -0.03


def test_parked_facing_a_wall_it_is_blind_but_may_turn_and_leave():
    robot = Robot([((0.25, -5, 0), (1, 5, 2))])
    assert robot.drive(FORWARD, 1)[:2] == (STILL, Hold.BLIND)
    assert robot.drive(SPIN, 8.6).velocity == SPIN
    robot.drive(Velocity(0, -0.5), 2.4)  # it has now looked past both of its shoulders
    robot.drive(FORWARD, 3)
    assert robot.pose.x < -0.6


def test_mostly_invalid_depth_is_blind_even_where_the_way_was_seen_free():
    robot = Robot([((6, -5, 0), (7, 5, 3))])
    robot.drive(FORWARD, 2)
    depth = robot.see()
    robot.see = lambda: depth * (np.random.default_rng(0).random(depth.shape) < 0.3)
    assert robot.drive(FORWARD, 0.2)[:2] == (STILL, Hold.BLIND)


def test_a_leg_that_steps_in_too_near_to_measure_stops_it_until_it_goes():
    robot = Robot([])
    robot.drive(FORWARD, 2)
    robot.boxes = [((robot.pose.x + 0.36, -0.05, 0), (robot.pose.x + 0.44, 0.05, 1))]
    assert robot.drive(FORWARD, 2).velocity == STILL
    assert robot.least_gap() > RADIUS
    robot.boxes = []
    assert robot.drive(FORWARD, 1).velocity == FORWARD


@pytest.mark.parametrize("seconds", [1, 6], ids=["from afar", "from too near to measure"])
def test_a_person_who_has_left_is_forgotten_though_nothing_behind_is_in_range(seconds):
    robot = Robot([((1.2, -0.06, 0), (1.4, 0.06, 1.7))])
    robot.drive(FORWARD, seconds)
    robot.boxes = []
    robot.drive(FORWARD, 6)
    assert robot.pose.x > 1.8


def test_a_thin_bar_is_remembered_though_the_floor_shows_under_it():
    robot = Robot([((1.5, -1, 0.27), (1.52, 1, 0.33))])
    assert robot.drive(FORWARD, 10).velocity == STILL
    assert robot.least_gap() > RADIUS + 0.03


def test_a_dead_band_at_the_pictures_edge_is_not_an_obstacle():
    robot = Robot([])
    depth = robot.see()
    depth[:, :7] = depth[-2:] = 0
    robot.see = lambda: depth
    assert robot.drive(FORWARD, 3).velocity == FORWARD


def test_what_the_bumper_felt_is_remembered():
    robot = Robot([])
    robot.drive(FORWARD, 1)
    robot.drive(STILL, 1)
    robot.guard.feel()
    assert robot.drive(FORWARD, 1)[:2] == (STILL, Hold.OBSTACLE)


def test_a_long_robot_does_not_swing_its_corner_into_a_wall():
    outline = "[[0.35, 0.15], [-0.1, 0.15], [-0.1, -0.15], [0.35, -0.15]]"
    robot = Robot([((-1, 0.3, 0), (9, 1, 2))], footprint=outline, camera_x=0.3)
    robot.drive(FORWARD, 4)
    assert robot.drive(SPIN, 4).velocity == STILL
    assert robot.pose.x > 1
    assert 0.2 < robot.pose.then(Pose(0.35, 0.15, 0)).y < 0.28


def test_a_polygons_gaps_are_distances_and_negative_inside():
    square = Footprint(0, "[[0.2, 0.2], [0.2, -0.2], [-0.2, -0.2], [-0.2, 0.2]]")
    assert square.gaps(np.array([0.5, 0.5 + 0.6j, 0.15j])) == pytest.approx([0.3, 0.5, -0.05])


@pytest.mark.parametrize(
    "text",
    ["round", "[[1, 0]]", "[[0.1, 0.1], [0.2, 0.1], [0.2, 0.2]]", "[[0.2, 0.2], [0, 0.05], [-0.2, 0.2], [0, -0.2]]"],
)
def test_a_footprint_that_is_not_convex_round_the_axle_is_refused(text):
    with pytest.raises(ValidationError, match="it should be"):
        GuardSettings(footprint=text)


velocities = st.builds(Velocity, st.floats(-5, 5), st.floats(-5, 5))


@given(st.lists(velocities, min_size=1, max_size=6))
@settings(max_examples=30)
def test_speed_and_acceleration_stay_within_their_limits(wishes):
    robot = Robot([], max_speed=0.25, max_turn_rate=0.4, max_acceleration=0.5, max_turn_acceleration=1.0)
    for wanted in wishes:
        last, sent = robot.velocity, robot.drive(wanted, 0.2).velocity
        assert abs(sent.linear) <= min(0.25, abs(last.linear) + 0.1) + 1e-9
        assert abs(sent.angular) <= min(0.4, abs(last.angular) + 0.2) + 1e-9


@st.composite
def furniture(draw):
    x, y = draw(st.floats(0.5, 2)), draw(st.floats(-1.2, 1))
    return (x, y, 0), (x + draw(st.floats(0.1, 0.8)), y + draw(st.floats(0.1, 0.8)), draw(st.floats(0.2, 1.5)))


@given(
    st.lists(furniture(), min_size=1, max_size=4),
    st.lists(st.sampled_from(PAPER_ACTIONS) | velocities, min_size=6, max_size=6),
)
@settings(max_examples=40)
def test_no_sequence_of_wishes_makes_it_touch_anything(boxes, wishes):
    robot = Robot(boxes)
    for wanted in (FORWARD, *wishes):
        robot.drive(wanted, 2)
    assert robot.least_gap() > RADIUS


D415 = Camera(1280, 720, 925, 925, 639.5, 359.5)
ON_THE_ROBOT = {"camera_height": 0.5, "camera_pitch": math.radians(6)}
DRIVABLE, OBSTACLE = 1, 2


def real_frame(data, number):
    """Depth, its labels, and each pixel's place ahead of, left of and above the floor under the camera."""
    millimetres, labels = (
        cv2.imread(str(data / f"depth/gmrpd_samples/sample{number}_{name}.png"), -1) for name in ("depth_u16", "label")
    )
    depth = (millimetres * (millimetres != 65535) / 1000).astype(np.float32)
    return depth, labels, rays(D415, ON_THE_ROBOT["camera_pitch"]) * depth[..., None] + (0, 0, 0.5)


def labelled_obstacles(depth, labels, points):
    count, parts = cv2.connectedComponents((labels == OBSTACLE).astype(np.uint8))
    return [points[(parts == part) & (depth > 0) & (depth < 3.5)] for part in range(1, count)]


@pytest.mark.parametrize(("number", "expected"), [(1, 1), (2, 2)])
def test_it_marks_small_obstacles_in_real_depth_and_not_their_floor(data, number, expected):
    depth, labels, points = real_frame(data, number)
    scan = Scanner(D415, GuardSettings(**ON_THE_ROBOT)).scan(depth)
    places = [complex(*np.median(part[:, :2], axis=0)) for part in labelled_obstacles(depth, labels, points)]
    distances = np.abs(scan.obstacles[:, None] - places)
    assert (distances.min(axis=0) < 0.15).sum() == expected
    # Whatever else is marked lies, in the picture, off the drivable floor: on a wall, a hedge or a kerb.
    others = distances.min(axis=1) > 0.3
    turned = (scan.obstacles.real + 1j * (0.5 - scan.heights)) * np.exp(-1j * ON_THE_ROBOT["camera_pitch"])
    rows, columns = D415.cy + D415.fy * turned.imag / turned.real, D415.cx - D415.fx * scan.obstacles.imag / turned.real
    assert DRIVABLE not in labels[rows[others].astype(int), columns[others].astype(int)]
    assert not scan.blind


@pytest.mark.parametrize(("number", "which"), [(1, 0), (2, 0), (2, 1)], ids=["bottle", "brick", "stone"])
def test_it_stops_on_an_approach_to_a_real_small_obstacle(data, number, which):
    depth, labels, points = real_frame(data, number)
    part = labelled_obstacles(depth, labels, points)[which]
    middle = np.median(part, axis=0)
    around = points[(labels == DRIVABLE) & (np.linalg.norm(points[..., :2] - middle[:2], axis=-1) < 0.5)]
    part = part - (0, middle[1], np.median(around[:, 2]))
    # A box as large as the measured points, straight ahead.
    low, high = np.quantile(part[part[:, 2] > 0.02], (0.05, 0.95), axis=0)
    robot = Robot([((*low[:2], 0), high)], D415.resized(160, 90), **ON_THE_ROBOT)
    assert robot.drive(FORWARD, 14).velocity == STILL
    assert RADIUS + 0.02 < robot.least_gap() < 0.5
