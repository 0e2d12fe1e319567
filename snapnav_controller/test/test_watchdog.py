import pytest

from snapnav_common.command import Cause, Command
from snapnav_controller.watchdog import LONGEST_PAUSE, State, Watchdog


@pytest.fixture
def watchdog():
    watchdog = Watchdog()
    assert watchdog.assess(0, "", 5).state is State.IDLE
    assert watchdog.hear(1, Command.FORWARD)
    return watchdog


def test_a_short_dropout_waits_and_a_long_one_fails_for_good(watchdog):
    states = [
        watchdog.assess(time, problem, 5).state
        for time, problem in ((0, "x"), (4, "x"), (6, ""), (7, "x"), (13, "x"), (14, ""))
    ]
    assert states == [State.WAITING, State.WAITING, State.DRIVING, State.WAITING, State.FAILED, State.FAILED]
    assert watchdog.assess(15, "", 5) == (State.FAILED, "x", Cause.SENSOR)


def test_an_input_that_keeps_flickering_runs_patience_out(watchdog):
    standings = [watchdog.assess(step / 10, "x" if step % 8 else "", 5) for step in range(70)]
    assert standings[-1].cause is Cause.SENSOR


def test_an_emergency_stop_outlasts_its_release_and_bars_new_goals_until_then(watchdog):
    watchdog.alarm(Cause.EMERGENCY_STOP, "on", True)
    watchdog.hear(2, Command.FORWARD)
    watchdog.alarm(Cause.EMERGENCY_STOP, "on", False)
    watchdog.resume()
    watchdog.hear(2, Command.FORWARD)
    assert watchdog.assess(1, "", 5).cause is Cause.EMERGENCY_STOP
    watchdog.hear(3, Command.FORWARD)
    assert watchdog.assess(2, "", 5).state is State.DRIVING


def test_a_pause_outlasts_preemption_but_not_the_end_of_the_goal(watchdog):
    assert watchdog.pause(0, "paused")
    watchdog.hear(2, Command.FORWARD)
    assert watchdog.assess(100, "a sensor", 5).state is State.PAUSED
    watchdog.hear(0, Command.STOP)
    assert not watchdog.pause(101, "paused")
    watchdog.hear(3, Command.FORWARD)
    assert watchdog.assess(102, "", 5).state is State.DRIVING


def test_a_pause_ends_the_goal_in_bounded_time(watchdog):
    watchdog.pause(0, "paused")
    assert watchdog.assess(LONGEST_PAUSE + 1, "", 5).cause is Cause.PAUSED
