"""Where each robot truly is along its course, and what follows from that: the oracle's command, the paper's reward, and
the way an expert would steer."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from snapnav_common.command import TURN_WINDOW, Command
from snapnav_sim.kernel import Floats, kernel, with_room_for
from snapnav_sim.suites import GOAL_RADIUS
from snapnav_sim.world import PATH_SPACING, Course

CRASH_REWARD = -1.0
REACH_REWARD = 1.0

_SEARCH = 12, 40
"""The nearest path point is sought this many points before and after the last, so that a nearby leg is never taken for
it."""

_STOPPING_DISTANCE = 0.1
_LOOKAHEAD = 0.45
_NEVER = 1e9
_X, _Y, _ALONG, _COMMAND, _BEGIN, _END = range(6)


class Progress:
    """After `update`, `along` is the distance made good, `astray` the distance from the path, and `gain` how much
    nearer the next turning point or the goal came (the third case of the paper's equation 1). Each is (robots,)."""

    def __init__(self, robots: int) -> None:
        self.along, self.astray, self.gain, self._lengths, self._widths = np.zeros((5, robots))
        self._robots = np.arange(robots)
        self._paths, self._targets = np.zeros((robots, 1, 2)), np.zeros((robots, 1, 6))
        self._path_sizes, self._nearest = np.zeros((2, robots), np.int64)
        self._positions, self._goals = np.zeros((2, robots, 2))

    def start(
        self,
        robot: int,
        course: Course,
        position: Floats,
        windows: Sequence[tuple[float, float]] | None = None,
        along: float = 0.0,
    ) -> None:
        """`windows` replaces TURN_WINDOW corner by corner, to imitate a commander that is early, late or silent."""
        self._paths = with_room_for(len(course.path), self._paths)
        self._paths[robot, : len(course.path)] = course.path
        self._path_sizes[robot] = len(course.path)
        turns = zip(course.waypoints[1:], course.corners, windows or [TURN_WINDOW] * len(course.corners), strict=False)
        targets = [(*point, corner.along, corner.command, *window) for point, corner, window in turns]
        targets.append((*course.waypoints[-1], _NEVER, Command.FORWARD, 0, 0))
        self._targets = with_room_for(len(targets), self._targets)
        self._targets[robot] = targets[-1]
        self._targets[robot, : len(targets)] = targets
        self._lengths[robot], self._widths[robot], self._goals[robot] = (
            course.length,
            course.width,
            course.waypoints[-1],
        )
        self._positions[robot] = position[:2]
        self.along[robot], self._nearest[robot] = along, round(along / PATH_SPACING)
        self.astray[robot] = self.gain[robot] = 0

    def update(self, poses: Floats) -> None:
        target = self._next_target()[:, :2]
        self.gain = np.hypot(*(target - self._positions).T) - np.hypot(*(target - poses[:, :2]).T)
        self._positions[:] = poses[:, :2]
        _find_nearest(self._paths, self._path_sizes, self._positions, self._nearest, self.astray)
        self.along = self._nearest * np.float64(PATH_SPACING)

    def at_goal(self) -> NDArray[np.bool_]:
        return np.asarray(np.hypot(*(self._goals - self._positions).T) <= GOAL_RADIUS)

    def off_course(self) -> NDArray[np.bool_]:
        return self.astray > self._widths / 2 + 0.3

    def commands(self) -> NDArray[np.int64]:
        """The oracle commander."""
        target = self._next_target()
        to_go = target[:, _ALONG] - self.along
        due = (to_go <= target[:, _BEGIN] + 1e-6) & (to_go >= target[:, _END] - 1e-6) & ~self.off_course()
        commands = np.where(due, target[:, _COMMAND], Command.FORWARD).astype(np.int64)
        commands[self.at_goal() & (self.along >= self._lengths - _STOPPING_DISTANCE - 1e-6)] = Command.STOP
        return commands

    def rewards(self, contact: NDArray[np.bool_]) -> Floats:
        """Equation 1."""
        return np.where(contact, CRASH_REWARD, np.where(self.commands() == Command.STOP, REACH_REWARD, self.gain))

    def bearings(self, poses: Floats) -> Floats:
        """How far left of each robot's heading the path lies, _LOOKAHEAD metres on."""
        aim = self._paths[
            self._robots, np.minimum(self._nearest + round(_LOOKAHEAD / PATH_SPACING), self._path_sizes - 1)
        ]
        return _bearings(aim, poses)

    def _next_target(self) -> Floats:
        target: Floats = self._targets[
            self._robots, (self._targets[..., _ALONG] > self.along[:, None] + 1e-6).argmax(axis=1)
        ]
        return target


def bearings_along(course: Course, poses: Floats, along: Floats) -> Floats:
    """`Progress.bearings` for each step of one drive."""
    ahead = np.rint((along + _LOOKAHEAD) / PATH_SPACING).astype(int)
    return _bearings(course.path[np.minimum(ahead, len(course.path) - 1)], poses)


def _bearings(aims: Floats, poses: Floats) -> Floats:
    angles: Floats = np.arctan2(aims[:, 1] - poses[:, 1], aims[:, 0] - poses[:, 0]) - poses[:, 2]
    return (angles + math.pi) % math.tau - math.pi


@kernel
def _find_nearest(
    paths: Floats, sizes: NDArray[np.int64], positions: Floats, nearest: NDArray[np.int64], gap: Floats
) -> None:
    for i in range(len(positions)):
        best = _NEVER
        for k in range(max(nearest[i] - _SEARCH[0], 0), min(nearest[i] + _SEARCH[1] + 1, sizes[i])):
            squared = (paths[i, k, 0] - positions[i, 0]) ** 2 + (paths[i, k, 1] - positions[i, 1]) ** 2
            if squared < best:
                best, nearest[i] = squared, k
        gap[i] = math.sqrt(best)
