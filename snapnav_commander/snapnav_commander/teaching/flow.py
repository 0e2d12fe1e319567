"""A drive's rough path from its pictures alone, by optical flow."""

import math
from collections.abc import Iterable
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from snapnav_common.camera import Colour
from snapnav_common.errors import SnapNavError
from snapnav_common.motion import MAX_SPEED, MAX_TURN_RATE

_WIDTH = 160
_FEWEST_TRACKS = 8
_STANDING_PIXELS = 0.1
_LONGEST_BRIDGE = 2
"""This many torn or blurred frames in a row are stepped over."""

_TURNING_SHARE = 0.3
_HIDDEN_TURN = math.radians(50)
_BARE_ENDING = 3.0
"""A drive may end at a bare wall, with so many metres that cannot be followed."""

_CUT = 25
"""Frames that cannot be matched, and differ by this many grey levels on average, show different places."""

ADVICE = "Mark the frame about 1 m before each turn with --left FRAME or --right FRAME"

Grey = NDArray[np.uint8]
Tracks = NDArray[np.float32]


def path_from_flow(frames: Iterable[Colour], fov_deg: float, stride: int = 1) -> NDArray[np.float64]:
    """Poses (frames, 3). The headings are measured. The lengths are a guess, from how fast a robot turns and drives.

    `stride` is how many frames of the recording each of these stands for.
    """
    focal = _WIDTH / 2 / math.tan(math.radians(fov_deg) / 2)
    steps: list[tuple[float, float]] = []
    changes: list[float] = []
    recent: list[Grey] = []
    for frame in frames:
        grey = _grey(frame, len(recent[0]) if recent else max(round(_WIDTH * frame.shape[0] / frame.shape[1]), 16))
        steps.append((math.nan, 1.0) if recent else (0.0, 0.0))
        changes.append(float(cv2.absdiff(grey, recent[-1]).mean()) if recent else 0.0)
        for back, earlier in enumerate(reversed(recent), 1):
            if (tracks := _track(earlier, grey)) is not None:
                turn, moved = _rotation(tracks, grey, focal)
                steps[-back:] = [(turn / back, moved)] * back
                break
        recent = [*recent[-_LONGEST_BRIDGE:], grey]

    turns, moving = np.array(steps).T
    fastest = _fastest(turns)
    turns = _bridge_gaps(turns, np.array(changes) > _CUT, fastest, stride)
    lengths = moving * fastest * MAX_SPEED / MAX_TURN_RATE * (1 - 0.6 * np.minimum(np.abs(turns) / fastest, 1))
    headings = np.cumsum(turns)
    return np.column_stack((np.cumsum(lengths * np.cos(headings)), np.cumsum(lengths * np.sin(headings)), headings))


def _grey(frame: Colour, height: int) -> Grey:
    return np.asarray(
        cv2.resize(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), (_WIDTH, height), interpolation=cv2.INTER_AREA), np.uint8
    )


def _track(before: Grey, after: Grey) -> Tracks | None:
    """Points (2, n, 2) in both frames. Where the view has swung too far for tracking, its overall shift gives a
    start."""
    corners = cv2.goodFeaturesToTrack(before, 100, 0.003, 6)
    if corners is None:
        return None
    best = _follow(before, after, np.asarray(corners, np.float32), (0.0, 0.0))
    if best.shape[1] < 0.4 * len(corners):
        shift, _ = cv2.phaseCorrelate(*(np.pad(grey - grey.mean(), ((0, 0), (0, _WIDTH))) for grey in (before, after)))
        best = max(
            best,
            _follow(before, after, np.asarray(corners, np.float32), (shift[0], shift[1])),
            key=lambda tracks: tracks.shape[1],
        )
    return best if best.shape[1] >= max(_FEWEST_TRACKS, len(corners) // 5) else None


def _follow(before: Grey, after: Grey, corners: Tracks, shift: tuple[float, float]) -> Tracks:
    """Lucas-Kanade there and back, keeping the points that return to where they began."""

    def flow(source: Grey, target: Grey, points: Tracks, guess: Tracks) -> tuple[Tracks, NDArray[np.bool_]]:
        moved, found, _ = cv2.calcOpticalFlowPyrLK(
            source, target, points, guess, winSize=(13, 13), maxLevel=3, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
        )
        return np.asarray(moved, np.float32), found.ravel() > 0

    offset = np.array(shift, np.float32)
    moved, found = flow(before, after, corners, corners + offset)
    back, found_back = flow(after, before, moved, moved - offset)
    return np.stack((corners, moved))[
        :, found & found_back & (np.linalg.norm(back - corners, axis=-1).ravel() < 0.5), 0
    ]


def _rotation(tracks: Tracks, grey: Grey, focal: float) -> tuple[float, float]:
    """The turn to the left between two frames, and 1 if the camera moved at all."""
    (x0, y0), (x1, y1) = np.moveaxis((tracks - (np.array(grey.shape[::-1]) - 1) / 2) / focal, 2, 1)
    # Driving ahead moves a point along the line from the picture's centre, however far away it is. What moves it across
    # that line is rotation: yaw in proportion to y, pitch to x.
    across, terms = x1 * y0 - y1 * x0, np.column_stack(((y0 + y1) / 2, (x0 + x1) / 2))
    weights = np.ones(len(across))
    for _ in range(6):
        rotation = np.linalg.solve(terms.T * weights @ terms + 1e-4 * np.diag((0.01, 1)), terms.T * weights @ across)
        weights = 1 / (1 + ((across - terms @ rotation) * focal / 0.1) ** 2)
    return float(rotation[0]), float(np.median(np.hypot(x1 - x0, y1 - y0)) * focal > _STANDING_PIXELS)


def _fastest(turns: NDArray[np.float64]) -> float:
    """The turn per frame while turning: that of the fastest frames that together make a quarter turn, or a twentieth of
    all."""
    ranked = np.sort(np.abs(turns[~np.isnan(turns)]))[::-1]
    return max(float(ranked[min(int(np.searchsorted(np.cumsum(ranked), math.pi / 2)), len(ranked) // 20)]), 0.005)


def _bridge_gaps(
    turns: NDArray[np.float64], cuts: NDArray[np.bool_], fastest: float, stride: int
) -> NDArray[np.float64]:
    """A bare wall may hide part of a turn, which goes on as it was. A cut or a long gap might hide a whole one."""
    known = np.flatnonzero(~np.isnan(turns))
    if len(known) < 0.6 * len(turns):
        raise SnapNavError(f"the frames are too far apart or too bare to follow. {ADVICE}")
    for before, after in pairwise((*known, len(turns))):
        hidden = (after - before - 1) * fastest
        if after == len(turns):
            doubtful = hidden * MAX_SPEED / MAX_TURN_RATE > _BARE_ENDING
        else:
            roomy = hidden > _HIDDEN_TURN or cuts[before + 1 : after].any()
            doubtful = roomy and max(abs(turns[before]), abs(turns[after])) < _TURNING_SHARE * fastest
        if doubtful:
            span = f"frames {before * stride} to {(after - 1) * stride}"
            raise SnapNavError(f"{span} are too far apart or too bare to tell whether the drive turns there. {ADVICE}")
    return np.interp(np.arange(len(turns)), known, turns[known], right=0)
