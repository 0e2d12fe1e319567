"""Sending a robot along a route, from plain Python."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Self

import rclpy
from action_msgs.srv import CancelGoal
from rclpy.action import ActionClient
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future
from std_srvs.srv import Trigger

from snapnav_common.command import Cause, Command
from snapnav_common.errors import SnapNavError
from snapnav_common.ros.conversions import from_route
from snapnav_common.route import Route
from snapnav_common.route_file import load_route
from snapnav_msgs.action import FollowGuidance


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


class Client:
    """Talks to the robot in `namespace`. It has a ROS context of its own, so it works with or without `rclpy.init`.

    `timeout` is how many seconds the robot may take to answer, or stay silent during a goal.
    """

    def __init__(self, namespace: str = "", timeout: float = 10.0, domain_id: int | None = None) -> None:
        self._timeout, self._heard = timeout, 0.0
        self._context = Context()
        rclpy.init(args=[], context=self._context, domain_id=domain_id, signal_handler_options=SignalHandlerOptions.NO)
        try:
            self.node = Node(f"snapnav_client_{time.monotonic_ns()}", namespace=namespace, context=self._context)
        except rclpy.exceptions.InvalidNamespaceException:
            self._context.shutdown()
            raise SnapNavError(f"{namespace!r} is not a namespace: use letters, digits, _ and /") from None
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._action = ActionClient(self.node, FollowGuidance, "follow_guidance")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._executor.shutdown()
        self._action.destroy()
        self.node.destroy_node()
        self._context.shutdown()

    def follow(self, route: Route | Path | str, on_progress: Callable[[Progress], None] | None = None) -> Ending:
        """Drive a route, a route's folder, or (a string) a route in the commander's routes_dir, and wait for the end.

        Any exception on the way, Ctrl-C included, cancels the goal before it is raised.
        """
        if isinstance(route, str):
            goal = FollowGuidance.Goal(route=route)
        else:
            goal = FollowGuidance.Goal(guidance=from_route(load_route(route) if isinstance(route, Path) else route))
        if not self._action.wait_for_server(self._timeout):
            raise SnapNavError(
                f"nothing serves {self.node.resolve_service_name('follow_guidance')}: is `snapnav up` running?"
            )

        listening = on_progress

        def on_feedback(message: Any) -> None:
            self._heard, feedback = time.monotonic(), message.feedback
            if listening:
                listening(
                    Progress(
                        feedback.next_snapshot, Command(feedback.command.command), feedback.confidence, feedback.status
                    )
                )

        sent = self._action.send_goal_async(goal, on_feedback)
        try:
            result = self._wait(self._wait(sent).get_result_async()).result
        except SnapNavError:
            if sent.done():  # the commander may only be out of reach for now, so ask, but do not wait
                sent.result().cancel_goal_async()
            raise
        except BaseException:
            listening = None
            self._wait(self._wait(sent).cancel_goal_async())
            raise
        return Ending(Cause(result.error_code), result.error_msg, result.snapshots_reached)

    def stop(self) -> bool:
        """Cancel the goal in progress, whoever sent it. False if there was none."""
        return bool(self._call(CancelGoal, "follow_guidance/_action/cancel_goal").goals_canceling)

    def pause(self) -> bool:
        """False if there was no goal."""
        return bool(self._call(Trigger, "controller/pause").success)

    def resume(self) -> bool:
        """False if no goal was paused."""
        return bool(self._call(Trigger, "controller/resume").success)

    def _call(self, kind: Any, name: str) -> Any:
        service = self.node.create_client(kind, name)
        try:
            if not service.wait_for_service(self._timeout):
                raise SnapNavError(f"nothing serves {self.node.resolve_service_name(name)}: is `snapnav up` running?")
            return self._wait(service.call_async(kind.Request()))
        finally:
            self.node.destroy_client(service)

    def _wait(self, future: Future) -> Any:
        self._heard = time.monotonic()
        while not future.done():
            if time.monotonic() - self._heard > self._timeout:
                raise SnapNavError(f"the robot has not answered for {self._timeout:g} s")
            self._executor.spin_once(timeout_sec=0.1)
        return future.result()
