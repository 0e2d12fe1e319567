"""Sending a robot along a route, from plain Python."""

import contextlib
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from action_msgs.msg import GoalInfo
from action_msgs.srv import CancelGoal
from rclpy.action import ActionClient
from std_srvs.srv import Trigger
from unique_identifier_msgs.msg import UUID

from snapnav_bringup.ros.connection import Connection
from snapnav_common.command import Cause, Command
from snapnav_common.errors import SnapNavError
from snapnav_common.ros.conversions import from_route
from snapnav_common.route import Route
from snapnav_common.route_file import load_route
from snapnav_msgs.action import FollowGuidance

_CANCEL = "follow_guidance/_action/cancel_goal"
_SETTLING_SECONDS = 0.1
"""A goal cannot be sent twice, so the server is given a moment to find this client too."""


class Progress(NamedTuple):
    """`status` says what holds the robot up, and is empty while it drives."""

    next_snapshot: int
    command: Command
    confidence: float
    status: str


class Ending(NamedTuple):
    cause: Cause
    message: str
    snapshots_reached: int

    @property
    def arrived(self) -> bool:
        return self.cause is Cause.NONE


class Client(Connection):
    def __init__(self, namespace: str = "", timeout: float = 10.0, domain_id: int | None = None) -> None:
        super().__init__(namespace, timeout, domain_id)
        self._action = ActionClient(self.node, FollowGuidance, "follow_guidance")

    def close(self) -> None:
        self._action.destroy()
        super().close()

    def follow(
        self,
        route: Route | Path | str,
        on_progress: Callable[[Progress], None] | None = None,
        resume_from: int | None = None,
    ) -> Ending:
        """Drive a route, a route's folder, or (a string) a route in the commander's routes_dir, and wait for the end.

        `resume_from` begins with that snapshot. Any exception on the way, Ctrl-C included, cancels the goal before it
        is raised.
        """
        if isinstance(route, str):
            goal = FollowGuidance.Goal(route=route)
        else:
            goal = FollowGuidance.Goal(guidance=from_route(load_route(route) if isinstance(route, Path) else route))
        goal.resume_from = [] if resume_from is None else [resume_from]
        if not self._action.wait_for_server(self.timeout):
            raise self._absent("follow_guidance")

        listening = on_progress

        def on_feedback(message: Any) -> None:
            self._heard, feedback = time.monotonic(), message.feedback
            if listening:
                listening(
                    Progress(
                        feedback.next_snapshot, Command(feedback.command.command), feedback.confidence, feedback.status
                    )
                )

        identity = UUID(uuid=list(uuid.uuid4().bytes))
        self.listen(_SETTLING_SECONDS)
        try:
            result = self.wait(
                self.wait(self._action.send_goal_async(goal, on_feedback, identity)).get_result_async()
            ).result
        except BaseException:
            # By its identity, because the goal may have been taken though no answer came.
            listening = None
            with contextlib.suppress(SnapNavError):
                if self._action.server_is_ready():
                    self.call(CancelGoal, _CANCEL, goal_info=GoalInfo(goal_id=identity))
            raise
        return Ending(Cause(result.error_code), result.error_msg, result.snapshots_reached)

    def stop(self) -> bool:
        """Cancel the goal in progress, whoever sent it. False if there was none."""
        return bool(self.call(CancelGoal, _CANCEL).goals_canceling)

    def pause(self) -> bool:
        """False if there was no goal."""
        return bool(self.call(Trigger, "controller/pause").success)

    def resume(self) -> bool:
        """False if no goal was paused."""
        return bool(self.call(Trigger, "controller/resume").success)
