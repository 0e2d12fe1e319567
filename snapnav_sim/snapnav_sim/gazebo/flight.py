"""The quadrotor in a Gazebo server of its own, a control period at a time."""

import numpy as np

from snapnav_common.motion import CONTROL_PERIOD, STILL, Pose, Velocity
from snapnav_sim.gazebo.process import GazeboProcess
from snapnav_sim.gazebo.quadrotor import ALTITUDE, Quadrotor
from snapnav_sim.gazebo.sdf import PHYSICS_STEP, export_world
from snapnav_sim.suites import Scenario
from snapnav_sim.textures import Textures

_RANGE_NOISE = 0.01


class Flight:
    """`pose` and `contact` are Gazebo's own. `ranges` are the lidar's, with noise."""

    def __init__(self, scenario: Scenario) -> None:
        self._process = GazeboProcess(
            lambda folder: export_world(folder, scenario.world, scenario.start, Quadrotor(), Textures()), "quadrotor"
        )
        self._rng, self.close, self.contact = np.random.default_rng(scenario.noise_seed), self._process.close, False
        self.step(STILL)

    def step(self, velocity: Velocity) -> None:
        self._process.ask(iterations=round(CONTROL_PERIOD / PHYSICS_STEP), velocity=list(velocity), altitude=ALTITUDE)
        state, (ranges,) = self._process.answer()
        self.pose = Pose(*state["pose"])
        self.contact |= state["touched"]
        exact = np.frombuffer(ranges, np.float64)
        self.ranges = (exact + self._rng.normal(0, _RANGE_NOISE, len(exact))).astype(np.float32)
