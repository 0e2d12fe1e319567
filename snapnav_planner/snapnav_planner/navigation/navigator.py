"""One drive to a position: when to plan and with what, what to tell the controller, and when it is over."""

import math
from typing import NamedTuple

import numpy as np

from snapnav_common.command import Cause
from snapnav_common.errors import SnapNavError
from snapnav_common.guard.footprint import Points
from snapnav_common.model import Model, ModelError
from snapnav_common.motion import Pose
from snapnav_common.settings import Settings, live
from snapnav_planner.grid import Cell
from snapnav_planner.navigation.chart import Chart, pairs, tree_of
from snapnav_planner.navigation.wayfinder import Search, Wayfinder
from snapnav_planner.network import PlannerContract

FARTHEST_GOAL = 100.0
PLANNING = "planning"

_WAY_CELLS, _ELBOW_ROOM = 16, 0.3
_REPLAN_S = 0.5
_LOOP, _HANDED_OVER_FOR = 1.0, 3.0
"""In metres: a cell that is entered again after the first is a loop, and D* Lite then leads for the second."""

_HELD_UP, _STUCK = (0.3, 15.0), (2.0, 180.0)
"""To stay within so many metres for so many seconds."""


class NavigatorSettings(Settings):
    goal_tolerance: float = live(0.25, 0.15, 2.0)
    """How near the goal the robot must stop, in metres."""

    yaw_tolerance: float = live(0.25, 0.1, 3.2)
    """How nearly it must face as the goal does, in radians. 3.2 leaves its heading free."""


class Step(NamedTuple):
    """`way` is relative to the robot, and empty to stand still. A `spin` of 1 or -1 turns it left or right."""

    way: Points = np.empty(0, np.complex128)
    spin: int = 0
    message: str = ""
    ended: Cause | None = None


class Navigator:
    """`pose` and `goal` are on the chart. A goal's yaw may be NaN, for any.

    `driven` and `driven_learned` are metres in all and under the network, and `recoveries` counts the times that a way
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
        check_goal(pose.point, goal.point)
        chart.cover(pose.point, goal.point)
        self.goal, self.settings, self.wayfinder = (
            goal,
            settings or NavigatorSettings(),
            Wayfinder(chart, goal.point, model),
        )
        self.driven = self.driven_learned = 0.0
        self.recoveries = 0
        self._chart, self._position = chart, pose.point
        self._way: Points = np.empty(0, np.complex128)
        self._visited: dict[Cell, float] = {}
        self._planned_at = self._learned_from = -math.inf
        self._held_up, self._stuck = _Stay(*_HELD_UP), _Stay(*_STUCK)
        self._forgotten = self._there = False

    @property
    def remaining(self) -> float:
        path = self.wayfinder.path
        return float(np.abs(np.diff(path)).sum()) if len(path) else abs(self.goal.point - self._position)

    def step(self, time: float, pose: Pose, free_to_move: bool = True) -> Step:
        """While it is not `free_to_move`, as in a pause, standing still is not held against the way."""
        self._note_travel(pose.point)
        miss, tolerance = abs(pose.point - self.goal.point), self.settings.goal_tolerance
        self._there = miss < tolerance if self._there else miss < 0.5 * tolerance
        if self._there:
            error = math.remainder(self.goal.yaw - pose.yaw, math.tau)
            if abs(error) > 0.7 * self.settings.yaw_tolerance:
                return Step(spin=int(math.copysign(1, error)))
            return Step(ended=Cause.NONE)
        if self._stuck.too_long(time, pose.point, free_to_move):
            return Step(message="blocked: the robot makes no headway", ended=Cause.BLOCKED)
        if self._held_up.too_long(time, pose.point, free_to_move) and len(self._way):
            self._chart.shun(self._way[min(3, len(self._way) - 1)])
            self.recoveries += 1
        if time >= self._planned_at + _REPLAN_S and (instead := self._plan(time, pose.point)):
            return instead
        if self._way[-1] != self.goal.point and abs(self.wayfinder.path[-1] - pose.point) < self._chart.resolution:
            if miss > tolerance:
                message = f"the goal is too near an obstacle: the robot has stopped {miss:.1f} m from it"
                return Step(message=message, ended=Cause.UNREACHABLE)
            self._there = True
        return Step(pose.local(self._way))

    def _note_travel(self, position: complex) -> None:
        moved, self._position = abs(position - self._position), position
        self.driven += moved
        self.driven_learned += moved * self.wayfinder.learned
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
        if result is Search.FOUND:
            self._way, self._planned_at = _eased(self.wayfinder.path[:_WAY_CELLS], position, self._chart), time
            return None
        if result is not Search.UNFINISHED:
            if self._forgotten:
                return Step(message=result.value, ended=Cause.UNREACHABLE)
            # What closed the way may have been a person, or a door that has opened since.
            self._chart.forget()
            self._forgotten, self.recoveries = True, self.recoveries + 1
        return Step(message=PLANNING)


def check_goal(start: complex, goal: complex) -> None:
    if not abs(goal - start) <= FARTHEST_GOAL:
        raise SnapNavError(f"the goal is {abs(goal - start):.0f} m away, and the limit is {FARTHEST_GOAL:.0f} m")


class _Stay:
    def __init__(self, metres: float, seconds: float) -> None:
        self._metres, self._seconds = metres, seconds
        self._at, self._since = complex(math.inf), 0.0

    def too_long(self, time: float, position: complex, counts: bool) -> bool:
        """True once, and then the time starts anew."""
        left = abs(position - self._at) > self._metres or not counts
        over = not left and time - self._since > self._seconds
        if left or over:
            self._at, self._since = position, time
        return over


def _eased(path: Points, position: complex, chart: Chart) -> Points:
    """Cells zigzag and hug corners. This pulls the path taut, and off obstacles to the middle of a doorway."""
    path, wanted = np.append(position, path[1:] if len(path) > 1 else path), chart.room + _ELBOW_ROOM
    obstacles = np.append(chart.obstacles(position, len(path) * 1.5 * chart.resolution + wanted), position + 1000)
    tree = tree_of(obstacles)
    for stride in np.geomspace(0.06, 0.01, 10):
        path[1:-1] += (path[:-2] + path[2:] - 2 * path[1:-1]) / 4
        distances, which = tree.query(pairs(path[1:-1]))
        path[1:-1] += (path[1:-1] - obstacles[which]) / distances.clip(1e-3) * (wanted - distances).clip(0, stride)
    return path
