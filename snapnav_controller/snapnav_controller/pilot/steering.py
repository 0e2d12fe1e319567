"""From a path to a bearing. Points are x + iy, in metres."""

import cmath
import math

import numpy as np
from numpy.typing import NDArray

from snapnav_common.guard import Guard
from snapnav_common.guard.footprint import Points
from snapnav_common.motion import Pose

_LOOKAHEAD, _PROBE = 0.75, 0.4
_OBSTACLE_COST, _UNSEEN_COST = 1.5, 0.2
"""Of just touching the clearance, in radians of swerve."""

_SWERVES = np.linspace(-0.9, 0.9, 25)


def local(points: Points, pose: Pose) -> Points:
    return (points - pose.point) * cmath.rect(1, -pose.yaw)


def clear_bearing(path: Points, obstacles: Points, unseen: Points, guard: Guard) -> float:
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
