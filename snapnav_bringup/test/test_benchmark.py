import pytest

from snapnav_bringup.benchmark.bench import wilson_interval
from snapnav_bringup.benchmark.episode import Arena
from snapnav_bringup.benchmark.outcome import Outcome, judge
from snapnav_bringup.benchmark.setup import Setup
from snapnav_common.motion import Pose
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import paper


def outcomes(count, **setup):
    arena = Arena(Setup(**setup))
    return [arena.run(seed) for seed in range(count)]


def test_the_shipped_models_arrive():
    assert sum(result.outcome is Outcome.SUCCESS for result in outcomes(10)) >= 9


@pytest.mark.parametrize(
    "setup",
    [
        {"suite": "changed"},
        {"suite": "long"},
        {"fov": 87, "camera_height": 1.0},
        {"fov": 69, "camera_height": 0.2},
        {"speed": 0.5},
        {"controller": "drqn"},
    ],
    ids=str,
)
def test_it_arrives_in_other_worlds_and_on_other_robots(setup):
    assert sum(result.outcome is Outcome.SUCCESS for result in outcomes(3, **setup)) >= 2


def test_a_round_trip_ends_where_it_began():
    arena, moments = Arena(Setup("changed", round_trips=1)), []
    result = arena.run(1, moments.append)
    assert (result.outcome, result.driven > 1.7 * result.length) == (Outcome.SUCCESS, True)
    assert moments[-1].pose.distance_to(arena.scenario(1).course.start) < 0.5


def test_another_worlds_snapshots_do_not_lead_to_the_goal():
    assert {result.outcome for result in outcomes(4, foreign=True)} <= {Outcome.GAVE_UP, Outcome.TIMEOUT}


@pytest.mark.parametrize("policy", ["random", "forward"])
def test_the_guard_keeps_a_heedless_policy_from_contact_while_it_covers_ground(policy):
    results = outcomes(25, commander="oracle", controller=policy)
    assert Outcome.CONTACT not in {result.outcome for result in results}
    assert sum(result.driven for result in results) > 25 * 2


def test_teaching_gives_one_snapshot_for_each_turn_and_no_leg_hints():
    arena = Arena(Setup(commander="oracle", controller="forward"))
    for seed in range(20):
        route = arena.route(seed)
        assert [s.command for s in route.snapshots[:-1]] == [corner.command for corner in paper(seed).course.corners]
        assert ({(s.leg, s.angle) for s in route.snapshots}, route.start) == ({(None, None)}, None)


@pytest.mark.parametrize(("short_by", "expected"), [(0.45, Outcome.SUCCESS), (0.55, Outcome.WRONG_STOP)])
def test_arrival_only_counts_within_half_a_metre(short_by, expected):
    scenario, simulator = paper(0), Simulator()
    goal = Pose(*scenario.course.waypoints[-1], scenario.course.headings[-1])
    simulator.place(0, scenario.world, goal.then(Pose(-short_by, 0, 0)), 0)
    assert judge(simulator, scenario.course, Outcome.SUCCESS) == (expected, pytest.approx(short_by))


def test_wilson_intervals_match_newcombes_examples():
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
