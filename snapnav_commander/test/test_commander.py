"""The commander's logic, on a matcher that reads each picture's place off its first pixel."""

import dataclasses

import numpy as np
import pytest

from snapnav_commander.commander import Commander, CommanderSettings, Observation
from snapnav_commander.encoded_route import EncodedRoute
from snapnav_commander.matcher import Comparison
from snapnav_commander.mission import Mission
from snapnav_commander.replay import decisions as replayed
from snapnav_commander.replay import replay
from snapnav_commander.start_search import StartSearch
from snapnav_common.command import Cause, Command
from snapnav_common.motion import Pose
from snapnav_common.report import Report
from snapnav_common.route import Route, Snapshot

LEFT, RIGHT, STOP, FORWARD = Command.LEFT, Command.RIGHT, Command.STOP, Command.FORWARD


class PlaceReader:
    slots = 2

    def blank_state(self):
        return np.zeros(2, np.float32)

    def compare(self, picture, snapshots, state, share):
        """A place that is off by a fraction is that much less like the snapshot, and does not fire it."""
        like = (1 - np.abs(snapshots - picture[0])).clip(0)
        heading = np.full(2, picture[-1])
        return Comparison(like == 1, like, like, 0 * like, heading, 0 * like + 0.2, np.full((2, 2), 0.1), state)


def commander(*snapshots, start=None, **settings):
    """Each snapshot is its place, its command, and perhaps `ahead` and `leg`."""
    route = Route("r", tuple(Snapshot(b"", command, "", *rest) for _, command, *rest in snapshots))
    return Commander(
        PlaceReader(),
        EncodedRoute(route, np.array([place for place, *_ in snapshots]), start),
        CommanderSettings(**settings),
    )


def drive(commander, sights, wall=2000):
    """Decisions by the centimetre, every 5 cm up to the end. `sights` maps centimetres to the place seen from there for
    the next 15. At the `wall` the robot stands obstructed while time goes on."""
    decisions = {}
    for at in range(0, 2000, 5):
        seen = np.array([next((sights[near] for near in (at, at - 5, at - 10) if near in sights and at <= wall), 0), 0])
        decisions[at] = commander.step(Observation(at / 25, seen, Pose(min(at, wall) / 100, 0, 0), at > wall))
        if decisions[at].ended is not None:
            break
    return decisions


def span(decisions, command):
    places = [at for at, decision in decisions.items() if decision.command is command]
    return places[0], places[-1]


@pytest.mark.parametrize(("ahead", "expected"), [(None, (200, 250)), (3.0, (350, 450)), (0.2, (200, 228))])
def test_a_turn_is_commanded_in_the_window_before_its_junction(ahead, expected):
    assert span(drive(commander((1, LEFT, ahead), (2, STOP)), {200: 1}), LEFT) == pytest.approx(expected, abs=15)


def test_it_stops_ahead_of_the_last_picture_and_reports_arrival():
    decisions = drive(commander((1, STOP, 1.0)), {200: 1})
    assert max(decisions) == pytest.approx(295, abs=10)
    assert (decisions[max(decisions)].ended, decisions[max(decisions)].next_snapshot) == (Cause.NONE, 1)


def fired(decisions):
    return {at // 50 * 50: decision.fired for at, decision in decisions.items() if decision.fired is not None}


def test_each_snapshot_fires_once_and_in_order_though_a_junction_is_used_twice():
    route = commander((1, LEFT), (2, LEFT), (1, RIGHT), (3, STOP))
    assert fired(drive(route, {50: 3, 100: 1, 105: 1, 400: 2, 700: 1, 900: 3})) == {100: 0, 400: 1, 700: 2, 900: 3}


def test_the_next_snapshot_cannot_fire_before_the_last_ones_junction():
    assert fired(drive(commander((1, LEFT), (2, STOP)), {100: 1, 150: 2, 300: 2})) == {100: 0, 300: 1}


def test_one_snapshots_match_is_not_reported_as_the_next_ones():
    decisions = drive(commander((1, LEFT), (2, STOP)), {200: 1}).values()
    assert {decision.confidence for decision in decisions if decision.next_snapshot and decision.fired is None} == {0}


def test_a_missed_snapshot_is_skipped_when_the_one_after_it_is_certain():
    assert fired(drive(commander((1, LEFT), (2, RIGHT), (3, STOP)), {400: 2, 700: 3})) == {400: 1, 700: 2}


def firing(decisions):
    """Where the first snapshot fired, and how far ahead its junction then was."""
    return next(((at, d.aim.junction) for at, d in decisions.items() if d.fired == 0), None)


@pytest.mark.parametrize(("match", "wait"), [(0.7, 3), (0.4, 6.5), (0.21, 10)])
def test_at_a_dead_end_it_takes_the_turn_that_it_nearly_recognised_and_the_later_the_less_sure(match, wait):
    at, junction = firing(drive(commander((1, LEFT), (2, STOP)), {100: 1.7, 300: 2 - match}, wall=450))
    assert (at, junction) == (pytest.approx(450 + 25 * wait, abs=10), pytest.approx(-0.45, abs=0.1))


def test_only_after_a_long_wait_does_it_go_far_back_and_only_for_a_likely_place():
    at, junction = firing(drive(commander((1, LEFT), (2, STOP)), {100: 1.3}, wall=700))
    assert (at, junction) == (pytest.approx(700 + 25 * 15, abs=10), pytest.approx(-4.95, abs=0.1))
    assert firing(drive(commander((1, LEFT), (2, STOP)), {100: 1.6}, wall=700)) is None


def test_when_the_leg_runs_out_it_turns_back_to_a_near_miss_at_the_right_distance_and_no_other():
    at, junction = firing(drive(commander((1, LEFT, 0.5, 6.0), (2, STOP)), {590: 1.6}))
    assert (at, junction) == (pytest.approx(690, abs=10), pytest.approx(-0.45, abs=0.15))
    assert firing(drive(commander((1, LEFT, 0.5, 6.0), (2, STOP)), {400: 1.1})) is None


@pytest.mark.parametrize(
    ("seen", "wall", "arrives"), [(1, 380, True), (1, 340, False), (1.2, 420, True), (1.6, 420, False)]
)
def test_held_up_at_the_goal_it_arrives_if_it_is_near_enough_and_sure_enough(seen, wall, arrives):
    decisions = drive(commander((1, STOP, 1.0)), {300: seen}, wall)
    assert (decisions[max(decisions)].ended is Cause.NONE) == arrives


def test_it_passes_on_where_the_next_snapshot_seems_to_be_and_a_turns_angle():
    decisions = drive(commander((1, RIGHT, 1.0, None, 60.0), (2, STOP)), {100: 1.1, 300: 1})
    assert decisions[120].aim.sighting[:3] == pytest.approx((-0.15, 0.3, 0), abs=0.06)
    assert decisions[200].aim.sighting is None
    assert decisions[330].aim[:2] == pytest.approx((0.75, np.pi / 3), abs=0.06)


def test_a_leg_rules_out_a_look_alike_that_comes_far_too_soon():
    assert fired(drive(commander((1, STOP, None, 10.0)), {100: 1, 950: 1})) == {950: 0}


@pytest.mark.parametrize(("leg", "limit"), [(4.0, 700), (None, 1200)])
def test_it_is_lost_when_a_snapshot_does_not_come(leg, limit):
    decisions = drive(commander((1, STOP, None, leg), max_leg=12), {})
    last = decisions[max(decisions)]
    assert max(decisions) == pytest.approx(limit, abs=5)
    assert (last.command, last.ended) == (STOP, Cause.LOST)
    assert "snapshot 0" in last.message


def test_with_a_start_picture_it_turns_on_the_spot_until_it_faces_it():
    guide = commander((1, STOP), start=np.array(9))
    views = ((0, -1), (1, -0.6), (9, 0.35), (9, -0.3), (9, 0.05))
    decisions = [guide.step(Observation(i, np.array(view), Pose(0, 0, view[1]))) for i, view in enumerate(views)]
    assert [d.command for d in decisions] == [LEFT, LEFT, RIGHT, LEFT, FORWARD]
    assert [d.on_the_spot for d in decisions] == [True] * 4 + [False]
    assert {d.sight(None).match for d in decisions} == {0}


def test_a_full_turn_without_the_start_picture_ends_the_goal():
    guide = commander((1, STOP), start=np.array(9))
    decisions = [guide.step(Observation(i / 5, np.zeros(2), Pose(0, 0, i / 10))) for i in range(90)]
    assert decisions[60].ended is None
    assert "not at this route's start" in decisions[-1].message


def test_a_doubtful_start_is_only_taken_as_the_best_of_a_full_turn():
    search, yaw = StartSearch(), 0.0
    while search.command:
        search.turn(yaw)
        search.see({10: 0.5, 40: 0.8}.get(round(10 * yaw), 0.0), 0.0)
        yaw += 0.1 if search.command is LEFT else -0.1
    assert (yaw, search.failed) == (pytest.approx(4, abs=0.25), False)


def test_a_replay_gives_the_frame_of_each_command_and_ends_at_the_stop():
    frames = [np.array([place, 0]) for place in (0, 1, 1, 2, 3, 1)]
    assert list(replay(commander((1, LEFT), (2, RIGHT), (3, STOP)), frames)) == [
        (0, LEFT, 1),
        (1, RIGHT, 3),
        (2, STOP, 4),
    ]


def ending(decision):
    return decision.ended, decision.message


def run_mission(seconds, camera_problem="", report=Report):
    mission = Mission(commander((1, STOP), patience=5), 0.0)
    for step in range(1, 10 * seconds):
        mission.report = report(step / 10)
        if mission.step(Observation(step / 10, np.zeros(2)), camera_problem).ended is not None:
            break
    return mission.decision


def test_a_mission_waits_for_its_camera_and_then_gives_up():
    assert run_mission(20)[:1] == (FORWARD,)
    assert (run_mission(4, "silent").command, run_mission(4, "silent").ended) == (STOP, None)
    assert ending(run_mission(6, "silent")) == (Cause.SENSOR, "silent")


def test_a_mission_ends_when_the_controller_fails_dies_or_never_comes():
    assert ending(run_mission(1, report=lambda time: Report(time, "wall", Cause.BLOCKED))) == (Cause.BLOCKED, "wall")
    assert run_mission(3, report=lambda _: Report(0.0)).ended is Cause.CONTROLLER
    assert [run_mission(seconds, report=lambda _: None).ended for seconds in (4, 6)] == [None, Cause.CONTROLLER]


def test_resuming_begins_with_that_snapshot_from_anywhere_on_its_leg():
    guide = commander((1, LEFT), (2, RIGHT, None, 10.0), (3, STOP))
    guide = Commander(PlaceReader(), dataclasses.replace(guide._encoded, resume_from=1))
    assert fired(drive(guide, {50: 1, 100: 2, 400: 3})) == {100: 1, 400: 2}


def test_footage_that_begins_past_the_start_is_not_told_to_turn():
    ((_, decision),) = replayed(commander((1, STOP), start=np.array(9)), [np.array([1.5, 0])])
    assert (decision.command, decision.sight(None).match) == (FORWARD, 0.5)


def test_a_stop_that_lies_beyond_its_picture_is_no_arrival_without_odometry():
    mission = Mission(commander((1, STOP, 1.5)), 0.0)
    mission.report = Report(0.1, "nothing has come on odom")
    assert mission.step(Observation(0.1, np.array([1, 0])), "").ended is Cause.SENSOR


def test_a_recognised_turn_stays_the_attended_one_until_its_junction():
    decisions = drive(commander((1, LEFT, 4.0), (2, STOP)), {100: 1})
    assert [decisions[at].approaching for at in (95, 120, 490, 510)] == [False, True, True, False]
