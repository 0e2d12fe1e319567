"""Choosing a route's snapshots from the frames of a drive."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from snapnav_commander.matcher import fit
from snapnav_commander.teaching.flow import path_from_flow
from snapnav_commander.teaching.turns import distances, find_turns
from snapnav_common.camera import KINECT_FOV_DEG, Colour
from snapnav_common.command import Command
from snapnav_common.errors import SnapNavError
from snapnav_common.pictures import encode_jpeg
from snapnav_common.route import DEFAULT_AHEAD, Route, Snapshot, check_count

_TURN_CHOICE = (0.8, 1.25)
_STOP_CHOICE = (0.0, 0.9)
"""How far before a junction and before the goal a snapshot may be taken, in metres."""

_CANDIDATES = 8
_WIDEST_LOOK = 0.25


def teach(
    frames: Sequence[Colour], name: str, odometry: NDArray[np.float64] | None = None, fov_deg: float = KINECT_FOV_DEG[0]
) -> Route:
    """One snapshot before each turn, and one for the stop. `odometry` is (frames, 3); without it optical flow finds the
    turns, and the route has no distances. `frames` is only read where it is needed, so it may be lazy."""
    poses = path_from_flow(frames, fov_deg) if odometry is None else odometry
    driven, turns = distances(poses), find_turns(poses)
    check_count(len(turns) + 1)
    places = [(Command.LEFT if turn.angle > 0 else Command.RIGHT, turn.junction, turn.begin) for turn in turns]
    places.append((Command.STOP, float(driven[-1]), len(poses) - 1))
    snapshots, last_taken = [], 0.0
    for (command, junction, latest), earliest in zip(places, (0, *(turn.end for turn in turns)), strict=True):
        stop = command is Command.STOP
        if odometry is None:  # the distances are guesses, so keep to where a snapshot without `ahead` is expected
            choice = (0.0, 0.0) if stop else (DEFAULT_AHEAD - 0.1, DEFAULT_AHEAD + 0.1)
        else:
            choice = _STOP_CHOICE if stop else _TURN_CHOICE
        leg = np.arange(min(earliest, latest), latest + 1)
        frame = _best_frame(frames, leg, junction - driven[leg], poses[leg, 2], choice)
        ahead, since = round(max(junction - float(driven[frame]), 0), 2), round(float(driven[frame]) - last_taken, 2)
        hints = (None, None) if odometry is None else (ahead, since or None)
        snapshots.append(Snapshot(encode_jpeg(frames[frame]), command, "", *hints))
        last_taken = float(driven[frame])
    return Route(name, tuple(snapshots))


def teach_marked(frames: Sequence[Colour], name: str, marks: Mapping[int, Command]) -> Route:
    """The marked frames as they are, and the last frame as the stop unless one is marked so."""
    for frame in marks:
        if not 0 <= frame < len(frames):
            raise SnapNavError(f"there is no frame {frame}: they run from 0 to {len(frames) - 1}")
    chosen = sorted(marks.items())
    if Command.STOP not in marks.values():
        chosen.append((len(frames) - 1, Command.STOP))
    check_count(len(chosen))
    return Route(name, tuple(Snapshot(encode_jpeg(frames[frame]), command) for frame, command in chosen))


def detail(picture: Colour) -> float:
    """How much there is to recognise, from 0 for a bare or blurred view to 1: the share of its parts that hold an
    edge."""
    grey = cv2.GaussianBlur(cv2.cvtColor(fit(picture, 160, 120), cv2.COLOR_RGB2GRAY), (3, 3), 0)
    edges = np.abs(cv2.Sobel(grey, cv2.CV_32F, 1, 0)) + np.abs(cv2.Sobel(grey, cv2.CV_32F, 0, 1))
    return float(np.tanh(edges.reshape(6, 20, 8, 20).max(axis=(1, 3)) / 100).mean())


def _best_frame(
    frames: Sequence[Colour],
    leg: NDArray[np.intp],
    ahead: NDArray[np.float64],
    headings: NDArray[np.float64],
    choice: tuple[float, float],
) -> int:
    """Of the frames that look along the leg from within `choice`, or nearest to that, the one with the most detail."""
    looks = np.exp(1j * headings)
    astray = np.abs(np.angle(looks / looks[ahead <= max(choice[1] + 0.5, ahead.min())].sum())) > _WIDEST_LOOK
    miss = np.maximum(np.maximum(choice[0] - ahead, ahead - choice[1]), 0) + 0.3 * astray
    allowed = leg[miss <= miss.min()]
    candidates = np.unique(allowed[np.linspace(0, len(allowed) - 1, _CANDIDATES).astype(int)]).tolist()
    return int(max(candidates, key=lambda frame: detail(frames[frame])))
