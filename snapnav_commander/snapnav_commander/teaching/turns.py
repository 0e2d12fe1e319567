"""Finding the turns of a path, and the junction at which each was made."""

import cmath
import math
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_WINDOW = 0.3
_SWING = math.radians(15)
"""The path swings where its heading changes by this much within _WINDOW metres either side."""

_SMALLEST_TURN, _SLIGHTEST_TURN = math.radians(50), math.radians(40)
_LEG, _LONG_CHORD = 4.0, 2.5
_CHORD = 1.2
"""A swing is a turn if the path's direction over this many metres before and after it differs too; a weave's does
not."""


class Turn(NamedTuple):
    """`begin` and `end` are frames, `angle` is positive to the left, and `junction` is metres along the path."""

    begin: int
    end: int
    angle: float
    junction: float

    @property
    def degrees(self) -> float:
        return min(round(abs(math.degrees(self.angle))), 360)


def distances(poses: NDArray[np.float64]) -> NDArray[np.float64]:
    """Metres driven up to each of the poses (frames, 3)."""
    return np.cumsum(np.hypot(*np.diff(poses[:, :2], axis=0, prepend=poses[:1, :2]).T))


def find_turns(poses: NDArray[np.float64], smallest: float = _SMALLEST_TURN, *, measured: bool = False) -> list[Turn]:
    """Where the lengths are `measured`, and not guessed, a slighter turn than `smallest` counts too if it lasts."""
    driven, points, headings = distances(poses), poses[:, 0] + 1j * poses[:, 1], np.unwrap(poses[:, 2])
    behind = np.searchsorted(driven, driven - _WINDOW)
    ahead = np.searchsorted(driven, driven + _WINDOW, side="right") - 1
    change = headings[ahead] - headings[behind]
    turns, begin = [], 0
    for side, run in groupby(np.sign(change) * (np.abs(change) > _SWING)):
        end = begin + len(list(run)) - 1
        before = points[begin] - complex(np.interp(driven[begin] - _CHORD, driven, points))
        after = complex(np.interp(driven[end] + _CHORD, driven, points)) - points[end]
        angle = float(headings[end] - headings[begin])
        # Turning round at the very start or end is not part of the way.
        turned = min(abs(angle), abs(cmath.phase(after / before))) if min(abs(before), abs(after)) > 0.1 else 0.0
        counts = turned > smallest
        if measured and _SLIGHTEST_TURN < turned <= smallest:  # a sharp weave is as large
            far = np.interp((driven[begin] - _LONG_CHORD, driven[end] + _LONG_CHORD), driven, points)
            counts = side * cmath.phase((far[1] - points[end]) * (points[begin] - far[0]).conjugate()) > _SLIGHTEST_TURN
        if side and counts:
            junction = (driven[begin] + driven[end]) / 2
            if abs(angle) < 0.75 * math.pi:  # where the lines in and out cross, which a rounded corner cuts short of
                crossing = ((points[end] - points[begin]) / after).imag / (before / abs(before) / after).imag
                junction = driven[begin] + np.clip(crossing, 0, driven[end] - driven[begin])
            turns.append(Turn(begin, end, angle, float(junction)))
        begin = end + 1
    return _between_legs(turns, driven, points)


def _between_legs(turns: list[Turn], driven: NDArray[np.float64], points: NDArray[np.complex128]) -> list[Turn]:
    """The turns, each with the angle between the legs that it joins, which weaving at its ends does not change."""
    ends = [0, *(frame for turn in turns for frame in turn[:2]), len(points) - 1]
    measured = []
    for turn, earliest, latest in zip(turns, driven[ends[::2]], driven[ends[3::2]], strict=False):
        begin, end = driven[turn.begin], driven[turn.end]
        at = np.interp((max(earliest, begin - _LEG), begin, end, min(latest, end + _LEG)), driven, points)
        before, after = at[1] - at[0], at[3] - at[2]
        long_enough = min(abs(before), abs(after)) > _CHORD
        change = math.remainder(cmath.phase(after / before) - turn.angle, math.tau) if long_enough else 0.0
        measured.append(turn._replace(angle=turn.angle + (change if abs(change) < _SMALLEST_TURN / 2 else 0)))
    return measured
