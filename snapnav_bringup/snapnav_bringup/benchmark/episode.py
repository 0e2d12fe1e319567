"""One episode: teach a route from a demonstration, then repeat it."""

import dataclasses
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING

from snapnav_bringup.benchmark.baselines import BASELINES
from snapnav_bringup.benchmark.one_policy import load_one_policy
from snapnav_bringup.benchmark.outcome import Moment, Outcome, Result, judge
from snapnav_bringup.benchmark.robot import CoreRobot
from snapnav_bringup.benchmark.setup import Setup
from snapnav_commander.commanders import load_encoder
from snapnav_commander.matcher import DEFAULT_MODEL
from snapnav_commander.recordings import Frames, Recording
from snapnav_commander.teaching.teach import teach
from snapnav_common.errors import SnapNavError
from snapnav_common.motion import CONTROL_PERIOD
from snapnav_common.route import Route
from snapnav_controller import estimator
from snapnav_controller.controller import Controller
from snapnav_controller.driver import Driver
from snapnav_controller.drivers import load_driver
from snapnav_controller.policy_driver import PolicyDriver
from snapnav_sim.demonstration import demonstrate
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import Scenario, suite_named
from snapnav_sim.world import Split

if TYPE_CHECKING:
    from snapnav_bringup.ros.graph_robot import GraphRobot

_FOREIGN_SEED = 1 << 40


class Arena:
    """Loads the models once and runs any number of episodes. A result depends on the set-up and the seed alone."""

    def __init__(self, setup: Setup) -> None:
        self.setup, self._suite = setup, suite_named(setup.suite, setup.map)
        if setup.foreign and setup.commander == "oracle":
            raise SnapNavError("the oracle commander uses no snapshots, so they cannot be foreign")
        _check_name("commander", setup.commander, ("default", "oracle"))
        _check_name("controller", setup.controller, ("default", "drqn", *BASELINES))
        self._policy = load_one_policy(Path(setup.controller))
        self._encoder = self._estimator = None
        self._driver: Driver | None = None
        if self._policy:
            if setup.commander != "default" or setup.foreign or setup.round_trips or setup.through_ros:
                raise SnapNavError(
                    f"{setup.controller} commands as well as steers: it drives one way, in the fast simulator, with no "
                    "other commander or snapshots"
                )
            self._driver = PolicyDriver(self._policy.steering)
        elif setup.controller not in BASELINES:
            self._driver, _ = load_driver("" if setup.controller == "default" else setup.controller)
        if setup.commander != "oracle" and not self._policy:
            self._encoder = load_encoder(DEFAULT_MODEL if setup.commander == "default" else Path(setup.commander))
        if setup.depth:
            if setup.through_ros:
                raise SnapNavError("estimated depth is benchmarked in the fast simulator alone")
            self._estimator = estimator.Estimator(estimator.load_model(setup.depth))
            self._estimator.check(setup.camera)
        self.simulator = setup.simulator()

    def scenario(self, seed: int) -> Scenario:
        return self._suite(seed, Split.BENCH)

    def route(self, seed: int, scenario: Scenario | None = None, back: bool = False) -> Route:
        """The route of this seed as it is sent: without what its suite withholds."""
        scenario = scenario or self.scenario(seed)
        route = teach_scenario(self.simulator, scenario.as_taught(back), f"{self.setup.suite}-{seed}")
        snapshots = [s if scenario.hints else dataclasses.replace(s, leg=None, angle=None) for s in route.snapshots]
        snapshots = [s if self.setup.angles else dataclasses.replace(s, angle=None) for s in snapshots]
        if self.setup.foreign:
            other = teach_scenario(self.simulator, self.scenario(seed + _FOREIGN_SEED).as_taught(), "foreign")
            pictures = cycle(snapshot.image for snapshot in other.snapshots)
            snapshots = [dataclasses.replace(own, image=next(pictures)) for own in snapshots]
            route = dataclasses.replace(route, start=other.start)
        return Route(route.name, tuple(snapshots), route.start if scenario.any_heading else None)

    def run(self, seed: int, watch: Callable[[Moment], None] | None = None) -> Result:
        """With round trips, the outcome is that of the first drive that fails."""
        scenario, trips = self.scenario(seed), self.setup.round_trips
        route = self.route(seed, scenario) if self._encoder or self._policy else None
        ways, images = [(scenario.course, route)], len(route.snapshots) + bool(route.start) if route else 0
        if self._policy and route:
            images = self._policy.steering.learn(route, demonstration(self.simulator, scenario.as_taught()))
        if trips:
            back = self.route(seed, scenario, back=True) if route else None
            ways = [*ways, (scenario.course.reversed(), back)] * trips
        with self._robot(seed, scenario) as robot:
            for course, route in ways:
                claimed, message = robot.drive(course, route, watch)
                outcome, miss = judge(self.simulator, course, claimed)
                if outcome is not Outcome.SUCCESS:
                    break
        return Result(
            seed, outcome, course.length, len(course.corners), robot.time, robot.driven, miss, message, images
        )

    def close(self) -> None:
        self.simulator.close()

    def _robot(self, seed: int, scenario: Scenario) -> "AbstractContextManager[CoreRobot | GraphRobot]":
        if self.setup.through_ros:
            from snapnav_bringup.ros.graph_robot import graph_robot

            return graph_robot(self.simulator, scenario, self.setup)
        driver = self._driver or PolicyDriver(BASELINES[self.setup.controller](seed))
        controller, guidance = Controller(driver, self.setup.settings()), self._policy or self._encoder
        return nullcontext(CoreRobot(self.simulator, scenario, controller, guidance, self._estimator))


def demonstration(simulator: Simulator, scenario: Scenario) -> Recording:
    """With noise of its own. Its frames are good until the simulator is next placed."""
    drive = demonstrate(simulator, scenario, scenario.noise_seed + 1)
    frames = Frames(len(drive.poses), lambda step: simulator.rgbd(drive.poses[step])[0][0])
    return Recording(frames, 1 / CONTROL_PERIOD, drive.odometry)


def teach_scenario(simulator: Simulator, scenario: Scenario, name: str) -> Route:
    return teach(demonstration(simulator, scenario), name)


def _check_name(kind: str, name: str, names: tuple[str, ...]) -> None:
    if name not in names and not Path(name).exists():
        raise SnapNavError(f"there is no {kind} {name!r}: give an ONNX file, or one of {', '.join(names)}")
