"""The navigator and the surveyor, on a point that carries a lidar among thin walls. Points are x + iy."""

import cmath
import math
from itertools import pairwise

import numpy as np
import pytest

from snapnav_common.camera import Lidar
from snapnav_common.command import Cause
from snapnav_common.errors import SnapNavError
from snapnav_common.guard import GuardSettings
from snapnav_common.motion import Pose
from snapnav_common.report import Report
from snapnav_planner.grid import BLOCKED, FREE, MOVES, UNSEEN
from snapnav_planner.navigation import wayfinder
from snapnav_planner.navigation.errand import Errand
from snapnav_planner.navigation.navigator import Navigator, NavigatorSettings, check_goal
from snapnav_planner.navigation.surveyor import Surveyor
from snapnav_planner.network import Plan, load_model

LIDAR = Lidar(360, -math.pi, math.tau / 360, 0.1, 5.0)
TRAP = (1 + 2j, 4 + 2j, 4 - 2j, 1 - 2j)
HALL = (-3 - 4j, 12 - 4j, 12 + 4j, -3 + 4j, -3 - 4j)


def box(middle, half):
    return tuple(middle + half * corner for corner in (1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j, 1 + 1j))


class Rover:
    """It goes straight to a point 10 cm along each way. Its odometry is off by the `bias` in distances and turns."""

    def __init__(self, *walls, bias=(1, 1), matching=True):
        self.walls, self.bias, self.time, self.nearest = list(walls), bias, 0.0, math.inf
        self.pose = self.odometry = Pose(0, 0, 0)
        self.driven_learned = 0.0
        self.surveyor, self.trail = Surveyor(GuardSettings(), self.odometry, matching), [0j]
        self.look()

    def look(self):
        ends = np.array([pair for wall in self.walls for pair in pairwise(wall)]).reshape(-1, 2)
        a, b = self.pose.local(ends).T[..., None] / np.exp(1j * (-math.pi + LIDAR.spacing * np.arange(360)))
        crossing = a.imag * b.imag < 0
        ranges = np.where(crossing, (a * b.conj()).imag / np.where(crossing, a.imag - b.imag, 1), np.inf)
        depth = np.where(ranges > 0, ranges, np.inf).min(axis=0, initial=np.inf).astype(np.float32)
        self.nearest = min(self.nearest, depth.min())
        self.surveyor.observe(depth, LIDAR, self.odometry)

    def move(self, ahead, turn):
        self.pose = self.pose.then(Pose(ahead, 0, 0)).then(Pose(0, 0, turn))
        self.odometry = self.odometry.then(Pose(ahead * self.bias[0], 0, 0)).then(Pose(0, 0, turn * self.bias[1]))
        self.time += 0.2
        self.trail.append(self.pose.point)
        self.look()

    def go(self, goal, yaw=math.nan, model=None, steps=1500):
        localiser = self.surveyor.localiser
        self.navigator = Navigator(self.surveyor.chart, localiser.pose, Pose(goal.real, goal.imag, yaw), model)
        return self.go_on(steps)

    def go_on(self, steps=1500):
        for _ in range(steps):
            before, learned = self.navigator.driven, self.navigator.wayfinder.learned
            step = self.navigator.step(self.time, self.surveyor.localiser.pose)
            self.driven_learned += learned * (self.navigator.driven - before)
            if step.ended is not None:
                return step.ended, step.message
            way = step.way[np.abs(step.way).argmin() :] if len(step.way) else step.way
            bearing = cmath.phase(way[min(2, len(way) - 1)]) if len(way) else 0.15 * step.spin
            self.move(0.1 * (len(way) and abs(bearing) < 0.3), np.clip(bearing, -0.2, 0.2))
        return None


def state_at(chart, point):
    return chart.known[chart.cell(point)]


def test_the_chart_closes_what_the_robot_cannot_fit_in_and_opens_it_when_the_obstacle_has_gone():
    rover = Rover(box(1.5, 0.2))
    chart = rover.surveyor.chart
    assert [state_at(chart, point) for point in (0.6, 1.2, 2.5)] == [FREE, BLOCKED, UNSEEN]
    rover.walls = [HALL]
    rover.look()
    assert state_at(chart, 1.2) == FREE


def test_the_chart_keeps_what_it_saw_when_it_is_laid_round_a_far_goal_and_drops_what_it_has_left():
    chart = Rover(box(1.5, 0.2)).surveyor.chart
    chart.cover(0j, -60 + 30j)
    assert [state_at(chart, point) for point in (0.6, 1.2, -60 + 30j)] == [FREE, BLOCKED, UNSEEN]
    chart.cover(-60 + 30j)
    assert (len(chart.obstacles(0j, 10)), (chart.known == UNSEEN).all()) == (0, True)


@pytest.mark.parametrize("learned", [True, False])
def test_it_leaves_a_trap_keeps_its_distance_and_ends_facing_as_the_goal_does(learned):
    rover = Rover(TRAP, HALL)
    assert rover.go(8 + 0j, yaw=2.0, model=load_model() if learned else None) == (Cause.NONE, "")
    assert abs(rover.pose.point - 8) < 0.25
    assert abs(math.remainder(rover.pose.yaw - 2.0, math.tau)) < 0.25
    assert rover.nearest > 0.35
    assert rover.driven_learned == pytest.approx(learned * rover.navigator.driven, rel=0.2)


@pytest.mark.parametrize(("width", "through"), [(0.75, True), (0.45, False)])
@pytest.mark.parametrize("offset", [0.0, 0.05, 0.1])
def test_it_takes_a_doorway_only_if_it_fits_wherever_the_cells_lie(width, through, offset):
    rover = Rover((2 - 3j, 2 + 1j * (offset - width / 2)), (2 + 1j * (offset + width / 2), 2 + 3j))
    assert rover.go(4 + 0j)[0] is Cause.NONE
    assert (np.abs(np.imag(rover.trail)).max() < 1) == through


@pytest.mark.parametrize("moves", [[(0, 1)], [(1, 0), (-1, 0)]], ids=["into the wall", "a loop"])
def test_a_network_that_goes_wrong_hands_over_to_dstar(monkeypatch, moves):
    def bad_plan(model, known, goal):
        scores = np.zeros((8, *known.shape), np.float32)
        for index, move in enumerate(moves):
            scores[MOVES.index(move), index :: len(moves)] = 1
        return Plan(scores, scores[0])

    monkeypatch.setattr(wayfinder, "plan", bad_plan)
    rover = Rover((1 - 1j, 1 + 1j))
    assert rover.go(1.8 + 0.6j, model=load_model())[0] is Cause.NONE
    assert rover.driven_learned < 0.2 * rover.navigator.driven


def test_a_robot_that_comes_round_to_where_it_was_is_led_by_dstar_for_a_while():
    navigator = Navigator(Rover().surveyor.chart, Pose(0, 0, 0), Pose(9, 0, 0), load_model())
    learned = []
    for step, x in enumerate((0, 0.5, 1, 0.5, 0, 1, 2, 3, 4, 5)):
        navigator.step(step, Pose(x, 0.3 * (step > 4), 0))
        learned.append(navigator.wayfinder.learned)
    assert learned == [True] * 4 + [False] * 3 + [True] * 3


@pytest.mark.parametrize(
    ("walls", "goal", "words"),
    [
        (box(4, 1.2), 4 + 0j, "no way to the goal"),
        (box(0, 1.5), 30 + 0j, "no way to the goal"),
        ((3 - 3j, 3 + 3j), 3 + 0j, "too near an obstacle"),
    ],
    ids=["goal shut in", "robot shut in", "goal in a wall"],
)
def test_an_unreachable_goal_ends_with_that_cause(walls, goal, words):
    cause, message = Rover(walls).go(goal)
    assert cause is Cause.UNREACHABLE
    assert words in message


@pytest.mark.parametrize("person", [box(3, 0.2), (2 - 0.5j, 2 + 0.5j)], ids=["on the goal", "across the way"])
def test_a_person_who_leaves_in_time_does_not_end_the_goal(person):
    rover = Rover((-1 - 0.5j, 4 - 0.5j, 4 + 0.5j, -1 + 0.5j, -1 - 0.5j), person)
    assert rover.go(3 + 0j, steps=100) is None
    del rover.walls[1]
    assert rover.go_on()[0] is Cause.NONE


def test_a_passer_by_does_not_drag_the_robots_place_along():
    rover = Rover()
    for step in range(40):
        rover.walls = [(-1 - 1j, 20 - 1j), (-1 + 1j, 20 + 1j), box(8 - 0.08 * step + 0.5j, 0.25)]
        rover.move(0.06, 0)
    assert rover.surveyor.localiser.pose.distance_to(rover.pose) < 0.03


def test_a_door_that_was_shut_when_last_seen_is_looked_at_again():
    rover = Rover(box(0, 1.5))
    rover.walls = []  # with nothing in range behind it, only forgetting can open it
    rover.surveyor.observe = lambda *_: rover.surveyor.localiser.move_to(rover.odometry)
    assert rover.go(5 + 0j)[0] is Cause.NONE


@pytest.mark.parametrize("goal", [101.0, math.nan, math.inf])
def test_a_goal_past_the_limit_is_refused(goal):
    with pytest.raises(SnapNavError, match="the limit is 100 m"):
        check_goal(0j, complex(goal))


@pytest.mark.parametrize(("matching", "least", "most"), [(True, 0, 0.3), (False, 0.6, 9)])
def test_matching_scans_makes_up_for_biased_odometry(matching, least, most):
    pillars = [box(complex(x, y), 0.3) for x in (0, 4, 8) for y in (-2, 2)]
    rover = Rover(HALL, *pillars, bias=(1.06, 0.9), matching=matching)
    for _ in range(16):
        rover.move(0, 0.2)
    assert rover.go(10 + 1j)[0] is Cause.NONE
    assert least < abs(rover.pose.point - (10 + 1j)) < most


@pytest.mark.parametrize(
    ("walls", "paused", "ended"), [((), False, Cause.BLOCKED), ((), True, None), ((box(0, 1),), True, None)]
)
def test_a_robot_that_gets_nowhere_ends_as_blocked_unless_it_is_paused(walls, paused, ended):
    surveyor, errand = Rover(*walls).surveyor, Errand(Pose(5, 0, 0), None, NavigatorSettings(), 0)
    for time in range(140):
        errand.report = Report(time, "paused" if paused else "")
        errand.advance(time, surveyor, Pose(0, 0, 0))
        if (step := errand.watch(time, "")).ended:
            break
    assert step.ended is ended


def test_a_silent_sensor_stops_the_robot_at_once_and_ends_the_goal_after_its_patience():
    errand = Errand(Pose(5, 0, 0), None, NavigatorSettings(patience=3), 0)
    errand.advance(0, Rover().surveyor, Pose(0, 0, 0))
    assert len(errand.watch(0, "").way)
    waiting = errand.watch(1, "silent")
    assert (len(waiting.way), waiting.message, waiting.ended) == (0, "silent", None)
    errand.report = Report(4)
    assert errand.watch(4, "silent").ended is Cause.SENSOR
