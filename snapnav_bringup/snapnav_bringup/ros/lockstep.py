"""A simulated robot under the real nodes, over DDS. The world waits for them, so a slow machine changes nothing."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.action import ActionClient
from rclpy.logging import LoggingSeverity
from rclpy.node import Node

from snapnav_bringup.benchmark.outcome import Outcome
from snapnav_bringup.ros.sandbox import Sandbox
from snapnav_bringup.ros.stack import activate
from snapnav_common.command import Cause
from snapnav_common.errors import SnapNavError
from snapnav_common.freshness import Timekeeper
from snapnav_common.ros.node import ManagedNode

_PATIENCE = 30.0


class _SimulatedTime(Timekeeper):
    """A world that is slow to step has not stalled."""

    def update(self, ros: float, steady: float, simulated: bool) -> float:
        return super().update(ros, 0.0, simulated)


class Lockstep:
    """The `base` has a `step(settle)`, and the `nodes` use its clock. The sandbox must not be spinning."""

    def __init__(self, sandbox: Sandbox, base: Node, nodes: list[ManagedNode[Any]]) -> None:
        self._sandbox, self._base = sandbox, base
        sandbox.add(base, *nodes)
        for node in nodes:
            node.keeper = _SimulatedTime()
            node.get_logger().set_level(LoggingSeverity.ERROR)  # the action's feedback says the rest
        activate(nodes)
        # The nodes' timers go by real time. Here each goes off once a step.
        timers = [timer for node in nodes for timer in node.timers]
        self._watchdogs = [timer.callback for timer in timers]
        for timer in (*base.timers, *timers):
            timer.cancel()

    def step(self) -> None:
        self._base.step(self._sandbox.settle)
        self._run_watchdogs()

    def send(self, action: ActionClient, goal: Any, on_feedback: Callable[[Any], None]) -> Any:
        """The future result."""
        self.wait(action.server_is_ready)
        sent = action.send_goal_async(goal, on_feedback)
        self.wait(sent.done)
        return sent.result().get_result_async()

    def wait(self, condition: Callable[[], object]) -> None:
        """The world stands still meanwhile."""
        deadline = time.monotonic() + _PATIENCE
        while not condition():
            if time.monotonic() > deadline:
                raise SnapNavError(f"the nodes did not take the goal in {_PATIENCE:g} s")
            time.sleep(0.005)
            self._run_watchdogs()

    def _run_watchdogs(self) -> None:
        for watchdog in self._watchdogs:
            watchdog()
            self._sandbox.settle()


def claim_of(ending: Any) -> tuple[Outcome, str]:
    """What the robot says of its drive, from an action's future result."""
    result = ending.result().result
    return (Outcome.SUCCESS, "") if result.error_code == Cause.NONE else (Outcome.GAVE_UP, result.error_msg)
