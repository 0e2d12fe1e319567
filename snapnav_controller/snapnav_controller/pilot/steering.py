"""From a path to a velocity. Points are x + iy, in metres."""

import cmath
import math

import numpy as np
from numpy.typing import NDArray

from snapnav_common.guard import Guard, Verdict
from snapnav_common.motion import Pose
from snapnav_common.points import Points
from snapnav_controller.driver import Helm, Observation
from snapnav_controller.holdup import Holdup
from snapnav_controller.pilot.search import CELLS

_LOOKAHEAD, _PROBE = 0.75, 0.4
_OBSTACLE_COST, _UNSEEN_COST = 1.5, 0.2
"""Of just touching the clearance, in radians of swerve."""

_SWERVES = np.linspace(-0.9, 0.9, 25)
_AROUND = CELLS[np.abs(CELLS) < 1.3] * (0.5 + 0j)


def path_ahead(path: Points, odometry: Pose, helm: Helm) -> Points:
    """The rest of a path in the odometry's frame, from where the robot will be when the next velocity reaches it."""
    path = odometry.then(_late(helm)).local(path)
    return path[np.abs(path).argmin() :]


def steer_along(
    path: Points, trusted: NDArray[np.bool_], observation: Observation, helm: Helm, holdup: Holdup
) -> Verdict:
    """`path` is from `path_ahead`, and `trusted` picks the guard's obstacles to steer clear of."""
    guard, late = helm.guard, _late(helm)
    obstacles, unseen = guard.surroundings.obstacles(1.1, trusted), _AROUND[~guard.is_free(_AROUND)]
    bearing = _clear_bearing(path, late.local(obstacles), late.local(unseen), guard)
    verdict = helm.limit(helm.towards(bearing))
    if verdict.stopped and abs(bearing) < 0.15:
        holdup.begin(verdict, observation, helm)
    return verdict


def _late(helm: Helm) -> Pose:
    latency = helm.guard.settings.latency
    return Pose(helm.velocity.linear * latency, 0, helm.velocity.angular * latency)


def _clear_bearing(path: Points, obstacles: Points, unseen: Points, guard: Guard) -> float:
    """Towards the path a little way on, or as near to that as a straight line is clear.

    What is `unseen` only counts at the sides, where the camera would not show it.
    """
    near = path[: max(1, int(np.logical_and.accumulate(np.abs(path) < _LOOKAHEAD).sum()))]
    target, radius = complex(near[len(near) // 2 :].mean()), guard.footprint.half_width + guard.settings.clearance
    bearings, reach = cmath.phase(target) + _SWERVES, min(max(abs(target), 0.08), _PROBE)
    turns = np.exp(-1j * bearings)[:, None]

    def tightness(points: Points, wanted_gap: float) -> NDArray[np.float64]:
        gaps = np.abs(points - points.real.clip(0.08, reach)).min(axis=1, initial=1.0) - radius
        return (1 - gaps / wanted_gap).clip(0) ** 2

    flanks = unseen * turns
    flanks[np.abs(flanks.imag) < flanks.real * math.tan(guard.half_fov)] = np.inf
    costs = np.abs(_SWERVES) + _OBSTACLE_COST * tightness(
        obstacles[np.abs(obstacles) < reach + radius + 0.15] * turns, 0.08
    )
    costs += _UNSEEN_COST * tightness(flanks, 0.04).clip(max=3)
    return math.remainder(float(bearings[costs.argmin()]), math.tau)
