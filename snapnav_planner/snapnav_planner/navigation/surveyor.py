"""Keeping the chart, and the robot's place on it, from a range sensor and odometry."""

import numpy as np

from snapnav_common.camera import Camera, Depth, Lidar
from snapnav_common.guard import GuardSettings
from snapnav_common.guard.footprint import Footprint
from snapnav_common.guard.sight import Sight
from snapnav_common.motion import Pose
from snapnav_planner.navigation.chart import MARGIN, Chart
from snapnav_planner.navigation.localiser import Localiser

_SPARE = 0.05
"""The guard allows for the odometry's errors, and so needs about this many metres more than its clearance."""


class Surveyor:
    """The chart's origin is where the robot stood at first. Without `matching`, odometry is taken as it is."""

    def __init__(self, robot: GuardSettings, odometry: Pose, matching: bool = True) -> None:
        self.chart = Chart(Footprint(robot.robot_radius, robot.footprint).half_width + robot.clearance + _SPARE)
        self.localiser = Localiser(odometry)
        self._robot, self._sight, self._matching, self._last = robot, Sight(robot), matching, odometry

    def suits(self, robot: GuardSettings) -> bool:
        """Whether the robot still has the shape and the sensors that the chart was made for."""
        speeds = {"max_speed", "max_turn_rate"}
        return robot.model_dump(exclude=speeds) == self._robot.model_dump(exclude=speeds)

    def keep_up(self) -> None:
        """Move the grid with a robot that is driven by other means."""
        here = self.localiser.pose.point
        if not self.chart.holds(here + MARGIN / 2 * np.array((1 + 1j, -1 - 1j))).all():
            self.chart.cover(here)

    def observe(self, depth: Depth, sensor: Camera | Lidar, taken_at: Pose) -> None:
        scan, localiser = self._sight.scan(depth, sensor), self.localiser
        localiser.move_to(taken_at)
        if self._matching and taken_at != self._last:
            reach = float(np.abs(scan.obstacles).max(initial=0)) + 0.5
            charted = self.chart.obstacles(localiser.pose.point, reach, standing=True)
            localiser.match(scan.obstacles + self._sight.x, charted)
        self._last = taken_at
        self.chart.see(scan, localiser.pose.then(Pose(self._sight.x, 0, 0)))
