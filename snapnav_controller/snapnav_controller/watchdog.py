"""Whether the robot may move for the present goal, and if not, whether it ever will."""

from enum import IntEnum
from typing import NamedTuple

from snapnav_common.command import Cause, Command

LONGEST_PAUSE = 900.0


class State(IntEnum):
    """The values of snapnav_msgs/ControllerStatus."""

    IDLE = 0
    DRIVING = 1
    WAITING = 2
    PAUSED = 3
    FAILED = 4


class Standing(NamedTuple):
    state: State
    message: str = ""
    cause: Cause = Cause.NONE


class Watchdog:
    """`goal` is None while there is none. Commands that name no goal make one, numbered 0, until their STOP."""

    def __init__(self) -> None:
        self.goal: int | None = None
        self._alarms: dict[str, Cause] = {}
        self._failure: Standing | None = None
        self._pause: tuple[float, str] | None = None
        self._trouble_since: float | None = None
        self._sound_since = 0.0

    def hear(self, goal: int, command: Command) -> bool:
        """Note a command, and say whether it begins a goal. A pause outlasts preemption: a person may be in the way."""
        if goal == 0 and command is Command.STOP:
            self.goal = self._pause = None
            return False
        if goal == self.goal:
            return False
        self.goal, self._failure, self._trouble_since = goal, None, None
        for message, cause in self._alarms.items():
            self.fail(cause, message)
        return True

    def alarm(self, cause: Cause, message: str, raised: bool) -> bool:
        """An emergency stop or a safety sensor ends the goal, and any that begins before it clears. Says if it is
        new."""
        new = raised and message not in self._alarms
        if raised:
            self._alarms[message] = cause
            self.fail(cause, message)
        else:
            self._alarms.pop(message, None)
        return new

    def alarmed(self, message: str) -> bool:
        return message in self._alarms

    def fail(self, cause: Cause, message: str) -> None:
        self._failure = self._failure or Standing(State.FAILED, message, cause)

    def pause(self, time: float, reason: str) -> bool:
        if self.goal is None or self._failure:
            return False
        self._pause = (time, reason)
        return True

    def resume(self) -> bool:
        paused, self._pause = self._pause is not None and not self._failure, None
        return paused

    def assess(self, time: float, problem: str, patience: float) -> Standing:
        """`problem` says why an input cannot be driven on, if one cannot."""
        if self.goal is None:
            return Standing(State.IDLE, next(iter(self._alarms), ""))
        if self._pause:
            self._trouble_since = None
            if time - self._pause[0] > LONGEST_PAUSE:
                self.fail(Cause.PAUSED, f"{self._pause[1]} for {LONGEST_PAUSE / 60:.0f} minutes")
        elif problem:
            self._sound_since = time
            self._trouble_since = time if self._trouble_since is None else self._trouble_since
            if time - self._trouble_since > patience:
                self.fail(Cause.SENSOR, problem)
        elif time - self._sound_since > 1:  # an input that keeps flickering has not come back
            self._trouble_since = None
        if self._failure:
            return self._failure
        if self._pause:
            return Standing(State.PAUSED, f"{self._pause[1]}; `snapnav resume` goes on")
        return Standing(State.WAITING, problem) if problem else Standing(State.DRIVING)
