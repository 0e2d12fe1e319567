"""The driver for a planner's way."""

import cmath

import numpy as np

from snapnav_common.guard import Verdict
from snapnav_common.motion import Pose
from snapnav_controller.driver import Helm, Observation
from snapnav_controller.holdup import Holdup
from snapnav_controller.pilot.steering import path_ahead, steer_along

_DIRECTION_FROM = 1.0


class Follower:
    def __init__(self) -> None:
        self.start(Pose(0, 0, 0))

    def start(self, pose: Pose) -> None:
        self.direction, self._holdup = pose.yaw, Holdup()

    def drive(self, observation: Observation, helm: Helm) -> Verdict:
        assert observation.way is not None
        path = path_ahead(observation.way, observation.odometry, helm)
        mark = path[np.abs(np.abs(path) - _DIRECTION_FROM).argmin()]
        self.direction = observation.odometry.yaw + cmath.phase(mark)
        if verdict := self._holdup.step(observation, helm):
            return verdict
        trusted = helm.guard.surroundings.lasting(-np.inf, observation.time)
        return steer_along(path, trusted, observation, helm, self._holdup)
