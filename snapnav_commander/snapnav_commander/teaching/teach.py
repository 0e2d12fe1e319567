"""Choosing a route's snapshots from the frames of a drive."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from snapnav_commander.recordings import Recording
from snapnav_commander.teaching.flow import ADVICE, path_from_flow
from snapnav_commander.teaching.quality import BLANK, detail, sharpness
from snapnav_commander.teaching.turns import distances, find_turns
from snapnav_common.camera import Colour
from snapnav_common.command import Command
from snapnav_common.errors import SnapNavError
from snapnav_common.pictures import encode_jpeg
from snapnav_common.route import DEFAULT_AHEAD, Route, Snapshot, check_count

FLOW_RATE = 10.0
"""Frames a second that optical flow looks at."""

_TURN_CHOICE, _STOP_CHOICE = (1.5, 2.1), (1.0, 1.8)
"""How far before a junction and before the goal a snapshot is taken, in metres. From nearer, a narrow camera sees
little but the wall ahead."""

_SETTLING, _NEAREST_TURN_CHOICE = 0.8, 0.8
"""On a short leg it is taken nearer, to leave the robot the first of these to come round, but not nearer than the
second."""

_STOP_EARLY, _DENSE = 0.18, 0.09
"""A place is recognised as it is passed. So an unmeasured stop is taken the first of these metres early, where frames
are under the second apart."""

FARTHEST_CHOICE = 4.0
"""A snapshot is taken up to this far back where a person marked it, or where all the nearer views are blank."""

_USUAL_FOV_DEG, _DOUBTFUL_BEND = 62.0, 0.6
_CANDIDATES = 8
_WIDEST_LOOK, _LEG = 0.05, 3.0
"""A picture should look within so many radians of the way that the drive goes over so many metres."""

Track = Callable[[Sequence[Colour]], Iterable[Colour]]


def trace(
    recording: Recording, track: Track = iter, *, strict: bool = True
) -> tuple[Sequence[Colour], NDArray[np.float64]]:
    """Frames, and a pose (frames, 3) for each: from odometry where there is any, else from optical flow.

    If `strict`, a bend that may be a turn is an error.
    """
    if recording.odometry is not None:
        return recording.frames, recording.odometry
    stride = recording.stride(FLOW_RATE)
    frames = recording.frames[::stride]
    poses = path_from_flow(track(frames), recording.fov_deg or _USUAL_FOV_DEG, stride)
    # Through a wide lens, or past a bare wall, a corner measures as a bend.
    if strict and (
        bends := {t.begin for t in find_turns(poses, _DOUBTFUL_BEND)} - {t.begin for t in find_turns(poses)}
    ):
        lens = (
            "" if recording.fov_deg else "If the lens is wide, give its horizontal field of view with --fov DEGREES. "
        )
        raise SnapNavError(f"the bend at frame {min(bends) * stride} may or may not be a turn. {lens}{ADVICE}")
    return frames, poses


def teach(recording: Recording, name: str, preferred: Collection[int] = (), track: Track = iter) -> Route:
    """One snapshot before each turn, one for the stop, and the view from the start.

    Without odometry the route has no distances. With it, a `preferred` frame is taken for the turn or stop that it
    comes shortly before. `track` may wrap the one pass over the frames in a progress bar.
    """
    (frames, poses), measured = trace(recording, track), recording.odometry is not None
    driven, turns = distances(poses), find_turns(poses, measured=measured)
    check_count(len(turns) + 1)
    places: list[tuple[Command, float, int, float | None]] = [
        (Command.LEFT if turn.angle > 0 else Command.RIGHT, turn.junction, turn.begin, turn.degrees) for turn in turns
    ]
    places.append((Command.STOP, float(driven[-1]), len(poses) - 1, None))
    snapshots, last_taken = [], 0.0
    for (command, junction, latest, angle), earliest in zip(places, (0, *(turn.end for turn in turns)), strict=True):
        leg = np.arange(min(earliest, latest), latest + 1)
        choose = _Chooser(frames, leg, junction - driven[leg], poses[leg, 2])
        if not measured:  # the distances are guesses, so keep to where a snapshot without `ahead` is expected
            dense = driven[-1] < _DENSE * len(driven)
            guess = _STOP_EARLY * dense if command is Command.STOP else DEFAULT_AHEAD
            frame = choose((0.9 * guess, 1.1 * guess))
        elif marked := [frame for frame in preferred if frame in leg and junction - driven[frame] <= FARTHEST_CHOICE]:
            frame = max(marked)
        else:
            nearest, farthest = _STOP_CHOICE if command is Command.STOP else _TURN_CHOICE
            least = 0.0 if command is Command.STOP else _NEAREST_TURN_CHOICE
            farthest = min(farthest, max(junction - driven[leg[0]] - _SETTLING, least + 0.1))
            nearest = min(nearest, max(farthest - 0.4, least))
            frame = choose((nearest, farthest))
            if detail(frames[frame]) < BLANK:
                frame = choose((nearest, min(FARTHEST_CHOICE, max(farthest, junction - driven[leg[0]] - 0.5))))
        ahead, since = round(max(junction - float(driven[frame]), 0), 2), round(float(driven[frame]) - last_taken, 2)
        snapshots.append(
            Snapshot(encode_jpeg(frames[frame]), command, "", *((ahead, since or None, angle) if measured else ()))
        )
        last_taken = float(driven[frame])
    start = frames[_setting_off(poses, driven, turns[0].begin if turns else len(poses) - 1)]
    return Route(name, tuple(snapshots), encode_jpeg(start) if detail(start) >= BLANK else None)


def teach_marked(frames: Sequence[Colour], name: str, marks: Mapping[int, Command]) -> Route:
    """The marked frames as they are, and the last frame as the stop unless one is marked so."""
    chosen = sorted(marks.items())
    if Command.STOP not in marks.values():
        chosen.append((len(frames) - 1, Command.STOP))
    check_count(len(chosen))
    return Route(name, tuple(Snapshot(encode_jpeg(frames[frame]), command) for frame, command in chosen))


def _setting_off(poses: NDArray[np.float64], driven: NDArray[np.float64], leg_end: int) -> int:
    """The first frame that looks the way the drive then goes: a robot may be turned round before it sets off."""
    under_way, onward = np.searchsorted(driven, (0.3, _LEG)).clip(0, leg_end)
    way = np.exp(1j * poses[under_way : onward + 1, 2]).sum()
    return int(np.abs(np.angle(np.exp(1j * poses[: under_way + 1, 2]) / way)).clip(_WIDEST_LOOK).argmin())


class _Chooser:
    """Picks from one `leg`'s frames, each of which is `ahead` metres before its end."""

    def __init__(
        self, frames: Sequence[Colour], leg: NDArray[np.intp], ahead: NDArray[np.float64], yaws: NDArray[np.float64]
    ) -> None:
        self._frames, self._leg, self._ahead = frames, leg, ahead
        looks = np.exp(1j * yaws)
        self._astray = (np.abs(np.angle(looks / looks[ahead <= max(_LEG, ahead.min())].sum())) - _WIDEST_LOOK).clip(0)

    def __call__(self, choice: tuple[float, float]) -> int:
        """Of the frames that look along the leg from within `choice`, or nearest to that, the sharpest and most
        detailed."""
        miss = np.maximum(np.maximum(choice[0] - self._ahead, self._ahead - choice[1]), 0) + 3 * self._astray
        allowed = self._leg[miss <= miss.min()]
        candidates = np.unique(allowed[np.linspace(0, len(allowed) - 1, _CANDIDATES).astype(int)]).tolist()
        pictures = (self._frames[frame] for frame in candidates)
        return int(candidates[np.argmax([detail(picture) * min(sharpness(picture) / 0.3, 1) for picture in pictures])])
