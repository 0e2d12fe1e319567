"""What has been seen of the place: points on its obstacles, and a grid of where the robot fits. Points are x + iy."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from snapnav_common.guard.lidar import Sweep
from snapnav_common.guard.scan import Scan
from snapnav_common.guard.surroundings import square_keys
from snapnav_common.motion import Pose
from snapnav_common.points import Points, as_pairs
from snapnav_planner.grid import BLOCKED, FREE, UNSEEN, Cell, Known

MARGIN = 20.0
"""The grid reaches this many metres beyond the start and the goal, and no way leads farther."""

TIGHT = 4
"""From this weight up, a cell is only for where there is no other way."""

_ROOM_WEIGHTS = ((0.0, 0), (0.08, TIGHT), (0.2, 2))
"""The weight of a cell that has less room to spare than so many metres."""

_SHUNNED, _FINER, _SPACING, _STANDING_AFTER = 40, 3, 0.05, 2
_POINT = np.dtype([("at", np.complex128), ("height", np.float32), ("tall", np.bool_), ("again", np.int32)])


class Chart:
    """For a robot that needs `room` metres from its middle to any obstacle. `weights` are a Graph's; a row is a y.

    `origin` is the middle of the first cell.
    """

    def __init__(self, room: float) -> None:
        self.room = room
        self.resolution = round(0.55 * room, 2)  # any coarser, and a diagonal move could jump a thin wall
        self.origin = 0j
        self.weights = np.ones((0, 0), np.uint8)
        self.forget()
        self.cover(0j)

    @property
    def known(self) -> Known:
        return self.known_in(np.s_[:, :])

    def known_in(self, window: tuple[slice, slice]) -> Known:
        return np.where(self.weights[window] == 0, BLOCKED, np.where(self._seen[window], FREE, UNSEEN)).astype(np.int8)

    def forget(self) -> None:
        self._points = np.empty(0, _POINT)
        self.weights[:] = 1
        self._seen, self._shunned = np.zeros((2, *self.weights.shape), np.uint8)

    def cover(self, *places: complex) -> None:
        """Lay the grid round these places, and forget what is outside it. Cells get new numbers."""
        cells = np.array([self.cell(place) for place in places])
        margin = math.ceil(MARGIN / self.resolution)
        first, shape = cells.min(axis=0) - margin, np.ptp(cells, axis=0) + 2 * margin + 1
        old = tuple(slice(max(low, 0), max(low + size, 0)) for low, size in zip(first, shape, strict=True))
        layers = np.zeros((3, *shape), np.uint8)
        layers[0] = 1
        for layer, kept in zip(layers, (self.weights[old], self._seen[old]), strict=False):
            layer[max(-first[0], 0) :, max(-first[1], 0) :][: kept.shape[0], : kept.shape[1]] = kept
        self.weights, self._seen, self._shunned = layers
        self.weights[self.weights == _SHUNNED] = TIGHT
        self.origin = self.place(tuple(first))
        self._points = self._points[self.holds(self._points["at"])]

    def cell(self, point: complex) -> Cell:
        at = (point - self.origin) / self.resolution
        return round(at.imag), round(at.real)

    def place(self, cell: Cell) -> complex:
        return self.origin + complex(cell[1], cell[0]) * self.resolution

    def holds(self, points: Points) -> NDArray[np.bool_]:
        at, (rows, columns) = (points - self.origin) / self.resolution, self.weights.shape
        return (at.real >= 0) & (at.imag >= 0) & (at.real <= columns - 1) & (at.imag <= rows - 1)

    def window(self, middle: complex, reach: float) -> tuple[slice, slice]:
        cells = math.ceil(reach / self.resolution)
        rows, columns = (
            slice(min(max(at - cells, 0), size), min(max(at + cells + 1, 0), size))
            for at, size in zip(self.cell(middle), self.weights.shape, strict=True)
        )
        return rows, columns

    def obstacles(self, middle: complex, reach: float, standing: bool = False) -> Points:
        """With `standing`, only those that were seen in one place several times, as a passer-by is not."""
        points = self._points[np.abs(self._points["at"] - middle) < reach]
        return points["at"][points["again"] >= _STANDING_AFTER * standing]

    def see(self, scan: Scan | Sweep, sensor: Pose) -> None:
        """A point stays where it was first put, so that later scans can be matched to it. It goes when the sensor sees
        past it."""
        reach = float(np.abs(scan.obstacles).max(initial=4.0)) + 0.2
        near = np.flatnonzero(np.abs(self._points["at"] - sensor.point) < reach)
        old = self._points[near]
        local = sensor.local(old["at"])
        gone = scan.reaches(local * (1.05 + 0.12 / np.abs(local).clip(0.01)), old["height"], old["tall"])

        # Each small square gives the mean of its points: any one of them would be noisier, and lean to one side.
        _, first, square = np.unique(square_keys(scan.obstacles, _SPACING), return_index=True, return_inverse=True)
        means = np.zeros(len(first), np.complex128)
        np.add.at(means, square, scan.obstacles / np.bincount(square)[square])
        new = np.zeros(len(first), _POINT)
        new["at"], new["height"], new["tall"] = sensor.place(means), scan.heights[first], scan.tall[first]
        self._points["again"][near] += tree_of(means).query(as_pairs(local))[0] < _SPACING
        # What was measured from afar is not sure enough to stand beside a point that is there already.
        new = new[tree_of(old["at"][~gone]).query(as_pairs(new["at"]))[0] > _SPACING + 0.01 * np.abs(means)]
        changed = np.concatenate((new["at"], old["at"][gone]))
        if len(changed):
            self._points = np.concatenate((np.delete(self._points, near[gone]), new))
            self._weigh(changed)
        outline = (sensor.place(np.append(scan.rays * scan.free, 0)) - self.origin) / self.resolution
        cv2.fillPoly(self._seen, [np.rint(16 * as_pairs(outline)).astype(np.int32)], (1,), shift=4)

    def shun(self, place: complex) -> None:
        """The robot could not get through here, though the chart shows room."""
        cv2.circle(self._shunned, self.cell(place)[::-1], 2, (_SHUNNED,), -1)
        self._weigh(np.array([place]))

    def _weigh(self, changed: Points) -> None:
        """A cell has the room of its roomiest part, so that a doorway is open wherever the cells happen to lie."""
        middle = complex(changed.mean())
        felt = self.room + _ROOM_WEIGHTS[-1][0] + self.resolution
        reach = float(np.abs(changed - middle).max()) + felt
        window, fine = self.window(middle, reach), self.resolution / _FINER
        if not self.weights[window].size:
            return
        border = math.ceil(felt / fine)
        clear = np.ones([_FINER * size + 2 * border for size in self.weights[window].shape], np.uint8)
        corner = self.place((window[0].start, window[1].start)) - (border + 1) * fine * (1 + 1j)
        at = np.rint(as_pairs(self.obstacles(middle, 1.5 * (reach + 2 * felt)) - corner) / fine).astype(np.intp)
        columns, rows = at[((at >= 0) & (at < clear.shape[::-1])).all(axis=1)].T
        clear[rows, columns] = 0
        distances = cv2.dilate(cv2.distanceTransform(clear, cv2.DIST_L2, cv2.DIST_MASK_5), np.ones((_FINER,) * 2))
        spare = distances[border + 1 : -border : _FINER, border + 1 : -border : _FINER] * fine - self.room
        weights = np.select([spare < least for least, _ in _ROOM_WEIGHTS], [weight for _, weight in _ROOM_WEIGHTS], 1)
        self.weights[window] = np.maximum(weights, self._shunned[window] * (weights > 0))


def tree_of(points: Points) -> cKDTree:
    return cKDTree(as_pairs(points), balanced_tree=False, compact_nodes=False)
