"""Nav2's `compute_path_to_pose`: a path over what has been seen so far. The robot does not move."""

import copy
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.duration import Duration
from rclpy.node import Node

from snapnav_common.errors import SnapNavError
from snapnav_common.model import Model
from snapnav_common.motion import Pose
from snapnav_common.ros.goal import OpenGoal, serve
from snapnav_planner.navigation.navigator import check_goal
from snapnav_planner.navigation.wayfinder import Search, Wayfinder
from snapnav_planner.network import PlannerContract
from snapnav_planner.ros.frames import FrameError
from snapnav_planner.ros.pictures import Drawing

try:
    from nav2_msgs.action import ComputePathToPose
except ImportError:
    ComputePathToPose = None

_PLANNERS = ("", "GridBased", "vin", "dstar")
_MOST_WAITING = 8


class _RefusalError(Exception):
    """With the name of a result code, and a message."""


class PathServer:
    """`drawing` gives the chart, or raises why it cannot; `locate` puts a pose on it, where None is the robot's."""

    def __init__(
        self, node: Node, drawing: Callable[[], Drawing], locate: Callable[[PoseStamped | None], Pose]
    ) -> None:
        self._node, self._drawing, self._locate = node, drawing, locate
        self.model: Model[PlannerContract] | None = None
        self._waiting = deque[tuple[OpenGoal, Iterator[Any]]]()
        self.servers = (
            [serve(node, ComputePathToPose, "compute_path_to_pose", self._on_goal)] if ComputePathToPose else []
        )

    def work(self) -> None:
        """Search for a moment, so that a long search does not hold up a drive."""
        if not self._waiting:
            return
        goal, search = self._waiting[0]
        try:
            if goal.handle.is_cancel_requested:
                raise _RefusalError("UNKNOWN", "canceled")
            result = next(search)
        except _RefusalError as refusal:
            result = _failure(*refusal.args)
        except SnapNavError as error:
            result = _failure("TF_ERROR" if isinstance(error, FrameError) else "UNKNOWN", str(error))
        if result:
            self._waiting.popleft()
            goal.finish(result)

    def end_all(self, reason: str) -> None:
        while self._waiting:
            self._waiting.pop()[0].finish(_failure("UNKNOWN", reason))

    def _on_goal(self, handle: Any) -> None:
        goal = OpenGoal(handle, self._node)
        if len(self._waiting) >= _MOST_WAITING:
            goal.finish(_failure("UNKNOWN", f"{_MOST_WAITING} requests are already waiting"))
            return
        self._waiting.append((goal, self._search(handle.request)))
        self.work()

    def _search(self, request: Any) -> Iterator[Any]:
        began, drawing = time.monotonic(), self._drawing()
        if request.planner_id not in _PLANNERS:
            raise _RefusalError("INVALID_PLANNER", f"there is no planner {request.planner_id!r}; choose vin or dstar")
        start, goal = self._locate(request.start if request.use_start else None), self._locate(request.goal)
        try:
            check_goal(start.point, goal.point)
        except SnapNavError as error:
            raise _RefusalError("GOAL_OUTSIDE_MAP", str(error)) from None
        chart = copy.deepcopy(drawing.chart)
        chart.cover(start.point, goal.point)
        wayfinder = Wayfinder(chart, goal.point, self.model)
        while (result := wayfinder.search(start.point, request.planner_id != "dstar")) is Search.UNFINISHED:
            yield None
        if result is Search.NO_WAY:
            raise _RefusalError("NO_VALID_PATH", result.value)
        if result is Search.GOAL_BLOCKED or wayfinder.path[-1] != goal.point:
            raise _RefusalError("GOAL_OCCUPIED", "the robot does not fit at the goal")
        spent = Duration(seconds=time.monotonic() - began).to_msg()
        yield ComputePathToPose.Result(path=drawing.path(wayfinder.path, goal.yaw), planning_time=spent)


def _failure(code: str, message: str) -> Any:
    return ComputePathToPose.Result(error_code=getattr(ComputePathToPose.Result, code), error_msg=message)
