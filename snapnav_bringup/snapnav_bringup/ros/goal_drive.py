"""A simulated robot is sent to the end of a scenario's course by the real planner and controller, with no map."""

import math
from collections.abc import Callable
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
from rclpy.action import ActionClient
from rclpy.node import Node

from snapnav_bringup.benchmark.outcome import Outcome, Result, judge, judge_stop
from snapnav_bringup.ros.lockstep import Lockstep, claim_of
from snapnav_bringup.ros.sandbox import Sandbox
from snapnav_common.motion import CONTROL_PERIOD, STILL
from snapnav_common.points import Points
from snapnav_common.ros.conversions import to_goal
from snapnav_controller.ros.node import ControllerNode
from snapnav_msgs.action import GoTo
from snapnav_planner.ros.node import PlannerNode
from snapnav_sim.gazebo import quadrotor
from snapnav_sim.gazebo.flight import Flight
from snapnav_sim.ros.node import SimulatorNode
from snapnav_sim.ros.quadrotor import QuadrotorNode
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import Scenario

_DRIVE_STEPS, _BRAKING_STEPS = 4500, 10
_FLYING = {"robot_radius": quadrotor.RADIUS, "clearance": 0.1, "max_speed": 0.5, "max_turn_rate": 0.8, "latency": 0.4}


class Moment(NamedTuple):
    """One step: where the robot truly is, the planner's feedback, and the real seconds that the planner took."""

    position: complex
    learned: bool
    status: str
    planning_s: float


class Drive(NamedTuple):
    """`charted` are the obstacles that the planner knew at the end, in the world's frame."""

    result: Result
    moments: list[Moment]
    charted: Points


def drive(simulator: Simulator, scenario: Scenario, seed: int, model: str) -> Drive:
    """The Turtlebot2, with its depth camera and wheel odometry."""
    with Sandbox(spinning=False) as sandbox:
        trial = _Trial(sandbox, SimulatorNode(scenario, simulator, **sandbox.options()), scenario, {"model": model}, {})
        claimed, message = trial.run(lambda: (complex(*simulator.poses[0, :2]), simulator.contact[0]), _DRIVE_STEPS)
        return trial.conclude(seed, *judge(simulator, scenario.course, claimed), message)


def fly(scenario: Scenario, seed: int, model: str) -> Drive:
    """The quadrotor, with its lidar."""
    with closing(Flight(scenario)) as flight, Sandbox(spinning=False) as sandbox:
        lidar = {"range_sensor": "scan"}
        base = QuadrotorNode(flight, **sandbox.options())
        trial = _Trial(sandbox, base, scenario, {"model": model, **lidar}, _FLYING | lidar)
        claimed, message = trial.run(lambda: (flight.pose.point, flight.contact), scenario.step_limit)
        for _ in range(_BRAKING_STEPS):
            flight.step(STILL)
        return trial.conclude(seed, *judge_stop(flight.pose.point, flight.contact, scenario.course, claimed), message)


class _Trial:
    def __init__(
        self, sandbox: Sandbox, base: Node, scenario: Scenario, planner: dict[str, Any], controller: dict[str, Any]
    ) -> None:
        self._scenario, self._feedback = scenario, GoTo.Feedback()
        self._planner = PlannerNode(**sandbox.options(use_sim_time=True, **planner))
        driver = ControllerNode(**sandbox.options(use_sim_time=True, **controller))
        self._lockstep = Lockstep(sandbox, base, [driver, self._planner])
        self._action = ActionClient(base, GoTo, "go_to")
        self._moments: list[Moment] = []

    def run(self, truth: Callable[[], tuple[complex, bool]], steps: int) -> tuple[Outcome, str]:
        """`truth` gives the robot's position, and whether it has touched anything."""
        self._lockstep.wait(lambda: self._planner.robot.settings)
        self._lockstep.step()
        goal = self._scenario.start.local(complex(*self._scenario.course.waypoints[-1]))
        request = GoTo.Goal(pose=to_goal(goal.real, goal.imag, None, "odom"))
        ending = self._lockstep.send(self._action, request, self._on_feedback)
        for _ in range(steps):
            self._lockstep.step()
            position, touched = truth()
            self._moments.append(Moment(position, self._feedback.learned, self._feedback.status, self._planner.step_s))
            if touched:
                return Outcome.CONTACT, ""
            if ending.done():
                return claim_of(ending)
        return Outcome.TIMEOUT, ""

    def conclude(self, seed: int, outcome: Outcome, miss: float, message: str) -> Drive:
        (start, *_, goal), moments, surveyor = self._scenario.course.waypoints, self._moments, self._planner.surveyor
        driven = float(np.abs(np.diff([moment.position for moment in moments])).sum())
        result = Result(seed, outcome, math.dist(start, goal), 0, len(moments) * CONTROL_PERIOD, driven, miss, message)
        charted = surveyor.chart.obstacles(0j, math.inf) if surveyor else np.empty(0, np.complex128)
        return Drive(result, moments, self._scenario.start.place(charted))

    def _on_feedback(self, message: Any) -> None:
        self._feedback = message.feedback
