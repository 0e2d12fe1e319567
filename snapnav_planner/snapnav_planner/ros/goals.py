"""The ways to give the planner a goal: `go_to`, Nav2's `navigate_to_pose` and the topic `goal_pose`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from geometry_msgs.msg import PoseStamped
from rclpy.duration import Duration
from rclpy.node import Node

from snapnav_common.command import Cause
from snapnav_common.ros.goal import OpenGoal, serve
from snapnav_msgs.action import GoTo

try:
    from nav2_msgs.action import NavigateToPose
except ImportError:
    NavigateToPose = None


class Progress(NamedTuple):
    pose: PoseStamped
    seconds: float
    metres_left: float
    seconds_left: float
    recoveries: int
    learned: bool
    status: str


class Goal(OpenGoal):
    """`kind` is its action, if it has one."""

    def __init__(self, node: Node, handle: Any = None, kind: Any = None) -> None:
        super().__init__(handle, node)
        self._kind = kind

    @property
    def canceled(self) -> bool:
        return self.handle is not None and bool(self.handle.is_cancel_requested)

    def feed_back(self, progress: Progress) -> None:
        if self._kind is GoTo:
            fields = {"learned": progress.learned, "status": progress.status}
        elif self._kind:
            fields = {
                "current_pose": progress.pose,
                "navigation_time": Duration(seconds=progress.seconds).to_msg(),
                "estimated_time_remaining": Duration(seconds=progress.seconds_left).to_msg(),
                "number_of_recoveries": progress.recoveries,
            }
        else:
            return
        self.handle.publish_feedback(self._kind.Feedback(distance_remaining=progress.metres_left, **fields))

    def end(self, cause: Cause, message: str) -> None:
        self.log_end(cause, message)
        if self._kind:
            self.finish(self._kind.Result(error_code=int(cause), error_msg=message))


def accept_goals(node: Node, on_goal: Callable[[Goal, PoseStamped], None]) -> list[Any]:
    """Returns the action servers, to be destroyed with the node."""

    def server(kind: Any, name: str) -> Any:
        return serve(node, kind, name, lambda handle: on_goal(Goal(node, handle, kind), handle.request.pose))

    node.create_subscription(PoseStamped, "goal_pose", lambda pose: on_goal(Goal(node), pose), 1)
    return [server(GoTo, "go_to"), *([server(NavigateToPose, "navigate_to_pose")] if NavigateToPose else [])]
