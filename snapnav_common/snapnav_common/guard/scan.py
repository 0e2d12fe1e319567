"""What one depth frame says in each direction: the nearest obstacle, and how far the way is seen to be free."""

import math
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from snapnav_common.camera import Camera, Depth
from snapnav_common.guard.floor import Floats, classify
from snapnav_common.guard.settings import GuardSettings
from snapnav_common.points import Points

OBSTACLE_RANGE = 4.0
FREE_RANGE = 2.0

_COLUMNS, _ROWS = 128, 96
_STEEPEST = math.radians(70)
_GAP_SHARE = 0.08
"""A run of unmeasured rows longer than this share of a column ends what the column shows free."""

_SURFACE_STEP, _END_COLUMNS, _LONGEST_END = 0.2, 4, 0.13
_HIDDEN_SHARE = 0.2
_DEAD_BORDER_SHARE = 0.15
"""Depth cameras leave a band at one side empty, which is not an obstacle."""


@dataclass(frozen=True)
class Scan:
    """Distances are measured straight ahead from the camera, and `rays` (columns,) are the points 1 m ahead in each
    column.

    `obstacles` (n,) are relative to the camera, with their `heights` (n,) and whether they are `tall`. `free`
    (columns,) is 0 where a column shows nothing, and `hidden` (columns,) marks those where something may be too near to
    measure.
    """

    rays: Points
    obstacles: Points
    heights: Floats
    tall: NDArray[np.bool_]
    free: Floats
    hidden: NDArray[np.bool_]
    blind: bool
    _nearest: Floats
    _slopes: Floats
    _settings: GuardSettings

    def columns(self, points: Points) -> NDArray[np.intp]:
        """The column that each point, relative to the camera, falls in; -1 or one past the last where out of view."""
        left, spacing = self.rays[0].imag, (self.rays[0].imag - self.rays[1].imag)
        slopes = points.imag / np.maximum(points.real, 1e-6)
        return np.rint((left - slopes) / spacing).clip(-1, len(self.rays)).astype(np.intp)

    def reaches(self, points: Points, heights: Floats, tall: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Whether the camera now sees as far as each point, so that this scan says all there is to say about it."""
        ahead, columns = np.maximum(points.real, 1e-6), self.columns(points).clip(0, len(self.rays) - 1)
        rows = np.searchsorted(-self._slopes, (heights - self._settings.camera_height) / ahead)
        seen = self._nearest[rows.clip(0, len(self._slopes) - 1), columns]
        # Down a long corridor there is nothing in range behind where a person stood. The free floor shows that they
        # have gone, unless they could be both too near to measure and high enough to see under.
        free = _least(self.free[None], (1, 7))[0]
        level_with_view = (rows > len(self._slopes) // 8) & (rows < len(self._slopes))
        gone = (free[columns] > ahead + 0.1) & level_with_view & (tall | (ahead > self._settings.min_depth + 0.15))
        return np.asarray((gone | ((seen > 0) & (seen > 0.95 * ahead - 0.03))) & (points.real > 0))


class Scanner:
    """Looks through a camera as if it were level, so that each column is one direction over the floor."""

    def __init__(self, camera: Camera, settings: GuardSettings) -> None:
        self._settings = settings
        right, down = camera.slopes()
        pitch = settings.camera_pitch
        lowest, highest = (np.arctan(down[[-1, 0]]) + pitch).clip(-_STEEPEST, _STEEPEST)
        # A ray that meets the floor nearer than the camera can measure never shows anything.
        nearest = (settings.min_depth + 0.05) / settings.camera_height
        lowest = max(min(lowest, math.atan2(math.cos(pitch), nearest - math.sin(pitch))), highest + 0.05)
        angles = np.linspace(lowest, highest, min(_ROWS, camera.height))
        rows = np.rint(camera.cy + camera.fy * np.tan(angles - pitch)).astype(np.intp).clip(0, camera.height - 1)
        slopes = np.tan(np.arctan(down[rows]) + pitch)[:, None]  # down per metre ahead, from the lowest row up
        along_axis = math.cos(pitch) + slopes * math.sin(pitch)
        lefts = np.linspace(-right[0], -right[-1], min(_COLUMNS, camera.width)) * along_axis.min()
        columns = np.rint(camera.cx - camera.fx * lefts / along_axis).astype(np.intp).clip(0, camera.width - 1)
        self._pixels = rows[:, None] * camera.width + columns
        self._rays, self._slopes = 1 + 1j * lefts, slopes.astype(np.float32)
        self._ahead_per_depth = (1 / along_axis).astype(np.float32)
        self._floor_at = settings.camera_height / np.maximum(self._slopes, np.float32(1e-6))
        self._floor_in_range = self._floor_at[self._floor_at < OBSTACLE_RANGE][:, None].astype(np.float32)
        self._floor_rows = max(int((self._floor_at < FREE_RANGE).sum()), len(rows) // 4, 1)
        self.half_fov = float(np.abs(np.angle(self._rays[[0, -1]])).min())

    def scan(self, depth: Depth) -> Scan:
        settings, every = self._settings, np.arange(len(self._rays))
        raw = depth.take(self._pixels) * self._ahead_per_depth
        raw[~((raw > 0) & (raw < 50))] = 0
        # The median drops the lone wrong pixels that every depth camera gives, and fills lone holes.
        ahead = np.asarray(cv2.medianBlur(raw, 3), np.float32)
        missing, height = ahead == 0, settings.camera_height - ahead * self._slopes
        # Beside a hole or an edge that median is the next row's range, which would lift the floor. The pixel's own must
        # bear it out.
        by_edge = cv2.erode(raw, np.ones((3, 3), np.uint8)) < 0.85 * ahead
        own = (settings.camera_height - raw * self._slopes) * (np.abs(raw - ahead) < 0.1 * ahead)
        np.minimum(height, own, out=height, where=by_edge)
        above, below = classify(ahead, self._rays.imag.astype(np.float32), height, self._floor_in_range)
        solid = above & (height < settings.top + 0.02)
        # A ray that ends under the floor went over an edge, at about the place where it should have met the floor.
        blocked_at = np.where(solid, ahead, np.float32(np.inf))
        np.copyto(blocked_at, self._floor_at, where=below & ~solid)
        nearest = blocked_at.min(axis=0)
        # Of the nearest surface, remember the point that stays in view longest, so as to notice if it goes.
        surface = blocked_at <= nearest + 0.05
        row = np.where(surface, np.abs(self._slopes), np.inf).argmin(axis=0)
        found = nearest < OBSTACLE_RANGE
        heights = settings.camera_height - blocked_at[row, every][found] * self._slopes[row[found], 0]
        # It reaches down to near the floor or the lowest ray, and up to the level of the camera.
        lowest = surface.argmax(axis=0)
        grounded = found & ((lowest == 0) | (height[lowest, every] < 0.12))
        # The median clips a surface's corners, so an edge column goes by its neighbours.
        tall = (np.convolve(grounded, np.ones(3), "same") > 0)[found] & (heights > 0.6 * settings.camera_height)

        gaps = _runs(missing, (round(_GAP_SHARE * len(ahead)) | 1, 1))
        has_gap, first_gap = gaps.any(axis=0), gaps.argmax(axis=0)
        below_gap = np.where(first_gap > 0, ahead[first_gap - 1, every], 0)
        free = np.minimum(np.minimum(nearest, FREE_RANGE), np.where(has_gap, below_gap, np.inf))
        # A surface at the camera's limit, beside a gap, may well come nearer still.
        free[has_gap & (free < settings.min_depth + 0.05)] = 0
        hidden = free == 0
        if hidden.any():
            hidden = _runs((hidden & (gaps.mean(axis=0) > _HIDDEN_SHARE))[None], (1, 5))[0]
            band = int(_DEAD_BORDER_SHARE * len(hidden))
            for side in (hidden, hidden[::-1]):
                side[:band] &= side[band]

        blind = _share(missing[: self._floor_rows]) > 0.5 or _share(missing) > 0.8
        # The least depth round each pixel, so that an error in odometry does not look past an obstacle's edge.
        least = _least(ahead, (5, 7))
        obstacles, sources = _with_ends(self._rays[found] * nearest[found], every[found])
        return Scan(
            self._rays,
            obstacles,
            heights[sources],
            tall[sources],
            free,
            hidden,
            blind,
            least,
            self._slopes[:, 0],
            settings,
        )


def _with_ends(points: Points, columns: NDArray[np.intp]) -> tuple[Points, NDArray[np.intp]]:
    """The points, with each receding surface carried on past its far end, and the index that each comes from.

    Up to three columns are lost at an edge, which on a surface seen at a glancing angle is a hand's breadth.
    """
    breaks = (columns[1:] - columns[:-1] > 1) | (np.abs(points[1:] - points[:-1]) > _SURFACE_STEP)
    bounds = (0, *(breaks.nonzero()[0] + 1).tolist(), len(points))
    wide = [(first, after - 1) for first, after in pairwise(bounds) if after - 1 - first > _END_COLUMNS]
    beyond, sources = [], []
    for side, inward in enumerate((1, -1)):
        for surface in wide:
            end = surface[side] + inward  # the outermost column only echoes its neighbour's range
            onward = points.item(end) - points.item(end + _END_COLUMNS * inward)
            if onward.real > 0.8 * abs(onward):
                beyond.append(points.item(end) + onward * min(1, _LONGEST_END / abs(onward)))
                sources.append(end)
    return np.concatenate((points, beyond)), np.concatenate((np.arange(len(points)), np.array(sources, np.intp)))


def _share(mask: NDArray[np.bool_]) -> float:
    return int(np.count_nonzero(mask)) / mask.size


def _least(values: Floats, shape: tuple[int, int]) -> Floats:
    """The least value in a block of this shape round each, or 0 at the border."""
    block = np.ones(shape, np.uint8)
    return np.asarray(cv2.erode(values, block, borderType=cv2.BORDER_CONSTANT, borderValue=(0,)), np.float32)


def _runs(mask: NDArray[np.bool_], shape: tuple[int, int]) -> NDArray[np.bool_]:
    """The parts of a mask that hold a block of this shape."""
    block = np.ones(shape, np.uint8)
    return (
        cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, block, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
        > 0
    )
