"""One episode: teach a route from a demonstration, then repeat it with the same core objects that the nodes run."""

import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np

from snapnav_bringup.benchmark.baselines import Forward, Random
from snapnav_commander import commander, matcher
from snapnav_commander.recordings import Frames, Recording
from snapnav_commander.teaching.teach import teach
from snapnav_common.camera import Colour
from snapnav_common.command import Cause, Command
from snapnav_common.errors import SnapNavError
from snapnav_common.model import Device
from snapnav_common.motion import CONTROL_PERIOD, STILL, Pose
from snapnav_common.route import Route
from snapnav_controller import controller, policy
from snapnav_sim.demonstration import demonstrate
from snapnav_sim.progress import Progress
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import GOAL_RADIUS, Scenario, suite_named
from snapnav_sim.textures import Textures
from snapnav_sim.world import Split

_FOREIGN_SEED = 1 << 40


class Outcome(StrEnum):
    SUCCESS = "success"
    CONTACT = "contact"
    TIMEOUT = "timeout"
    WRONG_STOP = "wrong_stop"
    GAVE_UP = "gave_up"


@dataclass(frozen=True)
class Setup:
    """`commander` and `controller` are each a name or an ONNX file. `foreign` swaps in another world's pictures."""

    suite: str = "paper"
    commander: str = "default"
    controller: str = "default"
    foreign: bool = False
    textures: Path | None = None
    device: Device = Device.AUTO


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
    """One step, for whoever watches."""

    pose: Pose
    colour: Colour
    decision: commander.Decision


class Arena:
    """Loads the models once and runs any number of episodes. A result depends on the set-up and the seed alone."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._suite = setup, suite_named(setup.suite)
        if setup.foreign and setup.commander == "oracle":
            raise SnapNavError("the oracle commander uses no snapshots, so they cannot be foreign")
        model = _model_file("commander", setup.commander, matcher.DEFAULT_MODEL, ("oracle",))
        self._matcher = matcher.Matcher(matcher.load_model(model, setup.device)) if model else None
        model = _model_file("controller", setup.controller, policy.DEFAULT_MODEL, ("random", "forward"))
        self._policy = policy.Policy(policy.load_model(model, setup.device)) if model else None
        self.simulator = Simulator(textures=Textures(setup.textures))

    def scenario(self, seed: int) -> Scenario:
        return self._suite(seed, Split.BENCH)

    def route(self, seed: int) -> Route:
        route = teach_scenario(self.simulator, self.scenario(seed), f"{self._setup.suite}-{seed}")
        snapshots = [dataclasses.replace(snapshot, leg=None) for snapshot in route.snapshots]
        if self._setup.foreign:
            others = teach_scenario(self.simulator, self.scenario(seed + _FOREIGN_SEED), "foreign").snapshots
            snapshots = [
                dataclasses.replace(own, image=others[i % len(others)].image) for i, own in enumerate(snapshots)
            ]
        return Route(route.name, tuple(snapshots))

    def run(self, seed: int, watch: Callable[[Moment], None] | None = None) -> Result:
        scenario, simulator, progress = self.scenario(seed), self.simulator, Progress(1)
        guide = (
            commander.Commander(self._matcher, commander.encode_route(self._matcher, self.route(seed)))
            if self._matcher
            else None
        )
        driver = controller.Controller(
            self._policy or (Random(seed) if self._setup.controller == "random" else Forward())
        )
        simulator.place(0, scenario.world, scenario.start, scenario.noise_seed)
        progress.start(0, scenario.course, simulator.poses[0])
        outcome, message, driven, step = Outcome.TIMEOUT, "", 0.0, 0
        for step in range(scenario.step_limit):
            time, odometry = step * CONTROL_PERIOD, Pose(*simulator.sensed_odometry[0].tolist())
            colour, depth = (
                simulator.rgbd() if guide or watch else (np.empty((1, 0, 0, 3), np.uint8), simulator.depth())
            )
            decision = (
                guide.step(commander.Observation(time, colour[0], odometry))
                if guide
                else _ask_oracle(progress, simulator)
            )
            motion = driver.step(
                controller.Observation(
                    time, decision.command, depth[0], simulator.camera, odometry, None, decision.on_the_spot
                )
            )
            if watch:
                watch(Moment(Pose(*simulator.poses[0].tolist()), colour[0], decision))
            if decision.ended is not None or motion.blocked:
                outcome = Outcome.SUCCESS if decision.ended is Cause.NONE else Outcome.GAVE_UP
                message = f"blocked: {motion.hold.value}" if motion.blocked else decision.message
                break
            simulator.step(motion.velocity)
            driven += math.dist(simulator.poses[0, :2], simulator.sensed_poses[0, :2])
            if simulator.contact[0]:
                break
        outcome, miss = judge(simulator, scenario, outcome)
        course = scenario.course
        return Result(
            seed, outcome, course.length, len(course.corners), (step + 1) * CONTROL_PERIOD, driven, miss, message
        )


def teach_scenario(simulator: Simulator, scenario: Scenario, name: str) -> Route:
    """A demonstration drive, with noise of its own, through the product's `teach`."""
    drive = demonstrate(simulator, scenario, scenario.noise_seed + 1)
    frames = Frames(len(drive.poses), lambda step: simulator.rgbd(drive.poses[step])[0][0])
    return teach(Recording(frames, 1 / CONTROL_PERIOD, drive.odometry), name)


def judge(simulator: Simulator, scenario: Scenario, claimed: Outcome) -> tuple[Outcome, float]:
    """Let the robot brake, then hold what it claims against the truth. Also gives its distance from the goal."""
    while simulator.velocities.any():
        simulator.step(STILL)
    miss = math.dist(simulator.poses[0, :2], scenario.course.waypoints[-1])
    if simulator.contact[0]:
        return Outcome.CONTACT, miss
    return Outcome.WRONG_STOP if claimed is Outcome.SUCCESS and miss > GOAL_RADIUS else claimed, miss


def _ask_oracle(progress: Progress, simulator: Simulator) -> commander.Decision:
    progress.update(simulator.poses)
    command = Command(progress.commands()[0])
    return commander.Decision(command, 0, 1.0, ended=Cause.NONE if command is Command.STOP else None)


def _model_file(kind: str, name: str, default: Path, others: tuple[str, ...]) -> Path | None:
    """None for one of the `others`, which need no model."""
    if name in others:
        return None
    if name != "default" and not Path(name).exists():
        raise SnapNavError(f"there is no {kind} {name!r}: give an ONNX file, or one of default, {', '.join(others)}")
    return default if name == "default" else Path(name)
