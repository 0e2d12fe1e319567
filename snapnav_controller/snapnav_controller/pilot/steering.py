"""From a path to a velocity. Points are x + iy, in metres."""

import cmath
import math

import numpy as np

from snapnav_common.guard.footprint import Points
from snapnav_common.motion import CONTROL_PERIOD, Pose, Velocity
from snapnav_controller.driver import Helm

_LOOKAHEAD, _PROBE = 0.75, 0.4
_SWERVES = np.linspace(-0.9, 0.9, 25)
_WIDEST_BEARING = 0.75
"""The robot turns on the spot when the way is this many radians to one side."""


def local(points: Points, pose: Pose) -> Points:
    return (points - pose.point) * cmath.rect(1, -pose.yaw)


def clear_bearing(path: Points, obstacles: Points, radius: float) -> float:
    """Towards the path a little way on, or as near to that as a straight line is clear."""
    near = path[: max(1, int(np.logical_and.accumulate(np.abs(path) < _LOOKAHEAD).sum()))]
    target = complex(near[len(near) // 2 :].mean())
    bearings, reach = cmath.phase(target) + _SWERVES, min(max(abs(target), 0.08), _PROBE)
    turned = obstacles[np.abs(obstacles) < reach + radius + 0.15] * np.exp(-1j * bearings)[:, None]
    gaps = np.abs(turned - turned.real.clip(0.08, reach)).min(axis=1, initial=1.0) - radius
    costs = np.abs(_SWERVES) + 1.5 * (1 - gaps / 0.08).clip(0) ** 2
    return math.remainder(float(bearings[costs.argmin()]), math.tau)


def towards(bearing: float, helm: Helm, widest: float = _WIDEST_BEARING) -> Velocity:
    settings = helm.guard.settings
    speed = min(settings.max_speed, helm.speed_limit) * max(0.0, 1 - (bearing / widest) ** 2)
    return Velocity(speed, min(max(bearing / (2 * CONTROL_PERIOD), -settings.max_turn_rate), settings.max_turn_rate))
