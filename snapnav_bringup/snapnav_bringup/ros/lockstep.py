"""A simulated robot under the real nodes, over DDS. The world waits for them, so a slow machine changes nothing."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rclpy.action import ActionClient
from rclpy.logging import LoggingSeverity

from snapnav_bringup.benchmark.outcome import Moment, Outcome
from snapnav_bringup.benchmark.setup import Setup
from snapnav_bringup.ros.sandbox import Sandbox
from snapnav_bringup.ros.stack import activate
from snapnav_commander.commander import Decision
from snapnav_commander.ros.node import CommanderNode
from snapnav_common.command import Cause, Command
from snapnav_common.errors import SnapNavError
from snapnav_common.freshness import Timekeeper
from snapnav_common.motion import CONTROL_PERIOD, Pose
from snapnav_common.ros.conversions import from_route
from snapnav_common.ros.node import ManagedNode
from snapnav_common.route import Route
from snapnav_controller.ros.node import ControllerNode
from snapnav_msgs.action import FollowGuidance
from snapnav_sim.ros.node import SimulatorNode
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import Scenario
from snapnav_sim.world import Course

_PATIENCE = 30.0


class _SimulatedTime(Timekeeper):
    """A world that is slow to step has not stalled."""

    def update(self, ros: float, steady: float, simulated: bool) -> float:
        return super().update(ros, 0.0, simulated)


class GraphRobot:
    """`time` and `driven` run on from one drive to the next."""

    def __init__(self, sandbox: Sandbox, simulator: Simulator, scenario: Scenario, setup: Setup) -> None:
        def options(model: str, **parameters: Any) -> dict[str, Any]:
            return sandbox.options(use_sim_time=True, model="" if model == "default" else model, **parameters)

        self._sandbox, self._shortest_step = sandbox, CONTROL_PERIOD / (setup.pace or math.inf)
        self._base = SimulatorNode(scenario, simulator, **sandbox.options())
        controller = ControllerNode(**options(setup.controller, **setup.settings().model_dump()))
        nodes: list[ManagedNode[Any]] = [controller, CommanderNode(**options(setup.commander))]
        sandbox.add(self._base, *nodes)
        for node in nodes:
            node.keeper = _SimulatedTime()
            node.get_logger().set_level(LoggingSeverity.ERROR)  # the action's feedback says the rest
        activate(nodes)
        # The nodes' timers go by real time. Here each goes off once a step.
        timers = [timer for node in nodes for timer in node.timers]
        self._watchdogs = [timer.callback for timer in timers]
        for timer in (*self._base.timers, *timers):
            timer.cancel()
        self._action = ActionClient(self._base, FollowGuidance, "follow_guidance")
        self._decision: Decision | None = None
        self.time = self.driven = 0.0

    def drive(self, course: Course, route: Route | None, watch: Callable[[Moment], None] | None) -> tuple[Outcome, str]:
        """What the robot says of its drive."""
        assert route is not None
        simulator, ending = self._base.simulator, self._send(route)
        for _ in range(self._base.scenario.step_limit):
            due = time.monotonic() + self._shortest_step
            self._base.step(self._sandbox.settle)
            self._run_watchdogs()
            self.time += CONTROL_PERIOD
            self.driven += math.dist(simulator.poses[0, :2], simulator.sensed_poses[0, :2])
            if watch and self._decision:
                watch(Moment(Pose(*simulator.poses[0].tolist()), self._base.colour, self._decision, route))
            if simulator.contact[0]:
                return Outcome.CONTACT, ""
            if ending.done():
                result = ending.result().result
                return (Outcome.SUCCESS, "") if result.error_code == Cause.NONE else (Outcome.GAVE_UP, result.error_msg)
            time.sleep(max(due - time.monotonic(), 0))
        return Outcome.TIMEOUT, ""

    def _send(self, route: Route) -> Any:
        """The future result. The world stands still until the commander has taken the goal up."""
        self._wait(self._action.server_is_ready)
        self._decision = None
        sent = self._action.send_goal_async(FollowGuidance.Goal(guidance=from_route(route)), self._on_feedback)
        self._wait(sent.done)
        ending = sent.result().get_result_async()
        self._wait(lambda: self._decision or ending.done())
        return ending

    def _on_feedback(self, message: Any) -> None:
        feedback, command = message.feedback, message.feedback.command
        if command.goal:
            self._decision = Decision(
                Command(command.command),
                feedback.next_snapshot,
                feedback.confidence,
                on_the_spot=command.on_the_spot,
                message=feedback.status,
            )

    def _run_watchdogs(self) -> None:
        for watchdog in self._watchdogs:
            watchdog()
            self._sandbox.settle()

    def _wait(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + _PATIENCE
        while not condition():
            if time.monotonic() > deadline:
                raise SnapNavError(f"the commander did not take the goal in {_PATIENCE:g} s")
            time.sleep(0.005)
            self._run_watchdogs()


@contextmanager
def graph_robot(simulator: Simulator, scenario: Scenario, setup: Setup) -> Iterator[GraphRobot]:
    with Sandbox(spinning=False) as sandbox:
        yield GraphRobot(sandbox, simulator, scenario, setup)
