"""Pairs of passes through one place, rendered as differing cameras would have filmed them."""

import dataclasses
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from snapnav_commander.training.encoder import HEIGHT, WIDTH
from snapnav_commander.training.fisheye import VIEW, VIEW_YAWS, Fisheye
from snapnav_commander.training.look import Look
from snapnav_common.camera import Camera
from snapnav_common.motion import CAMERA_HEIGHT
from snapnav_sim.demonstration import demonstrate
from snapnav_sim.simulator import KINECT, Simulator
from snapnav_sim.suites import hallway, paper, varied
from snapnav_sim.textures import Textures
from snapnav_sim.world import Split, World

ALONG, X, Y, YAW, ROLE = range(5)
SNAPSHOT, FRAME, STRAY = range(3)
"""A picture is from the taught pass, from the repeat in order, or from beside the repeat and looking astray."""

FRAME_SPACING = 0.1
STRETCH = 8.0
_SUITE_SHARES = (0.25, 0.3, 0.45)

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Footage:
    """`pictures` (n, HEIGHT, WIDTH, 3), and `places` (n, 5) with all lengths in corridor widths: one picture cannot
    tell a large corridor from a small one."""

    pictures: NDArray[np.uint8]
    places: Floats


class Studio:
    """Films training worlds: with a Turtlebot2's camera, and with others that a person carries."""

    def __init__(self, texture_folder: Path | None) -> None:
        banks = [Textures()] * 3 + ([Textures(texture_folder)] if texture_folder else [])
        self._simulators = [(Simulator(textures=bank), Simulator(len(VIEW_YAWS), VIEW, bank)) for bank in banks]

    def film(self, rng: np.random.Generator) -> Footage:
        suite = (paper, varied, hallway)[rng.choice(len(_SUITE_SHARES), p=_SUITE_SHARES)]
        scenario, robot = suite(int(rng.integers(1 << 62)), Split.TRAIN), suite is paper
        (simulator, wide_simulator), width = (
            self._simulators[rng.integers(len(self._simulators))],
            scenario.course.width,
        )
        end = min(rng.uniform(STRETCH - 2, scenario.course.length / width + 4), scenario.course.length / width)
        lens, height = (KINECT, CAMERA_HEIGHT) if robot else (_random_lens(rng), rng.uniform(0.2, 1.5))
        fisheye = Fisheye(rng) if suite is hallway and rng.random() < 0.5 else None
        change = 0.0 if rng.random() < (0.5 if robot else 0.15) else rng.uniform(0, 1)
        shake = 0.0 if robot or rng.random() < 0.4 else rng.uniform(0, 0.05 if fisheye else 0.08)
        barrel = 0.0 if robot or fisheye or rng.random() < 0.7 else rng.uniform(0, 0.25)
        # In a hallway the two passes may keep to opposite sides.
        side = rng.choice((-1, 1)) * rng.uniform(0.05, 0.3) if suite is hallway and rng.random() < 0.6 else 0.0
        pictures, places = [], []
        for taught in (True, False):
            drive = demonstrate(simulator, scenario, int(rng.integers(1 << 62)), wander=rng.uniform(0.04, 0.16))
            steps = np.column_stack(
                (drive.along / width, drive.poses[:, :2] / width, drive.poses[:, 2], drive.along * 0)
            )
            chosen = _choose_places(
                rng, steps[(steps[:, ALONG] > end - STRETCH) & (steps[:, ALONG] <= end + 0.1)], taught
            )
            _shift_sideways(
                chosen, (side if taught else -side) + rng.uniform(-1, 1) * (0.06 if robot or side else 0.18)
            )
            chosen[:, YAW] += rng.normal(0, shake, len(chosen))
            world = scenario.world if taught else _changed(rng, scenario.world, change)
            eye, look = height * rng.uniform(1 - 0.1 * change, 1 + 0.1 * change), Look(rng, change, shake, barrel)
            poses = chosen[:, X:ROLE] * (width, width, 1)
            if fisheye:
                for view in range(len(VIEW_YAWS)):
                    wide_simulator.place(view, world, scenario.start, 0, camera_height=eye)
                views = (wide_simulator.rgbd(pose + np.outer(VIEW_YAWS, (0, 0, 1)), exact=True)[0] for pose in poses)
                pictures += [fisheye.frame(look.apply(fisheye.stitch(three))) for three in views]
            else:
                simulator.place(0, world, scenario.start, 0, lens, eye)
                pictures += [look.apply(simulator.rgbd(pose, exact=True)[0][0]) for pose in poses]
            places.append(chosen)
        return Footage(np.stack(pictures), np.concatenate(places))


def _random_lens(rng: np.random.Generator) -> Camera:
    focal = WIDTH / 2 / math.tan(math.radians(rng.choice((rng.uniform(45, 70), rng.uniform(60, 110)))) / 2)
    # Moving the principal point stands in for a small pitch.
    return Camera(WIDTH, HEIGHT, focal, focal, (WIDTH - 1) / 2, HEIGHT * rng.uniform(0.3, 0.7))


def _choose_places(rng: np.random.Generator, steps: Floats, taught: bool) -> Floats:
    """Evenly spaced steps of a drive, a turn counting as distance, and for a repeat some stray views too."""
    motion = np.abs(np.diff(steps, axis=0, prepend=steps[:1]))
    travelled = np.cumsum(np.hypot(motion[:, X], motion[:, Y]) + (0 if taught else 0.25) * motion[:, YAW])
    spacing = 3.5 * FRAME_SPACING if taught else FRAME_SPACING
    chosen = steps[np.unique(np.searchsorted(travelled, np.arange(0, travelled[-1], spacing)))]
    chosen[:, ROLE] = SNAPSHOT if taught else FRAME
    if taught:
        return np.asarray(chosen)
    stray = chosen[rng.integers(len(chosen), size=len(chosen) // 8)]
    _shift_sideways(stray, rng.uniform(-0.25, 0.25, len(stray)))
    stray[:, YAW] += rng.normal(0, 0.4, len(stray))
    stray[:, ROLE] = STRAY
    return np.concatenate((chosen, stray))


def _shift_sideways(places: Floats, left: float | Floats) -> None:
    places[:, X] -= left * np.sin(places[:, YAW])
    places[:, Y] += left * np.cos(places[:, YAW])


def _changed(rng: np.random.Generator, world: World, change: float) -> World:
    """The same world on another day: other light, and some furniture and pictures swapped."""
    room = world.room._replace(
        ambient=world.room.ambient + change * rng.uniform(-0.25, 0.25),
        light_yaw=world.room.light_yaw + change * rng.normal(),
    )
    movable = [box.texture for box in world.boxes if box.top < room.height]
    boxes = tuple(
        box._replace(texture=int(rng.choice(movable)))
        if box.top < room.height and rng.random() < 0.2 * change**2
        else box
        for box in world.boxes
    )
    return dataclasses.replace(world, room=room, boxes=boxes)
