"""The grid, the network's values and the path, as RViz shows them."""

import array
from typing import Any, NamedTuple

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Path
from numpy.typing import NDArray
from std_msgs.msg import Header

from snapnav_common.motion import Pose
from snapnav_common.points import Points
from snapnav_common.ros.conversions import from_pose
from snapnav_planner.grid import Cell
from snapnav_planner.navigation.chart import Chart
from snapnav_planner.network import Plan


class Drawing(NamedTuple):
    """`frame` is the chart's, within the `header`'s."""

    header: Header
    frame: Pose
    chart: Chart

    def grid(self) -> OccupancyGrid:
        return self._cells(self.chart.known, (0, 0))

    def values(self, plan: Plan, corner: Cell) -> OccupancyGrid:
        """98 at the goal, and 1 from the lowest third down, where the obstacles are."""
        return self._cells(
            np.interp(plan.values, (np.quantile(plan.values, 1 / 3), plan.values.max()), (1, 98)), corner
        )

    def path(self, points: Points, last_yaw: float = np.nan) -> Path:
        points = self.frame.place(points)
        yaws = np.angle(np.gradient(points)) if len(points) > 1 else np.zeros(len(points))
        if not np.isnan(last_yaw):
            yaws[-1] = self.frame.yaw + last_yaw
        poses = (Pose(point.real, point.imag, yaw) for point, yaw in zip(points.tolist(), yaws.tolist(), strict=True))
        return Path(header=self.header, poses=[PoseStamped(header=self.header, pose=from_pose(pose)) for pose in poses])

    def _cells(self, values: NDArray[Any], first: Cell) -> OccupancyGrid:
        message = OccupancyGrid(header=self.header, data=array.array("b", values.astype(np.int8).tobytes()))
        corner = self.chart.place(first) - self.chart.resolution * (0.5 + 0.5j)
        message.info.origin = from_pose(self.frame.then(Pose(corner.real, corner.imag, 0)))
        message.info.resolution, (message.info.height, message.info.width) = self.chart.resolution, values.shape
        return message
