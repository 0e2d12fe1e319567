"""Robots that see in colour and are each taught their route, as in the benchmark."""

from typing import Any

import numpy as np

from snapnav_bringup.benchmark.episode import teach_scenario
from snapnav_common.route import Route
from snapnav_common.training.run import Run
from snapnav_controller.training.network import QNetwork
from snapnav_controller.training.reward import ExploringFleet
from snapnav_sim.simulator import KINECT, Simulator
from snapnav_sim.suites import Scenario


class TaughtFleet(ExploringFleet):
    """A subclass calls `_teach` in each step, and is handed each new route in `_take`."""

    def __init__(self, run: Run, network: QNetwork, seed: int, **options: Any) -> None:
        super().__init__(run, network, seed, camera=KINECT, colour=True, **options)
        self._teacher = Simulator()
        self._taught: dict[int, Scenario] = {}

    def _teach(self) -> None:
        for robot in np.flatnonzero(self._first).tolist():
            if self._taught.get(robot) is not (scenario := self._env.scenarios[robot]):
                self._taught[robot] = scenario
                self._take(robot, teach_scenario(self._teacher, scenario, "training"))

    def _take(self, robot: int, route: Route) -> None:
        raise NotImplementedError
