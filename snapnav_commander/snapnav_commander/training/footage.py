"""Pairs of passes through one place, rendered as differing cameras would have filmed them."""

import dataclasses
import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from snapnav_commander.training.fisheye import VIEW, VIEW_YAWS, Fisheye
from snapnav_commander.training.look import Look
from snapnav_commander.training.view import HEIGHT, WIDTH
from snapnav_common.camera import Camera, pitch_for_floor
from snapnav_common.motion import CAMERA_HEIGHT
from snapnav_sim.changes import another_day
from snapnav_sim.demonstration import demonstrate
from snapnav_sim.dynamics import clearance
from snapnav_sim.kernel import pack_boxes
from snapnav_sim.simulator import KINECT, Mount, Simulator
from snapnav_sim.suites import Scenario, Suite, changed, hallway, long, paper
from snapnav_sim.textures import Kind, Textures
from snapnav_sim.world import Split

ALONG, X, Y, YAW, ROLE = range(5)
SNAPSHOT, FRAME, STRAY = range(3)
"""A picture is from the taught pass, from the repeat in order, or from beside the repeat and looking astray."""

FRAME_SPACING = 0.1
STRETCH = 8.0
_SUITE_SHARES: dict[Suite, float] = {paper: 0.17, changed: 0.16, long: 0.18, hallway: 0.49}

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Footage:
    """`pictures` (n, HEIGHT, WIDTH, 3), and `places` (n, 5) with all lengths in corridor widths: one picture cannot
    tell a large corridor from a small one."""

    pictures: NDArray[np.uint8]
    places: Floats


class Studio:
    """Films training worlds: with a robot's camera, and with others that a person carries."""

    def __init__(self, texture_folder: Path | None) -> None:
        banks = [Textures()] * 2
        if texture_folder:
            banks += [Textures(texture_folder, kinds) for kinds in ((Kind.PICTURE, Kind.FURNITURE), tuple(Kind)[1:])]
        self._simulators = [(Simulator(textures=bank), Simulator(len(VIEW_YAWS), VIEW, bank)) for bank in banks]

    def film(self, rng: np.random.Generator) -> Footage:
        suite, scenario, end = draw_site(rng)
        simulator, wide_simulator = self._simulators[rng.integers(len(self._simulators))]
        width, carried = scenario.course.width, suite is hallway or rng.random() < 0.15
        lens, height, pitch = _carried_camera(rng) if carried else _robot_camera(rng, 0.65 if suite is paper else 0.2)
        fisheye = Fisheye(rng) if carried and rng.random() < 0.38 else None
        change = 0.0 if rng.random() < (0.4 if suite is paper else 0.15) else rng.uniform(0, 1)
        shake = rng.uniform(0, 0.05 if fisheye else 0.08) if carried and rng.random() < 0.6 else 0.0
        barrel = rng.uniform(0, 0.25) if carried and not fisheye and rng.random() < 0.3 else 0.0
        # The two passes may keep to opposite sides.
        side = rng.choice((-1, 1)) * rng.uniform(0.05, 0.32) * (rng.random() < (0.7 if carried else 0.3))
        side *= 0.4 if suite is paper else 1
        if scenario.earlier is None:
            later = another_day(random.Random(scenario.noise_seed), scenario.world, change, 0.2 * change**2)
            scenario = dataclasses.replace(scenario, world=later, earlier=(scenario.world, scenario.course))
        pictures, places = [], []
        for day, taught in ((scenario.as_taught(), True), (scenario, False)):
            chosen = walk(rng, simulator, day, end, taught, (side if taught else -side) + rng.uniform(-0.07, 0.07))
            chosen[:, YAW] += rng.normal(0, shake, len(chosen))
            eye = height * (1 + carried * rng.uniform(-0.1, 0.1))
            look, poses = Look(rng, change, shake, barrel), chosen[:, X:ROLE] * (width, width, 1)
            if fisheye:
                for view in range(len(VIEW_YAWS)):
                    wide_simulator.place(view, day.world, day.start, 0, mount=Mount(eye))
                views = (wide_simulator.rgbd(pose + np.outer(VIEW_YAWS, (0, 0, 1)), exact=True)[0] for pose in poses)
                pictures += [fisheye.frame(look.apply(fisheye.stitch(three))) for three in views]
            else:
                simulator.place(0, day.world, day.start, 0, lens, Mount(eye, pitch))
                pictures += [look.apply(simulator.rgbd(pose, exact=True)[0][0]) for pose in poses]
            places.append(chosen)
        return Footage(np.stack(pictures), np.concatenate(places))


def draw_site(rng: np.random.Generator) -> tuple[Suite, Scenario, float]:
    """A training world, and how many corridor widths along its course the stretch to film ends."""
    suite = list(_SUITE_SHARES)[rng.choice(len(_SUITE_SHARES), p=list(_SUITE_SHARES.values()))]
    scenario = suite(int(rng.integers(1 << 62)), Split.TRAIN)
    length = scenario.course.length / scenario.course.width
    return suite, scenario, min(rng.uniform(STRETCH - 2, length + 4), length)


def _robot_camera(rng: np.random.Generator, other_share: float) -> tuple[Camera, float, float]:
    """A lens, its height and its pitch: a Turtlebot2's, or one that looks down far enough to see the floor."""
    if rng.random() >= other_share:
        return KINECT, CAMERA_HEIGHT, 0.0
    lens, height = Camera.with_square_pixels(WIDTH, HEIGHT, rng.uniform(55, 92)), rng.uniform(0.2, 1.1)
    return lens, height, max(pitch_for_floor(lens, height, rng.uniform(0.65, 1.0)), 0.0)


def _carried_camera(rng: np.random.Generator) -> tuple[Camera, float, float]:
    lens = Camera.with_square_pixels(WIDTH, HEIGHT, rng.choice((rng.uniform(45, 70), rng.uniform(60, 110))))
    # Moving the principal point stands in for a small pitch, and is quicker to render.
    return dataclasses.replace(lens, cy=HEIGHT * rng.uniform(0.3, 0.7)), rng.uniform(0.3, 1.6), 0.0


def walk(
    rng: np.random.Generator, simulator: Simulator, scenario: Scenario, end: float, taught: bool, left: float
) -> Floats:
    """The places of one pass through the stretch before `end`, this far to the `left` where there is room."""
    width, boxes = scenario.course.width, pack_boxes(scenario.world.boxes)
    seed, wander = int(rng.integers(1 << 62)), rng.uniform(0.04, 0.16)
    drive = demonstrate(simulator, scenario, seed, wander, ((end - STRETCH) * width, end * width))
    steps = np.column_stack((drive.along / width, drive.poses[:, :2] / width, drive.poses[:, 2], drive.along * 0))
    chosen = _choose_places(rng, steps, taught)
    _shift_sideways(chosen, left)
    for _ in range(3):
        _shift_sideways(chosen, np.array([-left / 3 * (clearance(boxes, *xy) < 0) for xy in chosen[:, X:YAW] * width]))
    return chosen


def _choose_places(rng: np.random.Generator, steps: Floats, taught: bool) -> Floats:
    """Evenly spaced steps of a drive, a turn counting as distance, and for a repeat some stray views too."""
    motion = np.abs(np.diff(steps, axis=0, prepend=steps[:1]))
    travelled = np.cumsum(np.hypot(motion[:, X], motion[:, Y]) + (0 if taught else 0.25) * motion[:, YAW])
    spacing = 3.5 * FRAME_SPACING if taught else FRAME_SPACING
    chosen = steps[np.unique(np.searchsorted(travelled, np.arange(0, travelled[-1], spacing)))]
    chosen[:, ROLE] = SNAPSHOT if taught else FRAME
    if taught:
        return np.asarray(chosen)
    stray = chosen[rng.integers(len(chosen), size=len(chosen) // 6)]
    _shift_sideways(stray, rng.uniform(-0.25, 0.25, len(stray)))
    stray[:, YAW] += rng.normal(0, rng.choice((0.4, 0.4, 2.5), len(stray)))
    stray[:, ROLE] = STRAY
    return np.concatenate((chosen, stray))


def _shift_sideways(places: Floats, left: float | Floats) -> None:
    places[:, X] -= left * np.sin(places[:, YAW])
    places[:, Y] += left * np.cos(places[:, YAW])
