"""A drive's rough path from its pictures alone, by optical flow."""

import math
from collections.abc import Iterable
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from snapnav_commander.matcher import fit
from snapnav_common.camera import Camera, Colour
from snapnav_common.errors import SnapNavError
from snapnav_common.motion import MAX_SPEED, MAX_TURN_RATE

_WIDTH, _HEIGHT = 160, 120
_FEWEST_TRACKS = 10
_STANDING_PIXELS = 0.1
_TURNING = 0.02
"""Radians between two frames that are more than the wander of a straight drive."""

Grey = NDArray[np.uint8]


def path_from_flow(frames: Iterable[Colour], fov_deg: float) -> NDArray[np.float64]:
    """Poses (frames, 3). The headings are measured. The lengths are only a guess, from how fast a robot turns and
    drives."""
    focal = _WIDTH / 2 / math.tan(math.radians(fov_deg) / 2)
    camera = Camera(_WIDTH, _HEIGHT, focal, focal, (_WIDTH - 1) / 2, (_HEIGHT - 1) / 2)
    steps, previous = [(0.0, 0.0)], None
    for frame in frames:
        grey = np.asarray(cv2.cvtColor(fit(frame, _WIDTH, _HEIGHT), cv2.COLOR_RGB2GRAY), np.uint8)
        if previous is not None:
            steps.append(_step(previous, grey, camera))
        previous = grey
    turns, moving = np.array(steps).T
    turns = _bridge_gaps(turns)
    fastest = max(float(np.quantile(np.abs(turns), 0.95)), 0.005)
    lengths = moving * fastest * MAX_SPEED / MAX_TURN_RATE * (1 - 0.6 * np.minimum(np.abs(turns) / fastest, 1))
    headings = np.cumsum(turns)
    return np.column_stack((np.cumsum(lengths * np.cos(headings)), np.cumsum(lengths * np.sin(headings)), headings))


def _step(before: Grey, after: Grey, camera: Camera) -> tuple[float, float]:
    """The turn to the left between two frames, NaN where they cannot be matched, and whether the camera moved."""
    corners = cv2.goodFeaturesToTrack(before, 150, 0.003, 5)
    if corners is None:
        return math.nan, True
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, corners.copy(), winSize=(15, 15), maxLevel=3)
    back, found_back, _ = cv2.calcOpticalFlowPyrLK(after, before, moved, moved.copy(), winSize=(15, 15), maxLevel=3)
    good = np.logical_and(found, found_back).ravel() & (np.linalg.norm(back - corners, axis=-1).ravel() < 0.5)
    if good.sum() < max(_FEWEST_TRACKS, len(good) // 4):
        return math.nan, True
    (x0, y0), (x1, y1) = (((points[good, 0] - (camera.cx, camera.cy)) / camera.fx).T for points in (corners, moved))
    # Driving ahead moves a point along the line from the picture's centre, however far away it is. What moves it across
    # that line is rotation: yaw in proportion to y, pitch to x.
    across, terms = x1 * y0 - y1 * x0, np.column_stack(((y0 + y1) / 2, (x0 + x1) / 2))
    weights = np.ones(len(across))
    for _ in range(6):
        rotation = np.linalg.solve(terms.T * weights @ terms + 1e-4 * np.diag((0.01, 1)), terms.T * weights @ across)
        weights = 1 / (1 + ((across - terms @ rotation) * camera.fx / 0.1) ** 2)
    return float(rotation[0]), float(np.median(np.hypot(x1 - x0, y1 - y0)) * camera.fx > _STANDING_PIXELS)


def _bridge_gaps(turns: NDArray[np.float64]) -> NDArray[np.float64]:
    """A bare wall hides part of a turn, which goes on as it was. Any other gap might hide a whole one."""
    known = np.flatnonzero(~np.isnan(turns))
    for before, after in pairwise(known):
        if after - before > 1 and max(abs(turns[before]), abs(turns[after])) < _TURNING:
            raise SnapNavError(
                f"frames {before} to {after - 1} are too far apart or too bare to tell whether the drive turns there. "
                "Mark the frame about 1 m before each turn with --left FRAME or --right FRAME"
            )
    if len(known) < 0.6 * len(turns):
        raise SnapNavError(
            "the frames are too far apart or too bare to follow. "
            "Mark the frame about 1 m before each turn with --left FRAME or --right FRAME"
        )
    return np.interp(np.arange(len(turns)), known, turns[known])
