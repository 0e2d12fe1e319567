"""One drive to a position: when to plan and with what, what to tell the controller, and when it is over."""

import math
from typing import NamedTuple

import numpy as np

from snapnav_common.command import Cause
from snapnav_common.errors import SnapNavError
from snapnav_common.model import Model, ModelError
from snapnav_common.motion import Pose
from snapnav_common.points import Points, as_pairs
from snapnav_common.settings import Settings, live
from snapnav_planner.grid import Cell
from snapnav_planner.navigation.chart import Chart, tree_of
from snapnav_planner.navigation.wayfinder import Search, Wayfinder
from snapnav_planner.network import PlannerContract

FARTHEST_GOAL = 100.0
PLANNING = "planning"

_WAY_CELLS, _ELBOW_ROOM = 16, 0.3
_REPLAN_AFTER = 0.2
"""In metres. While it only turns, the robot keeps a way that is open: a new one might send it back again."""

_LOOP, _HANDED_OVER_FOR = 1.0, 3.0
"""In metres: a cell that is entered again after the first is a loop, and D* Lite then leads for the second."""

_HEADWAY, _WAIT_S, _LONGEST_STEP_S = 1.0, 3.0, 1.0
_HELD_UP, _STUCK = (0.3, 8.0), (2.0, 120.0)
"""To be held by the guard, or to drive in vain, within so many metres for so many seconds."""


class NavigatorSettings(Settings):
    goal_tolerance: float = live(0.25, 0.15, 2.0)
    """How near the goal the robot must stop, in metres."""

    yaw_tolerance: float = live(0.25, 0.1, 3.2)
    """How nearly it must face as the goal does, in radians. 3.2 leaves its heading free."""

    patience: float = live(30.0, 1.0, 600.0)
    """Seconds to wait for a way to open, or for a sensor to come back."""


class Step(NamedTuple):
    """`way` is relative to the robot, and empty to stand still. A `spin` of 1 or -1 turns it left or right."""

    way: Points = np.empty(0, np.complex128)
    spin: int = 0
    message: str = ""
    ended: Cause | None = None


class Navigator:
    """`pose` and `goal` are on the chart. A goal's yaw may be NaN, for any.

    `driven` is in metres, and `recoveries` counts the times that a way
    was shunned or the chart forgotten.
    """

    def __init__(
        self,
        chart: Chart,
        pose: Pose,
        goal: Pose,
        model: Model[PlannerContract] | None,
        settings: NavigatorSettings | None = None,
    ) -> None:
        chart.cover(pose.point, goal.point)
        self.goal, self.settings = goal, settings or NavigatorSettings()
        self.wayfinder = Wayfinder(chart, goal.point, model)
        self.driven = 0.0
        self.recoveries = 0
        self._chart, self._position = chart, pose.point
        self._way: Points = np.empty(0, np.complex128)
        self._visited: dict[Cell, float] = {}
        self._planned_from, self._learned_from = complex(math.inf), 0.0
        self._held_up, self._stuck = _Stay(*_HELD_UP), _Stay(*_STUCK)
        self._there, self._nearest, self._waiting = False, math.inf, (-math.inf, "")
        self._waited, self._closed_since = False, math.inf

    @property
    def remaining(self) -> float:
        path = self.wayfinder.path
        return float(np.abs(np.diff(path)).sum()) if len(path) else abs(self.goal.point - self._position)

    def step(self, time: float, pose: Pose, obstructed: bool = False, paused: bool = False) -> Step:
        """`obstructed` says that the guard holds the robot, and `paused` that something else does."""
        self._note_travel(pose.point)
        if paused:  # whoever paused it may well stand in the way
            self._closed_since = math.inf
            return Step()
        miss, tolerance = abs(pose.point - self.goal.point), self.settings.goal_tolerance
        self._there = miss < tolerance if self._there else miss < 0.5 * tolerance
        if self._there:
            error = math.remainder(self.goal.yaw - pose.yaw, math.tau)
            if abs(error) > 0.7 * self.settings.yaw_tolerance:
                return Step(spin=int(math.copysign(1, error)))
            return Step(ended=Cause.NONE)
        if miss < self._nearest - _HEADWAY:
            self._nearest, self._closed_since = miss, math.inf
        if time < self._waiting[0]:
            return Step(message=self._waiting[1])
        waiting = self._closed_since < time < self._closed_since + self.settings.patience
        if self._stuck.too_long(time, pose.point, not waiting):
            return Step(message="blocked: the robot makes no headway", ended=Cause.BLOCKED)
        if self._held_up.too_long(time, pose.point, obstructed) and len(self._way):
            self._chart.shun(self._way[min(3, len(self._way) - 1)])
            self.recoveries, self._planned_from = self.recoveries + 1, complex(math.inf)
        outdated = abs(pose.point - self._planned_from) > _REPLAN_AFTER or not self.wayfinder.open
        if outdated and (instead := self._plan(time, pose.point)):
            return instead
        self._way = _eased(self.wayfinder.path[:_WAY_CELLS], self._planned_from, self._chart)
        if self._way[-1] != self.goal.point and abs(self.wayfinder.path[-1] - pose.point) < self._chart.resolution:
            self._there = miss < tolerance
            return Step() if self._there else self._wait_beside_goal(time, miss)
        return Step(pose.local(self._way))

    def _wait_beside_goal(self, time: float, miss: float) -> Step:
        """A person may be standing on it."""
        self._planned_from, self._closed_since = complex(math.inf), min(self._closed_since, time)
        message = f"the goal is too near an obstacle: the robot has stopped {miss:.1f} m from it"
        over = time - self._closed_since > self.settings.patience
        return Step(message=message, ended=Cause.UNREACHABLE if over else None)

    def _note_travel(self, position: complex) -> None:
        moved, self._position = abs(position - self._position), position
        self.driven += moved
        cell = self._chart.cell(position)
        if self.driven - self._visited.get(cell, math.inf) > _LOOP:
            self._learned_from = self.driven + _HANDED_OVER_FOR
        self._visited[cell] = self.driven

    def _plan(self, time: float, position: complex) -> Step | None:
        """None if there is a way to follow."""
        try:
            result = self.wayfinder.search(position, self.driven >= self._learned_from)
        except ModelError as error:
            return Step(message=str(error), ended=Cause.MODEL)
        self._planned_from = position if result is Search.FOUND else complex(math.inf)
        if result is Search.FOUND:
            self._waited = False
            return None
        if result is Search.UNFINISHED:
            return Step(message=PLANNING)
        # What closed the way may be a person, who will pass; or may have been one, or a door that has opened since.
        if not self._waited:
            self._waited, self._waiting = True, (time + _WAIT_S, result.value)
        elif time - self._closed_since > self.settings.patience:
            return Step(message=result.value, ended=Cause.UNREACHABLE)
        else:
            self._chart.forget()
            self._waited, self._closed_since = False, min(self._closed_since, time)
            self.recoveries += 1
        return Step(message=result.value)


def check_goal(start: complex, goal: complex) -> None:
    if not abs(goal - start) <= FARTHEST_GOAL:
        raise SnapNavError(f"the goal is {abs(goal - start):.0f} m away, and the limit is {FARTHEST_GOAL:.0f} m")


class _Stay:
    """Adds up the seconds that count, for as long as the robot stays in one place."""

    def __init__(self, metres: float, seconds: float) -> None:
        self._metres, self._seconds = metres, seconds
        self._at, self._time, self._spent = complex(math.inf), 0.0, 0.0

    def too_long(self, time: float, position: complex, counts: bool) -> bool:
        """True once, and then it starts anew."""
        self._spent, self._time = self._spent + counts * min(time - self._time, _LONGEST_STEP_S), time
        left = abs(position - self._at) > self._metres
        over = not left and self._spent > self._seconds
        if left or over:
            self._at, self._spent = position, 0.0
        return over


def _eased(path: Points, position: complex, chart: Chart) -> Points:
    """Cells zigzag and hug corners. This pulls the path taut, and off obstacles to the middle of a doorway."""
    path, wanted = np.append(position, path[1:] if len(path) > 1 else path), chart.room + _ELBOW_ROOM
    obstacles = np.append(chart.obstacles(position, len(path) * 1.5 * chart.resolution + wanted), position + 1000)
    tree = tree_of(obstacles)
    for stride in np.geomspace(0.06, 0.01, 10):
        path[1:-1] += (path[:-2] + path[2:] - 2 * path[1:-1]) / 4
        distances, which = tree.query(as_pairs(path[1:-1]))
        path[1:-1] += (path[1:-1] - obstacles[which]) / distances.clip(1e-3) * (wanted - distances).clip(0, stride)
    return path
