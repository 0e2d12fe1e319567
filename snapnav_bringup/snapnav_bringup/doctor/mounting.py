"""Where a depth camera is, from the floor that it sees."""

import math
from typing import NamedTuple

import numpy as np

from snapnav_common.camera import Camera, Depth, resample_depth

_TRIALS = 400
_ON_PLANE, _FARTHEST = 0.015, 3.5
_STEEPEST, _MOST_ROLL = math.radians(55), math.radians(15)
_LEAST_SHARE = 0.05
_LEAST_EXTENT = 0.1
"""A floor spreads at least this many metres (a standard deviation) both ways; a slice through a wall does not."""


class Mounting(NamedTuple):
    """`height` in metres; `pitch` down and `roll` in radians."""

    height: float
    pitch: float
    roll: float


def measure_mounting(depth: Depth, camera: Camera) -> Mounting | None:
    """RANSAC for the level plane with the most points on it and the fewest under it. None if there is too little
    floor."""
    view = camera.resized(96, 72)
    z, (right, down) = resample_depth(depth, camera, view), view.slopes()
    points = np.stack((z * right, z * down[:, None], z), axis=-1)[(z > 0) & (z < _FARTHEST)]
    if len(points) < _LEAST_SHARE * z.size:
        return None
    # The later points are the lower rows, where the floor is.
    a, b, c = points[np.random.default_rng(0).integers(len(points) // 2, len(points), (3, _TRIALS))]
    normals = np.cross(b - a, c - a)
    normals *= (np.sign(normals[:, 1]) / (np.linalg.norm(normals, axis=1) + 1e-12))[:, None]
    heights = (a * normals).sum(axis=1)
    under = points @ normals.T - heights
    level = (heights > 0) & (normals[:, 1] > math.cos(_STEEPEST)) & (np.abs(normals[:, 0]) < math.sin(_MOST_ROLL))
    scores = level * ((np.abs(under) < _ON_PLANE).sum(axis=0) - (under > 4 * _ON_PLANE).sum(axis=0))
    if scores.max() < _LEAST_SHARE * z.size:
        return None
    floor = points[np.abs(under[:, scores.argmax()]) < _ON_PLANE]
    variances, axes = np.linalg.eigh(np.cov(floor.T))
    normal = axes[:, 0] * np.sign(axes[1, 0])
    if variances[1] < _LEAST_EXTENT**2:
        return None
    return Mounting(float(floor.mean(axis=0) @ normal), math.asin(normal[2]), math.atan2(normal[0], normal[1]))
