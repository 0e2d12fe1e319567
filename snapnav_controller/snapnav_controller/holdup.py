"""What a driver does when the guard stops it: look at the cause, and if that does not help, edge away."""

import math
from collections import deque

import numpy as np
from numpy.typing import NDArray

from snapnav_common.guard import Hold, Verdict
from snapnav_common.motion import CONTROL_PERIOD, Pose
from snapnav_common.points import Points
from snapnav_controller.driver import Glance, Helm, Observation

_NOWHERE: Points = np.empty(0, np.complex128)
_SECTORS = 72
_ALL_ROUND = np.linspace(-math.pi, math.pi, 2 * _SECTORS)
_REMEMBERED_S, _LOOK_LASTS_S, _SAME_PLACE = 8.0, 18.0, 0.1
_EDGING, _OPEN_FOR = 0.12, 0.25
"""In metres: how far the robot edges away, along a bearing that is open for how far."""

_WIDEST_LOOK, _HANDY = 1.3, 0.6
"""In radians: how far it looks to each side, and below what turning aside is quicker than a look."""

_WAYS_OUT = [side * turn for turn in np.arange(0.12, 2.6, 0.12).tolist() for side in (1, -1)]


class Holdup:
    """Call `step` at every control step, and `begin` when the guard has refused to advance."""

    def __init__(self) -> None:
        self._glance, self._seeking_way_out = Glance(), False
        self._edging: Pose | None = None
        self._faced_from, self._faced_at = 0j, np.full(_SECTORS, -math.inf)
        self._refused = deque[tuple[float, Points]](maxlen=math.ceil(_REMEMBERED_S / CONTROL_PERIOD) + 1)

    def shunned(self, time: float) -> Points:
        """Where the guard has lately refused to go, though the robot had looked, in the odometry's frame."""
        return np.concatenate([_NOWHERE, *(points for then, points in self._refused if time < then + _REMEMBERED_S)])

    def faced(self, yaws: NDArray[np.floating], time: float) -> NDArray[np.bool_]:
        """Whether the robot has lately looked each way from where it stands."""
        return self._faced_at[_sector(yaws)] >= time - _LOOK_LASTS_S

    def begin(self, verdict: Verdict, observation: Observation, helm: Helm) -> None:
        pose, time, guard = observation.odometry, observation.time, helm.guard
        cause = verdict.cause if len(verdict.cause) else np.array([guard.footprint.reach + 0.15 + 0j])
        way_out, widest = guard.first_open(_WAYS_OUT, _OPEN_FOR), max(np.angle(cause).tolist(), key=abs)
        self._glance.hold = verdict.hold
        if way_out is None or abs(way_out) > _HANDY or verdict.hold is not Hold.UNSEEN:
            if not self.faced(np.array([pose.yaw + widest]), time).all():
                self._glance.yaws = [pose.yaw + widest - math.copysign(0.4 * guard.half_fov, widest)]
                return
            self._refused.append((time, pose.place(cause)))
        if way_out is not None:
            self._edge(pose, way_out)
        elif not self.faced(_ALL_ROUND, time).all():
            self._glance.yaws = [pose.yaw - math.copysign(turn, widest) for turn in (2, 4, 6)]
            self._seeking_way_out = True

    def look_round(self, direction: float, hold: Hold) -> None:
        self._glance.yaws, self._glance.hold = [direction + _WIDEST_LOOK, direction - _WIDEST_LOOK], hold

    def step(self, observation: Observation, helm: Helm) -> Verdict | None:
        """None when there is nothing, or nothing more, to do."""
        pose = observation.odometry
        if abs(pose.point - self._faced_from) > _SAME_PLACE:
            self._faced_from, self._faced_at[:] = pose.point, -math.inf
        in_view = _ALL_ROUND[np.abs(_ALL_ROUND) < 0.7 * helm.guard.half_fov]
        self._faced_at[_sector(pose.yaw + in_view)] = observation.time
        self._seeking_way_out &= bool(self._glance.yaws)
        if self._seeking_way_out and (way_out := helm.guard.first_open(_WAYS_OUT, _OPEN_FOR)) is not None:
            self._edge(pose, way_out)
        if self._glance.yaws:
            return self._glance.turn(observation, helm)
        if self._edging and pose.distance_to(self._edging) < _EDGING:
            bearing = helm.bearing_of(self._edging.yaw, pose)
            verdict = helm.limit(helm.towards(bearing, widest=0.1))
            if verdict.velocity.linear or abs(bearing) > 0.03:
                return verdict
        self._edging = None
        return None

    def _edge(self, pose: Pose, bearing: float) -> None:
        self._glance.yaws, self._edging = [], pose._replace(yaw=pose.yaw + bearing + math.copysign(0.06, bearing))


def _sector(yaws: NDArray[np.floating]) -> NDArray[np.intp]:
    return np.rint(yaws / math.tau * _SECTORS).astype(np.intp) % _SECTORS
