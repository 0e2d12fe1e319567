"""Colour and true depth from anywhere that a robot might get to in a training world."""

import math

import numpy as np
import torch
from numpy.typing import NDArray

from snapnav_common.camera import Camera
from snapnav_controller.training.depth.errors import Views
from snapnav_sim.simulator import Mount, Simulator
from snapnav_sim.suites import changed, long, paper, varied
from snapnav_sim.world import Split

_SUITES = (paper, paper, paper, paper, paper, varied, changed, long)
_VIEWS_PER_WORLD, _TRIES = 16, 3


class RenderedViews:
    def __init__(self, count: int, camera: Camera, mount: Mount, rng: np.random.Generator) -> None:
        self._simulator, self._rng = Simulator(count, camera, threads=torch.get_num_threads(), mount=mount), rng
        self._paths = [self._move(robot) for robot in range(count)]

    def __call__(self) -> Views:
        rng, simulator = self._rng, self._simulator
        for robot in np.flatnonzero(rng.random(len(self._paths)) < 1 / _VIEWS_PER_WORLD).tolist():
            self._paths[robot] = self._move(robot)
        places = np.array([path[rng.integers(len(path) - 1) :][:2] for path in self._paths])
        onward = places[:, 1] - places[:, 0]
        yaws = np.arctan2(onward[:, 1], onward[:, 0]) + rng.normal(0, rng.choice((0.2, 0.6, math.pi), len(places)))
        simulator.poses[:], aside = np.column_stack((places[:, 0], yaws)), rng.normal(0, 0.25, (len(places), 2))
        simulator.poses[:, :2] += aside
        for _ in range(_TRIES):
            simulator.poses[:, :2] -= aside * (simulator.clearances() < 0)[:, None] / _TRIES
        return simulator.rgbd(simulator.poses, exact=True)

    def _move(self, robot: int) -> NDArray[np.float64]:
        scenario = _SUITES[self._rng.integers(len(_SUITES))](int(self._rng.integers(1 << 62)), Split.TRAIN)
        self._simulator.place(robot, scenario.world, scenario.start, 0)
        return scenario.course.path
