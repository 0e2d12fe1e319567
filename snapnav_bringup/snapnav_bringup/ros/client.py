"""Sending a robot along a route or to a place, from plain Python."""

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
from snapnav_common.ros.conversions import from_route, to_goal
from snapnav_common.route import Route
from snapnav_common.route_file import load_route
from snapnav_msgs.action import FollowGuidance, GoTo

_ACTIONS = {"follow_guidance": FollowGuidance, "go_to": GoTo}
_CANCEL = "_action/cancel_goal"
_OTHER_NODE_SECONDS = 3.0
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
        self._actions = {name: ActionClient(self.node, kind, name) for name, kind in _ACTIONS.items()}

    def close(self) -> None:
        for action in self._actions.values():
            action.destroy()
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

        def on_feedback(feedback: Any) -> None:
            if on_progress:
                command = Command(feedback.command.command)
                on_progress(Progress(feedback.next_snapshot, command, feedback.confidence, feedback.status))

        result = self._pursue("follow_guidance", goal, on_feedback)
        return Ending(Cause(result.error_code), result.error_msg, result.snapshots_reached)

    def go_to(
        self,
        x: float,
        y: float,
        yaw: float | None = None,
        *,
        relative: bool = False,
        on_progress: Callable[[GoTo.Feedback], None] = lambda _: None,
    ) -> Ending:
        """Have the planner drive to a place in the odometry's frame, or `relative` to the robot, and wait for the end.

        Any exception on the way cancels the goal, as in `follow`.
        """
        goal = GoTo.Goal(pose=to_goal(x, y, yaw, "base_link" if relative else ""))
        result = self._pursue("go_to", goal, on_progress)
        return Ending(Cause(result.error_code), result.error_msg, 0)

    def stop(self) -> bool:
        """Cancel the goal in progress, whoever sent it. False if there was none."""
        asks: dict[str, Callable[[], object]] = {
            f"follow_guidance/{_CANCEL}": lambda: self.call(CancelGoal, f"follow_guidance/{_CANCEL}").goals_canceling,
            "controller/stop_planner": lambda: self.call(Trigger, "controller/stop_planner").success,
        }
        # A robot may run without its commander, and the two nodes are not found at the same moment.
        if not (found := self.find_service(asks, self.timeout)):
            raise self._absent(next(iter(asks)))
        stopped = asks.pop(found)()
        other = self.find_service(asks, _OTHER_NODE_SECONDS)
        return bool((other and asks[other]()) or stopped)

    def pause(self) -> bool:
        """False if there was no goal."""
        return bool(self.call(Trigger, "controller/pause").success)

    def resume(self) -> bool:
        """False if no goal was paused."""
        return bool(self.call(Trigger, "controller/resume").success)

    def _pursue(self, name: str, goal: Any, on_feedback: Callable[[Any], None]) -> Any:
        action, listening = self._actions[name], True
        if not action.wait_for_server(self.timeout):
            raise self._absent(name, "planner" if name == "go_to" else "up")

        def heard(message: Any) -> None:
            self._heard = time.monotonic()
            if listening:
                on_feedback(message.feedback)

        identity = UUID(uuid=list(uuid.uuid4().bytes))
        self.listen(_SETTLING_SECONDS)
        try:
            return self.wait(self.wait(action.send_goal_async(goal, heard, identity)).get_result_async()).result
        except BaseException:
            # By its identity, because the goal may have been taken though no answer came.
            listening = False
            with contextlib.suppress(SnapNavError):
                if action.server_is_ready():
                    self.call(CancelGoal, f"{name}/{_CANCEL}", goal_info=GoalInfo(goal_id=identity))
            raise
