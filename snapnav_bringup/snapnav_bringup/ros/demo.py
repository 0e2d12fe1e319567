"""Teaching and repeating a route in an unseen world, through the ROS graph."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from snapnav_bringup.benchmark.episode import Moment, Outcome, Result, judge
from snapnav_bringup.ros.client import Progress
from snapnav_bringup.ros.sandbox import Sandbox
from snapnav_bringup.ros.stack import start_stack
from snapnav_commander.commander import Decision
from snapnav_common.command import Command
from snapnav_common.motion import CONTROL_PERIOD, Pose
from snapnav_common.route import Route
from snapnav_sim.ros.node import SimulatorNode
from snapnav_sim.suites import Scenario


class _FilmedRobot(SimulatorNode):
    """Keeps a moment for each step, from the first feedback on."""

    def __init__(self, scenario: Scenario, route: Route, **options: Any) -> None:
        super().__init__(scenario, **options)
        self._route = route
        self.progress: Progress | None = None
        self.moments: list[Moment] = []

    def step(self) -> None:
        super().step()
        if (progress := self.progress) and (self.moments or progress.command is not Command.STOP):
            decision = Decision(progress.command, progress.next_snapshot, progress.confidence)
            self.moments.append(Moment(Pose(*self.simulator.poses[0].tolist()), self.colour, decision, self._route))


def drive_through_ros(
    seed: int, scenario: Scenario, route: Route, real_time_factor: float, on_progress: Callable[[Progress], None]
) -> tuple[Result, list[Moment]]:
    with Sandbox() as sandbox:
        robot = _FilmedRobot(scenario, route, **sandbox.options(real_time_factor=real_time_factor))
        sandbox.add(*start_stack(**sandbox.options(use_sim_time=True)), robot)

        def watch(progress: Progress) -> None:
            robot.progress = progress
            on_progress(progress)

        with sandbox.client() as client:
            ending = client.follow(route, watch)
    outcome, miss = judge(robot.simulator, scenario.course, Outcome.SUCCESS if ending.arrived else Outcome.GAVE_UP)
    moments, course = robot.moments, scenario.course
    driven = math.fsum(before.pose.distance_to(after.pose) for before, after in pairwise(moments))
    seconds = len(moments) * CONTROL_PERIOD
    return Result(seed, outcome, course.length, len(course.corners), seconds, driven, miss, ending.message), moments
