"""The `follow_guidance` action server. It never blocks: goals are prepared on a worker thread and ended from
outside."""

import secrets
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import rclpy.task
from rclpy.action import ActionServer, CancelResponse
from rclpy.node import Node

from snapnav_commander.encoded_route import EncodedRoute
from snapnav_common.command import Cause
from snapnav_common.errors import SnapNavError
from snapnav_common.model import ModelError
from snapnav_msgs.action import FollowGuidance

_RESULT_KEPT_SECONDS = 10
_MOST_WAITING = 8


class Goal:
    """`number` names it to the controller. It is random, so that a restarted commander does not reuse one."""

    def __init__(self, handle: Any, node: Node) -> None:
        self.handle, self.number = handle, 1 + secrets.randbelow(2**32 - 1)
        self._logger = node.get_logger()
        self._result = rclpy.task.Future(executor=node.executor)
        handle.execute(self._wait)

    def end(self, cause: Cause, message: str, reached: int = 0) -> None:
        self._logger.info("arrived" if cause is Cause.NONE else f"the goal ended ({cause.name.lower()}): {message}")
        self._result.set_result(
            FollowGuidance.Result(error_code=int(cause), error_msg=message, snapshots_reached=reached)
        )

    async def _wait(self, handle: Any) -> FollowGuidance.Result:
        result = await self._result
        handle.request.guidance.snapshots = []  # the server keeps an ended goal for a while, and its pictures are large
        if result.error_code == Cause.NONE:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return result


class GoalServer:
    """`prepare` is None while the node is not active. A goal only displaces another once it has proved valid."""

    def __init__(self, node: Node) -> None:
        self.prepare: Callable[[FollowGuidance.Goal], EncodedRoute] | None = None
        self._node, self._worker = node, ThreadPoolExecutor(1, "prepare")
        self._waiting: list[tuple[Goal, Future[EncodedRoute]]] = []
        self._server = ActionServer(
            node,
            FollowGuidance,
            "follow_guidance",
            execute_callback=lambda _: FollowGuidance.Result(),  # each goal brings its own
            handle_accepted_callback=self._on_goal,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=_RESULT_KEPT_SECONDS,
        )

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
