"""What has been seen near the robot, kept in the odometry frame after it has left the camera's view."""

import cmath
import math

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from snapnav_common.guard.footprint import Points
from snapnav_common.guard.scan import FREE_RANGE, OBSTACLE_RANGE, Scan
from snapnav_common.motion import CONTROL_PERIOD, Pose

CELL = 0.0125
FREE_FOR_S = 20.0
"""Space counts as free for this long after it was last seen so."""

_CELLS = 384
_NEVER_SEEN, _SUSPECT = -1e9, -2e9
_TURN_ERROR = 0.12
"""The share by which odometry may misjudge a turn."""

_MERGED_WITHIN, _SAME_PLACE = 0.015, 0.07
_LASTING_S, _JUST_SEEN_S = 0.5, 0.7
_ROUND = 0.08 * np.array((1, 1j, -1, -1j))


_OBSTACLE = np.dtype(
    [
        ("at", np.complex128),
        ("height", np.float32),
        ("tall", np.bool_),
        ("yaw", float),
        ("first", float),
        ("last", float),
    ]
)
"""`yaw` is the robot's when it was `last` seen, and `first` is earlier by how long something was seen in that place."""


class Surroundings:
    """All points that go in or come out are relative to the robot, at the pose last given to `move_to`."""

    def __init__(self) -> None:
        self._known = np.empty(0, _OBSTACLE)
        self._seen_free = np.full((_CELLS, _CELLS), _NEVER_SEEN)
        self._middle = 0j
        self._position, self._yaw, self._facing = 0j, 0.0, 1 + 0j

    def move_to(self, pose: Pose) -> None:
        self._yaw += math.remainder(pose.yaw - self._yaw, math.tau)
        self._position, self._facing = complex(pose.x, pose.y), cmath.rect(1, pose.yaw)
        offset = (self._position - self._middle) / CELL
        if abs(offset) * CELL > _CELLS * CELL / 2 - FREE_RANGE:
            x, y = round(offset.real), round(offset.imag)
            moved = np.full_like(self._seen_free, _NEVER_SEEN)
            if max(abs(x), abs(y)) < _CELLS:
                moved[_overlap(-y), _overlap(-x)] = self._seen_free[_overlap(y), _overlap(x)]
            self._seen_free, self._middle = moved, self._middle + complex(x, y) * CELL

    def see(self, scan: Scan, camera_x: float, min_depth: float, time: float) -> None:
        from_camera = self.points() - camera_x
        kept = (np.abs(from_camera) < OBSTACLE_RANGE) & ~scan.reaches(
            from_camera, self._known["height"], self._known["tall"]
        )
        self.remember(scan.obstacles + camera_x, scan.heights, scan.tall, time, kept)
        self._paint(np.append(scan.rays * scan.free, 0) + camera_x, time)
        if scan.hidden.any():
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
        kept: NDArray[np.bool_] | slice = slice(None),
    ) -> None:
        """Add obstacles to those that are `kept`."""
        new = np.empty(len(points), _OBSTACLE)
        new["at"], new["height"], new["tall"] = self._position + self._facing * points, heights, tall
        new["yaw"], new["first"], new["last"] = self._yaw, time, time
        places, which = np.unique(self._keys(np.append(new["at"], self._known["at"]), _SAME_PLACE), return_inverse=True)
        first = np.full(len(places), float(time))
        np.minimum.at(
            first, which[len(new) :], self._known["first"] + (time - self._known["last"] - CONTROL_PERIOD).clip(0)
        )
        new["first"] = first[which[: len(new)]]
        known = np.concatenate((new, self._known[kept]))
        self._known = known[np.unique(self._keys(known["at"], _MERGED_WITHIN), return_index=True)[1]]

    def stand_on(self, outline: Points, time: float) -> None:
        self._paint(outline, time)

    def assume_free(self, outline: Points, time: float) -> None:
        """Take an area as free without having seen it, but for what looked suspect."""
        suspect = self._seen_free == _SUSPECT
        self._paint(outline, time)
        self._seen_free[suspect] = _SUSPECT

    def obstacles(self, within: float = OBSTACLE_RANGE, among: NDArray[np.bool_] | bool = True) -> Points:
        """Each obstacle, and again to either side by as much as odometry may have erred in the turns made since."""
        local = self.points()
        near = (np.abs(local) < within) & among
        error = np.exp(1j * (_TURN_ERROR * (self._yaw - self._known["yaw"][near])).clip(-0.5, 0.5))
        return np.concatenate((local[near], local[near] * error, local[near] / error))

    def points(self) -> Points:
        """Each obstacle once, where odometry puts it."""
        return (self._known["at"] - self._position) * self._facing.conjugate()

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

    def _keys(self, points: Points, spacing: float) -> NDArray[np.float64]:
        """One number for all the points, of the odometry's frame, in a square of this side."""
        cells = np.rint((points - self._middle) / spacing)
        return cells.real * 4096 + cells.imag

    def _cells(self, points: Points) -> Points:
        return (self._position + self._facing * points - self._middle) / CELL + _CELLS // 2 * (1 + 1j)

    def _paint(self, outline: Points, value: float) -> None:
        corners = np.rint(16 * self._cells(outline).view(np.float64)).astype(np.int32).reshape(-1, 2)
        cv2.fillPoly(self._seen_free, [corners], (value,), shift=4)


def _overlap(shift: int) -> slice:
    return slice(max(shift, 0), _CELLS + min(shift, 0))
