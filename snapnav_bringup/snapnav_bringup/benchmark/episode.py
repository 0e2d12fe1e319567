"""One episode: teach a route from a demonstration, then repeat it with the same core objects that the nodes run."""

import dataclasses
import math
from collections.abc import Callable
from enum import StrEnum
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from snapnav_bringup.benchmark.baselines import BASELINES
from snapnav_bringup.benchmark.setup import Setup
from snapnav_commander import commander, matcher
from snapnav_commander.encoded_route import encode_route
from snapnav_commander.recordings import Frames, Recording
from snapnav_commander.teaching.teach import teach
from snapnav_common.camera import Colour, Depth
from snapnav_common.command import Cause, Command
from snapnav_common.errors import SnapNavError
from snapnav_common.motion import CONTROL_PERIOD, STILL, Pose
from snapnav_common.route import Route
from snapnav_controller.controller import Controller, Motion
from snapnav_controller.driver import Observation
from snapnav_controller.drivers import load_driver
from snapnav_controller.policy_driver import PolicyDriver
from snapnav_sim.demonstration import demonstrate
from snapnav_sim.progress import Progress
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import GOAL_RADIUS, Scenario, suite_named
from snapnav_sim.world import Course, Split

_FOREIGN_SEED = 1 << 40


class Outcome(StrEnum):
    SUCCESS = "success"
    CONTACT = "contact"
    TIMEOUT = "timeout"
    WRONG_STOP = "wrong_stop"
    GAVE_UP = "gave_up"


class Result(NamedTuple):
    """`miss` is how far from the goal the robot ended, and `driven` how far it went, in metres."""

    seed: int
    outcome: Outcome
    length: float
    turns: int
    seconds: float
    driven: float
    miss: float
    message: str


class Moment(NamedTuple):
    """One step, for whoever watches. The oracle has no `route`."""

    pose: Pose
    colour: Colour
    decision: commander.Decision
    route: Route | None


class Arena:
    """Loads the models once and runs any number of episodes. A result depends on the set-up and the seed alone."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._suite = setup, suite_named(setup.suite, setup.map)
        if setup.foreign and setup.commander == "oracle":
            raise SnapNavError("the oracle commander uses no snapshots, so they cannot be foreign")
        _check_name("commander", setup.commander, ("default", "oracle"))
        _check_name("controller", setup.controller, ("default", "drqn", *BASELINES))
        self._matcher = self._driver = None
        if setup.commander != "oracle":
            path = matcher.DEFAULT_MODEL if setup.commander == "default" else Path(setup.commander)
            self._matcher = matcher.Matcher(matcher.load_model(path))
        if setup.controller not in BASELINES:
            self._driver, _ = load_driver("" if setup.controller == "default" else setup.controller)
        self.simulator = setup.simulator()

    def scenario(self, seed: int) -> Scenario:
        return self._suite(seed, Split.BENCH)

    def route(self, seed: int, scenario: Scenario | None = None, back: bool = False) -> Route:
        """The route of this seed as it is sent: without what its suite withholds."""
        scenario = scenario or self.scenario(seed)
        route = teach_scenario(self.simulator, scenario.as_taught(back), f"{self._setup.suite}-{seed}")
        snapshots = [s if scenario.hints else dataclasses.replace(s, leg=None, angle=None) for s in route.snapshots]
        if self._setup.foreign:
            other = teach_scenario(self.simulator, self.scenario(seed + _FOREIGN_SEED).as_taught(), "foreign")
            pictures = cycle(snapshot.image for snapshot in other.snapshots)
            snapshots = [dataclasses.replace(own, image=next(pictures)) for own in snapshots]
            route = dataclasses.replace(route, start=other.start)
        return Route(route.name, tuple(snapshots), route.start if scenario.any_heading else None)

    def run(self, seed: int, watch: Callable[[Moment], None] | None = None) -> Result:
        """With round trips, the outcome is that of the first drive that fails."""
        scenario, trips = self.scenario(seed), self._setup.round_trips
        ways = [(scenario.course, self._guide(seed, scenario, back=False))]
        if trips:
            ways = [*ways, (scenario.course.reversed(), self._guide(seed, scenario, back=True))] * trips
        driver = self._driver or PolicyDriver(BASELINES[self._setup.controller](seed))
        robot = _Robot(self.simulator, scenario, Controller(driver, self._setup.settings()))
        for course, guide in ways:
            claimed, message = robot.drive(course, guide, watch)
            outcome, miss = judge(self.simulator, course, claimed)
            if outcome is not Outcome.SUCCESS:
                break
        return Result(seed, outcome, course.length, len(course.corners), robot.time, robot.driven, miss, message)

    def _guide(self, seed: int, scenario: Scenario, back: bool) -> commander.Commander | None:
        if self._matcher is None:
            return None
        return commander.Commander(self._matcher, encode_route(self._matcher, self.route(seed, scenario, back)))


class _Robot:
    """`time` and `driven` run on from one drive to the next."""

    def __init__(self, simulator: Simulator, scenario: Scenario, controller: Controller) -> None:
        self._simulator, self._scenario, self._controller = simulator, scenario, controller
        self._walker = scenario.stage(simulator)
        self.time = self.driven = 0.0

    def drive(
        self, course: Course, guide: commander.Commander | None, watch: Callable[[Moment], None] | None
    ) -> tuple[Outcome, str]:
        """What the robot says of its drive. With no `guide` the oracle commands."""
        simulator, progress = self._simulator, Progress(1)
        progress.start(0, course, simulator.poses[0])
        self._controller.reset()
        spinning, motion = True, Motion(STILL)
        if guide:
            guide.reset()
        for _ in range(self._scenario.step_limit):
            self.time += CONTROL_PERIOD
            odometry = Pose(*simulator.sensed_odometry[0].tolist())
            colour, depth = self._sense(bool(watch or (guide and guide.wants_frame(self.time, odometry))))
            if guide:
                decision = guide.step(commander.Observation(self.time, colour, odometry, motion.obstructed))
            else:
                decision = _ask_oracle(progress, simulator, course, spinning)
                spinning = decision.on_the_spot
            seen = Observation(self.time, decision.command, depth, simulator.camera, odometry)
            motion = self._controller.step(seen._replace(on_the_spot=decision.on_the_spot, aim=decision.aim))
            if watch and colour is not None:
                watch(Moment(Pose(*simulator.poses[0].tolist()), colour, decision, guide.route if guide else None))
            if motion.blocked:
                return Outcome.GAVE_UP, f"blocked: {motion.hold.value or 'the robot makes no headway'}"
            if decision.ended is not None:
                return Outcome.SUCCESS if decision.ended is Cause.NONE else Outcome.GAVE_UP, decision.message
            if self._walker:
                self._walker.step(simulator, CONTROL_PERIOD)
            simulator.step(motion.velocity)
            self.driven += math.dist(simulator.poses[0, :2], simulator.sensed_poses[0, :2])
            if simulator.contact[0]:
                return Outcome.CONTACT, ""
        return Outcome.TIMEOUT, ""

    def _sense(self, with_colour: bool) -> tuple[Colour | None, Depth]:
        if not with_colour:
            return None, self._simulator.depth()[0]
        (colour,), (depth,) = self._simulator.rgbd()
        return self._scenario.optics.apply(colour), depth


def teach_scenario(simulator: Simulator, scenario: Scenario, name: str) -> Route:
    """A demonstration drive, with noise of its own, through the product's `teach`."""
    drive = demonstrate(simulator, scenario, scenario.noise_seed + 1)
    frames = Frames(len(drive.poses), lambda step: simulator.rgbd(drive.poses[step])[0][0])
    return teach(Recording(frames, 1 / CONTROL_PERIOD, drive.odometry), name)


def judge(simulator: Simulator, course: Course, claimed: Outcome) -> tuple[Outcome, float]:
    """Let the robot brake, then hold what it claims against the truth. Also gives its distance from the goal."""
    while simulator.velocities.any():
        simulator.step(STILL)
    miss = math.dist(simulator.poses[0, :2], course.waypoints[-1])
    if simulator.contact[0]:
        return Outcome.CONTACT, miss
    return Outcome.WRONG_STOP if claimed is Outcome.SUCCESS and miss > GOAL_RADIUS else claimed, miss


def _ask_oracle(progress: Progress, simulator: Simulator, course: Course, may_spin: bool) -> commander.Decision:
    astray = math.remainder(simulator.poses[0, 2] - course.start.yaw, math.tau)
    if may_spin and abs(astray) > 0.2:
        return commander.Decision(Command.RIGHT if astray > 0 else Command.LEFT, 0, 1.0, on_the_spot=True)
    progress.update(simulator.poses)
    command = Command(progress.commands()[0])
    return commander.Decision(command, 0, 1.0, ended=Cause.NONE if command is Command.STOP else None)


def _check_name(kind: str, name: str, names: tuple[str, ...]) -> None:
    if name not in names and not Path(name).exists():
        raise SnapNavError(f"there is no {kind} {name!r}: give an ONNX file, or one of {', '.join(names)}")
