"""Action servers that never block: a goal is accepted at once, and ended from outside."""

import secrets
from collections.abc import Callable
from typing import Any

import rclpy.task
from rclpy.action import ActionServer, CancelResponse
from rclpy.node import Node

from snapnav_common.command import Cause

_RESULT_KEPT_SECONDS = 10


class OpenGoal:
    """`number` names it to the controller. It is random, so that a restarted node does not reuse one. A goal
    that came by a topic has no `handle`."""

    def __init__(self, handle: Any, node: Node) -> None:
        self.handle, self.number = handle, 1 + secrets.randbelow(2**32 - 1)
        self._logger = node.get_logger()
        self._result = rclpy.task.Future(executor=node.executor)
        if handle:
            handle.execute(self._wait)

    def log_end(self, cause: Cause, message: str) -> None:
        self._logger.info("arrived" if cause is Cause.NONE else f"the goal ended ({cause.name.lower()}): {message}")

    def finish(self, result: Any) -> None:
        """It has succeeded if the result's `error_code` is 0."""
        self._result.set_result(result)

    async def _wait(self, handle: Any) -> Any:
        result = await self._result
        if not result.error_code:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return result


def serve(node: Node, kind: Any, name: str, on_goal: Callable[[Any], None]) -> ActionServer:
    """`on_goal` is given each goal's handle, and must make an OpenGoal of it."""
    return ActionServer(
        node,
        kind,
        name,
        execute_callback=lambda _: kind.Result(),  # each goal brings its own
        handle_accepted_callback=on_goal,
        cancel_callback=lambda _: CancelResponse.ACCEPT,
        result_timeout=_RESULT_KEPT_SECONDS,
    )
