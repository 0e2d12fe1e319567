"""A simulated robot that follows routes under the real commander and controller."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rclpy.action import ActionClient

from snapnav_bringup.benchmark.outcome import Moment, Outcome
from snapnav_bringup.benchmark.setup import Setup
from snapnav_bringup.ros.lockstep import Lockstep, claim_of
from snapnav_bringup.ros.sandbox import Sandbox
from snapnav_commander.commander import Decision
from snapnav_commander.ros.node import CommanderNode
from snapnav_common.command import Command
from snapnav_common.motion import CONTROL_PERIOD, Pose
from snapnav_common.ros.conversions import from_route
from snapnav_common.ros.recorder import RecorderSettings
from snapnav_common.route import Route
from snapnav_controller.ros.node import ControllerNode
from snapnav_msgs.action import FollowGuidance
from snapnav_sim.ros.node import SimulatorNode
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import Scenario
from snapnav_sim.world import Course


class GraphRobot:
    """`time` and `driven` run on from one drive to the next."""

    def __init__(self, sandbox: Sandbox, simulator: Simulator, scenario: Scenario, setup: Setup) -> None:
        def options(model: str, **parameters: Any) -> dict[str, Any]:
            return sandbox.options(use_sim_time=True, model="" if model == "default" else model, **parameters)

        self._shortest_step = CONTROL_PERIOD / (setup.pace or math.inf)
        self._base = SimulatorNode(scenario, simulator, **sandbox.options())
        controller = ControllerNode(**options(setup.controller, **setup.settings().model_dump()))
        recorded = RecorderSettings().model_dump() if setup.pace else {}  # a demo, and not a benchmark
        commander = CommanderNode(**options(setup.commander, **recorded))
        self._lockstep = Lockstep(sandbox, self._base, [controller, commander])
        self._action = ActionClient(self._base, FollowGuidance, "follow_guidance")
        self._decision: Decision | None = None
        self.time = self.driven = 0.0

    def drive(self, course: Course, route: Route | None, watch: Callable[[Moment], None] | None) -> tuple[Outcome, str]:
        """What the robot says of its drive."""
        assert route is not None
        simulator, ending = self._base.simulator, self._send(route)
        for _ in range(self._base.scenario.step_limit):
            due = time.monotonic() + self._shortest_step
            self._lockstep.step()
            self.time += CONTROL_PERIOD
            self.driven += math.dist(simulator.poses[0, :2], simulator.sensed_poses[0, :2])
            if watch and self._decision:
                watch(Moment(Pose(*simulator.poses[0].tolist()), self._base.colour, self._decision, route))
            if simulator.contact[0]:
                return Outcome.CONTACT, ""
            if ending.done():
                return claim_of(ending)
            time.sleep(max(due - time.monotonic(), 0))
        return Outcome.TIMEOUT, ""

    def _send(self, route: Route) -> Any:
        """The future result. The world stands still until the commander has taken the goal up."""
        self._decision = None
        ending = self._lockstep.send(self._action, FollowGuidance.Goal(guidance=from_route(route)), self._on_feedback)
        self._lockstep.wait(lambda: self._decision or ending.done())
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


@contextmanager
def graph_robot(simulator: Simulator, scenario: Scenario, setup: Setup) -> Iterator[GraphRobot]:
    with Sandbox(spinning=False) as sandbox:
        yield GraphRobot(sandbox, simulator, scenario, setup)
