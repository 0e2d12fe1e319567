"""What has been seen near the robot, kept in the odometry frame after it has left the camera's view."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from snapnav_common.guard.lidar import Sweep
from snapnav_common.guard.scan import FREE_RANGE, OBSTACLE_RANGE, Scan
from snapnav_common.motion import CONTROL_PERIOD, Pose
from snapnav_common.points import Points

CELL = 0.0125
FREE_FOR_S = 20.0
"""Space counts as free for this long after it was last seen so."""

_CELLS = 384
_NEVER_SEEN, _SUSPECT = -1e9, -2e9
_TURN_ERRORS = 0.13 * np.array((0, 1, 1, -1, -1))
_DISTANCE_ERRORS = 0.06 * np.array((0, 1, -1, 1, -1))
"""The robot is followed along five tracks: the odometry's own, and those it has if that errs by these shares."""

_MOST_ASTRAY = 0.12
"""Tracks part by more metres than this only over old obstacles, which would block floor that was seen free since."""

_MERGED_WITHIN, _SAME_PLACE = 0.015, 0.07
_LASTING_S, _JUST_SEEN_S = 0.5, 0.7
_ROUND = 0.08 * np.array((1, 1j, -1, -1j))


_OBSTACLE = np.dtype(
    [
        ("at", np.complex128, _TURN_ERRORS.shape),
        ("height", np.float32),
        ("tall", np.bool_),
        ("first", float),
        ("last", float),
    ]
)
"""`at` is by each track. `first` is earlier than `last` by how long something was seen in that place."""


class Surroundings:
    """All points that go in or come out are relative to the robot, at the pose last given to `move_to`."""

    def __init__(self) -> None:
        self._known = np.empty(0, _OBSTACLE)
        self._seen_free = np.full((_CELLS, _CELLS), _NEVER_SEEN)
        self._middle = 0j
        self._yaw, self._positions, self._facings = (
            0.0,
            np.zeros(len(_TURN_ERRORS), complex),
            np.ones(len(_TURN_ERRORS), complex),
        )

    def move_to(self, pose: Pose) -> None:
        turn, step = math.remainder(pose.yaw - self._yaw, math.tau), pose.point - self._positions[0]
        self._positions += step * (1 + _DISTANCE_ERRORS) * np.exp(1j * _TURN_ERRORS * (self._yaw + turn / 2))
        self._yaw += turn
        self._facings = np.exp(1j * (1 + _TURN_ERRORS) * self._yaw)
        offset = (pose.point - self._middle) / CELL
        if abs(offset) * CELL > _CELLS * CELL / 2 - FREE_RANGE:
            x, y = round(offset.real), round(offset.imag)
            moved = np.full_like(self._seen_free, _NEVER_SEEN)
            if max(abs(x), abs(y)) < _CELLS:
                moved[_overlap(-y), _overlap(-x)] = self._seen_free[_overlap(y), _overlap(x)]
            self._seen_free, self._middle = moved, self._middle + complex(x, y) * CELL

    def see(self, scan: Scan | Sweep, camera_x: float, min_depth: float, time: float) -> None:
        from_camera = self.points() - camera_x
        kept = (np.abs(from_camera) < OBSTACLE_RANGE) & ~scan.reaches(
            from_camera, self._known["height"], self._known["tall"]
        )
        self.remember(scan.obstacles + camera_x, scan.heights, scan.tall, time, kept)
        self._paint(np.append(scan.rays * scan.free, 0) + camera_x, time)
        if isinstance(scan, Scan) and scan.hidden.any():
            # Unless it is something that was seen coming, what hides these columns may be anywhere in them.
            near = from_camera[kept & (from_camera.real > 0) & (from_camera.real < min_depth + 0.1)]
            known = np.bincount(scan.columns(near) + 1, minlength=len(scan.rays) + 2)
            unknown = scan.hidden & (np.convolve(known, np.ones(15), "same")[1:-1] == 0)
            if unknown.any():
                self._paint(np.append(scan.rays * unknown * min_depth, 0) + camera_x, _SUSPECT)

    def remember(
        self,
        points: Points,
        heights: ArrayLike,
        tall: ArrayLike,
        time: float,
        kept: NDArray[np.bool_] | None = None,
    ) -> None:
        """Add obstacles to those that are `kept`, or to all."""
        new = np.empty(len(points), _OBSTACLE)
        new["at"], new["height"], new["tall"] = self._positions + self._facings * points[:, None], heights, tall
        new["last"] = time
        keys = square_keys(np.append(new["at"][:, 0], self._known["at"][:, 0]) - self._middle, _SAME_PLACE)
        places, which = np.unique(keys, return_inverse=True)
        first = np.full(len(places), float(time))
        np.minimum.at(
            first, which[len(new) :], self._known["first"] + (time - self._known["last"] - CONTROL_PERIOD).clip(0)
        )
        new["first"] = first[which[: len(new)]]
        # Indexing would copy field by field.
        known = np.concatenate((new, self._known if kept is None else self._known.compress(kept)), dtype=_OBSTACLE)
        self._known = known.take(one_per_square(known["at"][:, 0] - self._middle, _MERGED_WITHIN))

    def stand_on(self, outline: Points, time: float) -> None:
        self._paint(outline, time)

    def assume_free(self, outline: Points, time: float) -> None:
        """Take an area as free without having seen it, but for what looked suspect."""
        suspect = self._seen_free == _SUSPECT
        self._paint(outline, time)
        self._seen_free[suspect] = _SUSPECT

    def obstacles(self, within: float = OBSTACLE_RANGE, among: NDArray[np.bool_] | bool = True) -> Points:
        """Each obstacle by every track, and so wherever the odometry's errors since it was seen may have put it."""
        near = (np.abs(self.points()) < within + _MOST_ASTRAY) & among
        local = (self._known["at"][near] - self._positions) * self._facings.conj()
        astray = local - local[:, :1]
        local = local[:, :1] + astray * (_MOST_ASTRAY / np.abs(astray).clip(_MOST_ASTRAY))
        return np.asarray(local[np.abs(local) < within])

    def points(self) -> Points:
        """Each obstacle once, where odometry puts it."""
        return (self._known["at"][:, 0] - self._positions[0]) * self._facings[0].conjugate()

    def lasting(self, since: float, time: float) -> NDArray[np.bool_]:
        """Which `points` are probably still there, and not a passer-by's.

        One that was only glimpsed is not. Nor is one with free space all round that has not been seen `since` a time.
        """
        first, last = self._known["first"], self._known["last"]
        lasting = (last - first > _LASTING_S) | (last > time - _JUST_SEEN_S)
        doubted = lasting & (last < since)
        lasting[doubted] = ~self.is_free(self.points()[doubted, None] + _ROUND, time).all(axis=1)
        return np.asarray(lasting)

    def is_free(self, points: Points, time: float) -> NDArray[np.bool_]:
        return self._look_up(points) > time - FREE_FOR_S

    def is_suspect(self, points: Points) -> NDArray[np.bool_]:
        """Whether something too near to measure may be there."""
        return np.asarray(self._look_up(points) == _SUSPECT)

    def _look_up(self, points: Points) -> NDArray[np.float64]:
        cells = np.rint(self._cells(points).view(np.float64)).astype(np.intp).clip(0, _CELLS - 1)
        return np.asarray(self._seen_free[cells[..., 1::2], cells[..., ::2]])

    def _cells(self, points: Points) -> Points:
        return (self._positions[0] + self._facings[0] * points - self._middle) / CELL + _CELLS // 2 * (1 + 1j)

    def _paint(self, outline: Points, value: float) -> None:
        corners = np.rint(16 * self._cells(outline).view(np.float64)).astype(np.int32).reshape(-1, 2)
        cv2.fillPoly(self._seen_free, [corners], (value,), shift=4)


def one_per_square(points: Points, side: float) -> NDArray[np.intp]:
    """The index of the first of the points in each square of a grid."""
    return np.unique(square_keys(points, side), return_index=True)[1]


def square_keys(points: Points, side: float) -> NDArray[np.float64]:
    cells = np.rint(points / side)
    return cells.real * 4096 + cells.imag


def _overlap(shift: int) -> slice:
    return slice(max(shift, 0), _CELLS + min(shift, 0))
