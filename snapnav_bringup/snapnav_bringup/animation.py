"""A drive as a GIF: the camera's view, the attended snapshot, the command, and the path from above."""

import cmath
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from snapnav_bringup.benchmark.outcome import Moment, Outcome
from snapnav_commander import display
from snapnav_common.camera import Colour
from snapnav_common.command import Command
from snapnav_common.errors import SnapNavError
from snapnav_common.motion import CONTROL_PERIOD, HEIGHT, RADIUS
from snapnav_sim.suites import GOAL_RADIUS, Scenario

_STEPS_PER_FRAME, _FRAME_MS, _LAST_FRAME_MS, _MOST_FRAMES = 3, 150, 2500, 300
_FURNITURE, _WALL = (200, 200, 196), (130, 130, 130)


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
        if (last := step == len(moments) - 1) or step % stride == 0:
            decision = moment.decision._replace(command=Command.STOP) if last else moment.decision
            ending = outcome.value if last else f"{step * CONTROL_PERIOD:.0f} s"
            columns = (
                display.camera_panel(moment.colour, decision),
                display.snapshot_panel(moment.route, moment.decision),
                display.titled(plan.with_robot(moment), "unknown to the robot", ending),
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
        self._scale, self._middle = (
            float(((display.WIDTH, display.HEIGHT) / (high - low)).min()),
            complex(*(low + high) / 2),
        )
        self._picture = display.blank()
        self._last = self._pixel(scenario.start.point)
        for box in sorted(scenario.world.boxes, key=lambda box: box.top):
            if box.bottom < HEIGHT:
                outline = np.array([self._pixel(corner) for corner in box.corners.tolist()])
                cv2.fillConvexPoly(
                    self._picture, outline, _WALL if box.top >= scenario.world.room.height else _FURNITURE
                )
        route = np.array([self._pixel(complex(x, y)) for x, y in waypoints])
        cv2.polylines(self._picture, [route], False, _FURNITURE, 1, cv2.LINE_AA)
        goal = self._pixel(complex(*waypoints[-1]))
        cv2.circle(self._picture, goal, round(GOAL_RADIUS * self._scale), display.COLOURS[Command.STOP], 1, cv2.LINE_AA)

    def trace(self, moment: Moment) -> None:
        here = self._pixel(moment.pose.point)
        cv2.line(self._picture, self._last, here, display.COLOURS[moment.decision.command], 2, cv2.LINE_AA)
        self._last = here

    def with_robot(self, moment: Moment) -> Colour:
        picture, (x, y, yaw) = self._picture.copy(), moment.pose
        cv2.circle(picture, self._last, round(RADIUS * self._scale), display.INK, -1, cv2.LINE_AA)
        cv2.line(
            picture, self._last, self._pixel(complex(x, y) + cmath.rect(2 * RADIUS, yaw)), display.INK, 2, cv2.LINE_AA
        )
        return picture

    def _pixel(self, point: complex) -> tuple[int, int]:
        offset = (point - self._middle) * self._scale
        return round(display.WIDTH / 2 + offset.real), round(display.HEIGHT / 2 - offset.imag)
