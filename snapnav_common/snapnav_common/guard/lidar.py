"""What one turn of a 2D lidar says, in the terms of a depth frame's scan."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import minimum_filter1d

from snapnav_common.camera import Depth, Lidar
from snapnav_common.guard.floor import Floats
from snapnav_common.guard.footprint import Footprint
from snapnav_common.guard.scan import FREE_RANGE
from snapnav_common.guard.settings import GuardSettings
from snapnav_common.points import Points

_FARTHEST = 8.0
_WIDEST_HALF_FOV = 1.2
"""The drivers reckon with a view that lies ahead."""


@dataclass(frozen=True)
class Sweep:
    """The fields are a Scan's, but distances are along the `rays`, which are 1 m long."""

    rays: Points
    obstacles: Points
    heights: Floats
    tall: NDArray[np.bool_]
    free: Floats
    blind: bool
    _nearest: Floats

    def reaches(self, points: Points, heights: Floats, tall: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """What is not `tall` was felt by a bumper, and lies under the beams."""
        spacing = np.angle(self.rays[1] / self.rays[0])
        beams = np.rint(np.angle(points / self.rays[0]) / spacing % (math.tau / abs(spacing))).astype(np.intp)
        seen = np.append(self._nearest, 0).take(beams, mode="clip")
        return np.asarray(tall & (seen > 0) & (seen > 0.95 * np.abs(points) - 0.03))


class LidarScanner:
    def __init__(self, lidar: Lidar, settings: GuardSettings) -> None:
        self._lidar, self._x = lidar, settings.lidar_x
        self._rays = np.exp(1j * (settings.lidar_yaw + lidar.first_angle + lidar.spacing * np.arange(lidar.beams)))
        self._footprint = Footprint(settings.robot_radius, settings.footprint)
        self.half_fov = min(abs(lidar.spacing) * lidar.beams / 2, _WIDEST_HALF_FOV)

    def scan(self, depth: Depth) -> Sweep:
        """`depth` (beams,) follows REP 117: infinity is open space, and what is NaN or too near shows nothing."""
        lidar = self._lidar
        ranges = np.where(depth >= lidar.nearest, np.minimum(depth, lidar.farthest), np.float32(0))
        ranges[self._footprint.gaps(self._rays * ranges + self._x) < 0] = 0  # the robot's own posts
        hit = (ranges > 0) & (ranges < min(lidar.farthest, _FARTHEST))
        # Between two beams only the nearer's range is sure. A lone dead beam goes by its neighbours.
        nearest = minimum_filter1d(np.where(ranges > 0, ranges, np.float32(np.inf)), 3)
        nearest[np.isinf(nearest)] = 0
        obstacles, blind = self._rays[hit] * ranges[hit], bool((ranges == 0).mean() > 0.8)
        heights, tall = np.zeros(len(obstacles), np.float32), np.ones(len(obstacles), np.bool_)
        return Sweep(self._rays, obstacles, heights, tall, np.minimum(nearest, FREE_RANGE), blind, nearest)
