"""What a page tells of one goal, worked out from its journal."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from snapnav_common.guard import Hold
from snapnav_common.journal.chronicle import ARRIVED
from snapnav_common.journal.entries import Picture, Run

_MOST_POINTS, _MOST_HOLD_UPS, _MOST_COMMANDS = 2000, 100, 2000
_GUARDS_WORDS = {hold.value for hold in Hold}


class Stretch(NamedTuple):
    """Seconds during which a command or a status stayed the same."""

    begin: float
    end: float
    text: str
    picture: Picture | None = None

    @property
    def by_guard(self) -> bool:
        return self.text in _GUARDS_WORDS


class Pairing(NamedTuple):
    """A snapshot and, if it was looked for, the frame that fired it or came nearest to that."""

    command: str
    label: str
    state: str
    taught: Picture | None
    seen: Picture | None


class Story:
    """`matches` and `path` are points for a drawing, each from 0 to 1, with the second downwards."""

    def __init__(self, run: Run) -> None:
        self.began, self.ended = run.began, run.ended
        self.arrived = run.ended is not None and run.ended.cause == ARRIVED
        self.seconds = max(0.1, run.ended.time if run.ended else 0.0, *(step.time for step in run.steps))
        self._steps, self._shown = run.steps, {(one.role, one.snapshot): one for one in run.pictures}
        self.last = self._shown.get(("last", 0))
        taught = max((index + 1 for role, index in self._shown if role == "taught"), default=0)
        marks = run.began.snapshots or [("", "")] * taught  # a bag that was started late lacks them
        self.pairings = [self._pairing(index, *mark) for index, mark in enumerate(marks)]
        self.commands = _longest(self._stretches("command"), _MOST_COMMANDS)

        held, every = {one.time: one for one in run.pictures if one.role == "held"}, self._stretches("status")
        self.hold_ups = [one._replace(picture=held.get(one.begin)) for one in _longest(every, _MOST_HOLD_UPS)]
        self.hold_ups_left_out = len(every) - len(self.hold_ups)

        stride = 1 + len(run.steps) // _MOST_POINTS
        peaks = (max(run.steps[i : i + stride], key=lambda step: step.match) for i in range(0, len(run.steps), stride))
        self.matches = [(step.time / self.seconds, 1 - step.match) for step in peaks] if self.pairings else []
        places = np.array([step.position for step in run.steps if step.position]).reshape(-1, 2)
        self.driven = float(np.hypot(*np.diff(places, axis=0).T).sum())
        self.path: list[list[float]] = []
        if self.driven:
            self.span = max(float(np.ptp(places, axis=0).max()), 1.0)
            middle = (places.min(axis=0) + places.max(axis=0)) / 2
            self.path = (0.5 + (np.vstack((places[::stride], places[-1:])) - middle) * (1, -1) / self.span).tolist()

    def _pairing(self, index: int, command: str, label: str) -> Pairing:
        taught, fired, nearest = (self._shown.get((role, index)) for role in ("taught", "fired", "nearest"))
        reached = (
            self.ended.reached if self.ended else max((i for role, i in self._shown if role == "fired"), default=0)
        )
        if nearest:
            return Pairing(
                command, label, "taken at a near miss" if index < reached else "not recognised", taught, nearest
            )
        state = "recognised" if fired else "passed over" if index < reached else "not reached"
        return Pairing(command, label, state, taught, fired)

    def _stretches(self, field: str) -> list[Stretch]:
        """Those in which a step's `field` was not empty."""
        begins = [(next(same).time, text) for text, same in groupby(self._steps, lambda step: getattr(step, field))]
        ends = [*(begin for begin, _ in begins[1:]), self.seconds]
        return [Stretch(begin, end, text) for (begin, text), end in zip(begins, ends, strict=False) if text]


def _longest(stretches: list[Stretch], most: int) -> list[Stretch]:
    return sorted(sorted(stretches, key=lambda one: one.begin - one.end)[:most], key=lambda one: one.begin)
