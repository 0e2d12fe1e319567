"""The `follow_guidance` action server. It never blocks: goals are prepared on a worker thread and ended from
outside."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from rclpy.node import Node

from snapnav_commander.encoded_route import EncodedRoute
from snapnav_common.command import Cause
from snapnav_common.errors import SnapNavError
from snapnav_common.model import ModelError
from snapnav_common.ros.goal import OpenGoal, serve
from snapnav_msgs.action import FollowGuidance

_MOST_WAITING = 8


class Goal(OpenGoal):
    def end(self, cause: Cause, message: str, reached: int = 0) -> None:
        self.log_end(cause, message)
        self.finish(FollowGuidance.Result(error_code=int(cause), error_msg=message, snapshots_reached=reached))

    async def _wait(self, handle: Any) -> Any:
        result = await super()._wait(handle)
        handle.request.guidance.snapshots = []  # the server keeps an ended goal for a while, and its pictures are large
        return result


class GoalServer:
    """`prepare` is None while the node is not active. A goal only displaces another once it has proved valid."""

    def __init__(self, node: Node) -> None:
        self.prepare: Callable[[FollowGuidance.Goal], EncodedRoute] | None = None
        self._node, self._worker = node, ThreadPoolExecutor(1, "prepare")
        self._waiting: list[tuple[Goal, Future[EncodedRoute]]] = []
        self._server = serve(node, FollowGuidance, "follow_guidance", self._on_goal)

    @property
    def waiting(self) -> list[Goal]:
        return [goal for goal, _ in self._waiting]

    def take_prepared(self) -> tuple[Goal, EncodedRoute] | None:
        """The oldest goal that has become ready. Those that were cancelled or proved invalid are ended on the way."""
        for entry in list(self._waiting):
            goal, work = entry
            if not (goal.handle.is_cancel_requested or work.done()):
                continue
            self._waiting.remove(entry)
            if goal.handle.is_cancel_requested:
                work.cancel()
                goal.end(Cause.CANCELED, "canceled")
            elif (error := work.exception()) is None:
                return goal, work.result()
            elif isinstance(error, SnapNavError):
                goal.end(Cause.MODEL if isinstance(error, ModelError) else Cause.INVALID_GOAL, str(error))
            else:
                goal.end(Cause.UNKNOWN, f"the goal could not be prepared: {error!r}")
        return None

    def end_waiting(self, cause: Cause, message: str) -> None:
        while self._waiting:
            goal, work = self._waiting.pop()
            work.cancel()
            goal.end(cause, message)

    def close(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)
        self._server.destroy()

    def _on_goal(self, handle: Any) -> None:
        goal = Goal(handle, self._node)
        if self.prepare is None:
            goal.end(Cause.NOT_ACTIVE, "the commander is not active")
        elif len(self._waiting) >= _MOST_WAITING:
            goal.end(Cause.INVALID_GOAL, f"{_MOST_WAITING} goals are already waiting to be prepared")
        else:
            self._waiting.append((goal, self._worker.submit(self.prepare, handle.request)))
