"""What the pilot does when the guard stops it: look at the cause, and if that does not help, edge away."""

import cmath
import math

import numpy as np
from numpy.typing import NDArray

from snapnav_common.guard import Hold, Verdict
from snapnav_common.guard.footprint import Points
from snapnav_common.motion import Pose
from snapnav_controller.driver import Glance, Helm, Observation
from snapnav_controller.pilot.steering import towards

_NOWHERE: Points = np.empty(0, np.complex128)
_SECTORS = 72
_ALL_ROUND = np.linspace(-math.pi, math.pi, 2 * _SECTORS)
_REMEMBERED_S, _LOOK_LASTS_S, _SAME_PLACE = 8.0, 12.0, 0.1
_EDGING, _OPEN_FOR, _WIDEST_LOOK = 0.12, 0.25, 1.1
_HANDY = 0.4
"""Turning aside by fewer radians than this is quicker than a look."""

_WAYS_OUT = [side * turn for turn in np.arange(0.12, 2.6, 0.12).tolist() for side in (1, -1)]


class Holdup:
    def __init__(self) -> None:
        self._glance = Glance()
        self._edging: Pose | None = None
        self._faced_from, self._faced_at = 0j, np.full(_SECTORS, -math.inf)
        self._refused: list[tuple[float, Points]] = []

    def shunned(self, time: float) -> Points:
        """Where the guard has lately refused to go, though the robot had looked, in the odometry's frame."""
        self._refused = [entry for entry in self._refused if time < entry[0] + _REMEMBERED_S]
        return np.concatenate([_NOWHERE, *(points for _, points in self._refused)])

    def begin(self, verdict: Verdict, observation: Observation, helm: Helm) -> None:
        pose, time, guard = observation.odometry, observation.time, helm.guard
        cause = verdict.cause if len(verdict.cause) else np.array([guard.footprint.reach + 0.15 + 0j])
        way_out = guard.first_open(_WAYS_OUT, _OPEN_FOR)
        if way_out is None or abs(way_out) > _HANDY or verdict.hold is not Hold.UNSEEN:
            for bearings in (np.angle(cause), _ALL_ROUND if way_out is None else _ALL_ROUND[:0]):
                if len(new := bearings[self._faced_at[_sector(pose.yaw + bearings)] < time - _LOOK_LASTS_S]):
                    self._glance.yaws, self._glance.hold = [pose.yaw + float(new[np.abs(new).argmin()])], verdict.hold
                    return
            self._refused.append((time, pose.point + cause * cmath.rect(1, pose.yaw)))
        if way_out is not None:
            self._edging = pose._replace(yaw=pose.yaw + way_out + math.copysign(0.06, way_out))

    def look_round(self, direction: float, hold: Hold) -> None:
        self._glance.yaws, self._glance.hold = [direction + _WIDEST_LOOK, direction - _WIDEST_LOOK], hold

    def step(self, observation: Observation, helm: Helm) -> Verdict | None:
        """None when there is nothing, or nothing more, to do."""
        pose = observation.odometry
        if abs(pose.point - self._faced_from) > _SAME_PLACE:
            self._faced_from, self._faced_at[:] = pose.point, -math.inf
        self._faced_at[_sector(pose.yaw + _ALL_ROUND[np.abs(_ALL_ROUND) < 0.7 * helm.guard.half_fov])] = (
            observation.time
        )
        if self._glance.yaws:
            return self._glance.turn(observation, helm)
        if self._edging and pose.distance_to(self._edging) < _EDGING:
            bearing = helm.bearing_of(self._edging.yaw, pose)
            verdict = helm.limit(towards(bearing, helm, widest=0.1))
            if verdict.velocity.linear or abs(bearing) > 0.03:
                return verdict
        self._edging = None
        return None


def _sector(yaws: NDArray[np.float64]) -> NDArray[np.intp]:
    return np.rint(yaws / math.tau * _SECTORS).astype(np.intp) % _SECTORS
