"""A drive as a GIF: the camera's view, the attended snapshot, the command, and the path from above."""

import cmath
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from snapnav_bringup.benchmark.outcome import Moment, Outcome
from snapnav_common.camera import Colour
from snapnav_common.command import Command
from snapnav_common.errors import SnapNavError
from snapnav_common.motion import CONTROL_PERIOD, HEIGHT, RADIUS
from snapnav_common.pictures import decode_picture
from snapnav_sim.suites import GOAL_RADIUS, Scenario

_WIDTH, _HEIGHT, _BAR, _GAP = 280, 210, 26, 6
_STEPS_PER_FRAME, _FRAME_MS, _LAST_FRAME_MS, _MOST_FRAMES = 3, 150, 2500, 300
_PAPER, _INK, _FURNITURE, _WALL = (250, 250, 248), (30, 30, 30), (200, 200, 196), (130, 130, 130)
_COLOURS = {
    Command.FORWARD: (60, 110, 200),
    Command.LEFT: (20, 150, 80),
    Command.RIGHT: (230, 130, 0),
    Command.STOP: (200, 40, 40),
}


def save_animation(path: Path, scenario: Scenario, moments: Sequence[Moment], outcome: Outcome) -> None:
    stride = max(_STEPS_PER_FRAME, len(moments) // _MOST_FRAMES)
    frames = [frame.quantize(method=Image.Quantize.FASTOCTREE) for frame in _frames(scenario, moments, outcome, stride)]
    durations = [_FRAME_MS] * (len(frames) - 1) + [_LAST_FRAME_MS]
    _save(frames[0], path, save_all=True, append_images=frames[1:], duration=durations, loop=0)


def save_ending(path: Path, scenario: Scenario, moments: Sequence[Moment], outcome: Outcome) -> None:
    """The animation's last frame."""
    *_, frame = _frames(scenario, moments, outcome, len(moments))
    _save(frame, path)


def _save(image: Image.Image, path: Path, **options: Any) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        image.save(path, **options)
    except OSError as error:
        raise SnapNavError(f"cannot write {path}: {error.strerror}") from None


def _frames(scenario: Scenario, moments: Sequence[Moment], outcome: Outcome, stride: int) -> Iterator[Image.Image]:
    plan = _Plan(scenario)
    for step, moment in enumerate(moments):
        plan.trace(moment)
        decision, last = moment.decision, step == len(moments) - 1
        snapshots = moment.route.snapshots if moment.route else ()
        # A turn's snapshot is shown for as long as its command is given.
        turning = decision.command in (Command.LEFT, Command.RIGHT) and not decision.on_the_spot
        attended = min(decision.next_snapshot - turning, len(snapshots) - 1)
        if step % stride and not last:
            continue
        command, picture, wanted = Command.STOP if last else decision.command, 0 * moment.colour, "the oracle"
        if snapshots:
            picture = decode_picture(snapshots[attended].image, "a snapshot")
            wanted = f"snapshot {attended + 1} of {len(snapshots)}: {snapshots[attended].command.word}"
        match = "found" if attended < decision.next_snapshot else f"match {decision.confidence:.0%}"
        ending = outcome.value if last else f"{step * CONTROL_PERIOD:.0f} s"
        columns = (
            _titled(_panel(moment.colour), "camera", command.name, _COLOURS[command]),
            _titled(_panel(picture), wanted, match),
            _titled(plan.with_robot(moment), "unknown to the robot", ending),
        )
        yield Image.fromarray(np.hstack(columns))


class _Plan:
    """The part of the world that the course runs through, with the path so far in the colour of its commands."""

    def __init__(self, scenario: Scenario) -> None:
        waypoints = scenario.course.waypoints
        low, high = (
            waypoints.min(axis=0) - 1.5 * scenario.course.width,
            waypoints.max(axis=0) + 1.5 * scenario.course.width,
        )
        self._scale, self._middle = float(((_WIDTH, _HEIGHT) / (high - low)).min()), complex(*(low + high) / 2)
        self._picture = np.full((_HEIGHT, _WIDTH, 3), 255, np.uint8)
        self._last = self._pixel(complex(scenario.start.x, scenario.start.y))
        for box in sorted(scenario.world.boxes, key=lambda box: box.top):
            if box.bottom < HEIGHT:
                outline = np.array([self._pixel(corner) for corner in box.corners.tolist()])
                cv2.fillConvexPoly(
                    self._picture, outline, _WALL if box.top >= scenario.world.room.height else _FURNITURE
                )
        route = np.array([self._pixel(complex(x, y)) for x, y in waypoints])
        cv2.polylines(self._picture, [route], False, _FURNITURE, 1, cv2.LINE_AA)
        goal = self._pixel(complex(*waypoints[-1]))
        cv2.circle(self._picture, goal, round(GOAL_RADIUS * self._scale), _COLOURS[Command.STOP], 1, cv2.LINE_AA)

    def trace(self, moment: Moment) -> None:
        here = self._pixel(complex(moment.pose.x, moment.pose.y))
        cv2.line(self._picture, self._last, here, _COLOURS[moment.decision.command], 2, cv2.LINE_AA)
        self._last = here

    def with_robot(self, moment: Moment) -> Colour:
        picture, (x, y, yaw) = self._picture.copy(), moment.pose
        cv2.circle(picture, self._last, round(RADIUS * self._scale), _INK, -1, cv2.LINE_AA)
        cv2.line(picture, self._last, self._pixel(complex(x, y) + cmath.rect(2 * RADIUS, yaw)), _INK, 2, cv2.LINE_AA)
        return picture

    def _pixel(self, point: complex) -> tuple[int, int]:
        offset = (point - self._middle) * self._scale
        return round(_WIDTH / 2 + offset.real), round(_HEIGHT / 2 - offset.imag)


def _panel(picture: Colour) -> Colour:
    return np.asarray(cv2.resize(picture, (_WIDTH, _HEIGHT)), np.uint8)


def _titled(picture: Colour, left: str, right: str, colour: tuple[int, int, int] = _INK) -> Colour:
    framed = cv2.copyMakeBorder(picture, _BAR, _GAP, _GAP, _GAP, cv2.BORDER_CONSTANT, value=_PAPER)
    font, size = cv2.FONT_HERSHEY_SIMPLEX, 0.48
    (width, _), _ = cv2.getTextSize(right, font, size, 1)
    cv2.putText(framed, left, (_GAP, _BAR - 8), font, size, _INK, 1, cv2.LINE_AA)
    cv2.putText(framed, right, (_GAP + _WIDTH - width, _BAR - 8), font, size, colour, 1, cv2.LINE_AA)
    return np.asarray(framed, np.uint8)
