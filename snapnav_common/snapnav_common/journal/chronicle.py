"""What is worth keeping of a goal, step by step."""

import base64
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from snapnav_common.camera import Colour
from snapnav_common.command import Cause
from snapnav_common.journal.entries import Began, Ended, Entry, Picture, Step
from snapnav_common.motion import Pose
from snapnav_common.pictures import decode_picture, encode_jpeg, shrink
from snapnav_common.route import PREVIEW_SIDE, Route

ARRIVED = "arrived"

_QUALITY = 75
_STEP_EVERY_S, _QUIET_STEP_EVERY_S, _NEW_MATCH = 0.15, 1.0, 0.05
_HELD_PICTURE_EVERY_S = 5.0


class Sight(NamedTuple):
    """What a commander made of a step. A snapshot that is taken at a `near_miss` was fired by no frame."""

    next_snapshot: int = 0
    match: float = 0.0
    colour: Colour | None = None
    near_miss: bool = False


class Chronicle:
    """Gives its entries to `write`. A goal that is resumed begins at a later `snapshot`.

    A commander passes frames over, so `camera` gives the newest for a hold-up or the end.
    """

    def __init__(
        self,
        write: Callable[[Entry], object],
        title: str,
        route: Route | None,
        time: float,
        date: str = "",
        snapshot: int = 0,
        camera: Callable[[], Colour | None] = lambda: None,
    ) -> None:
        self._camera = camera
        self._write, self._snapshots, self._began = write, route.snapshots if route else (), time
        self._step, self._held_at, self._next = Step(time=-1e9), -math.inf, snapshot
        self._latest, self._best = Sight(), Sight()
        write(Began(title=title, date=date, snapshots=[(one.command.word, one.label) for one in self._snapshots]))

    def note(self, time: float, pose: Pose | None, command: str, status: str, sight: Sight = Sight()) -> None:  # noqa: B008
        time, last = round(time - self._began, 2), self._step
        if sight.colour is not None:
            self._latest = sight
            self._best = sight if self._best.colour is None or sight.match > self._best.match else self._best
        if sight.next_snapshot > self._next and self._snapshots:
            for passed in range(self._next, sight.next_snapshot):
                self._show_taught(time, passed)
            role, shown = ("nearest", self._best) if sight.near_miss else ("fired", self._latest)
            self._show(time, role, shown, sight.next_snapshot - 1)
            self._next, self._best = sight.next_snapshot, Sight()
        if status and status != last.status and time >= self._held_at + _HELD_PICTURE_EVERY_S:
            self._held_at = time
            self._show(time, "held", self._newest())
        interval = _STEP_EVERY_S if abs(sight.match - last.match) > _NEW_MATCH else _QUIET_STEP_EVERY_S
        if (command, status) != (last.command, last.status) or time >= last.time + interval:
            position = pose and (round(pose.x, 2), round(pose.y, 2))
            self._step = Step(time=time, position=position, command=command, match=round(sight.match, 2), status=status)
            self._write(self._step)

    def end(self, time: float, cause: Cause | str, message: str) -> None:
        time = round(time - self._began, 2)
        if self._next < len(self._snapshots):
            self._show_taught(time, self._next)
            self._show(time, "nearest", self._best, self._next)
        self._show(time, "last", self._newest())
        word = cause if isinstance(cause, str) else ARRIVED if cause is Cause.NONE else cause.name.lower()
        message = message.removeprefix(f"{word}: ")
        self._write(Ended(time=time, cause=word.replace("_", " "), message=message, reached=self._next))
        self._snapshots, self._latest, self._best = (), Sight(), Sight()  # pictures are large

    def _newest(self) -> Sight:
        return self._latest if (colour := self._camera()) is None else Sight(colour=colour)

    def _show_taught(self, time: float, index: int) -> None:
        self._show(time, "taught", Sight(colour=decode_picture(self._snapshots[index].image, "", PREVIEW_SIDE)), index)

    def _show(self, time: float, role: Any, sight: Sight, snapshot: int = 0) -> None:
        if sight.colour is not None:
            text = base64.b64encode(encode_jpeg(shrink(sight.colour, PREVIEW_SIDE), quality=_QUALITY)).decode()
            self._write(Picture(time=time, role=role, snapshot=snapshot, match=sight.match, jpeg_base64=text))
