"""A simulated robot under the same core objects that the nodes run, in one process and without ROS."""

import math
from collections.abc import Callable

from snapnav_bringup.benchmark.one_policy import OnePolicy
from snapnav_bringup.benchmark.outcome import Moment, Outcome
from snapnav_commander import commander
from snapnav_commander.commanders import AnyCommander, AnyEncoder, make_commander
from snapnav_commander.encoded_route import encode_route
from snapnav_common.camera import Colour, Depth
from snapnav_common.command import Cause, Command
from snapnav_common.motion import CONTROL_PERIOD, STILL, Pose
from snapnav_common.route import Route
from snapnav_controller.controller import Controller, Motion
from snapnav_controller.driver import Observation
from snapnav_controller.estimator import Estimator
from snapnav_sim.progress import Progress
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import Scenario
from snapnav_sim.world import Course


class CoreRobot:
    """`time` and `driven` run on from one drive to the next."""

    def __init__(
        self,
        simulator: Simulator,
        scenario: Scenario,
        controller: Controller,
        guidance: AnyEncoder | OnePolicy | None,
        estimator: Estimator | None = None,
    ) -> None:
        self._guidance, self._estimator = guidance, estimator
        self._simulator, self._scenario, self._controller = simulator, scenario, controller
        self._walker = scenario.stage(simulator)
        self.time = self.driven = 0.0

    def drive(self, course: Course, route: Route | None, watch: Callable[[Moment], None] | None) -> tuple[Outcome, str]:
        """What the robot says of its drive. With no `route` the oracle commands.

        The paper's methods cannot use a start picture, so the oracle turns them to face the way.
        """
        simulator, progress = self._simulator, Progress(1)
        progress.start(0, course, simulator.poses[0])
        self._controller.reset()
        guide, motion = self._guide(route), Motion(STILL)
        spinning = not isinstance(guide, commander.Commander)
        for _ in range(self._scenario.step_limit):
            self.time += CONTROL_PERIOD
            odometry = Pose(*simulator.sensed_odometry[0].tolist())
            colour, depth = self._sense(bool(watch or (guide and guide.wants_frame(self.time, odometry))))
            if spinning and (spin := _face_the_way(simulator, course)):
                decision = spin
            elif guide:
                decision = guide.step(commander.Observation(self.time, colour, odometry, motion.obstructed))
            else:
                decision = _ask_oracle(progress, simulator)
            spinning &= decision.on_the_spot
            seen = Observation(self.time, decision.command, depth, simulator.camera, odometry)
            motion = self._controller.step(seen._replace(on_the_spot=decision.on_the_spot, aim=decision.aim))
            if watch and colour is not None:
                said = decision._replace(message=decision.message or (motion.hold.value if motion.obstructed else ""))
                watch(Moment(Pose(*simulator.poses[0].tolist()), colour, said, route))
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

    def _guide(self, route: Route | None) -> AnyCommander | OnePolicy | None:
        if self._guidance is None or isinstance(self._guidance, OnePolicy):
            return self._guidance
        return make_commander(self._guidance, encode_route(self._guidance, route)) if route else None

    def _sense(self, with_colour: bool) -> tuple[Colour | None, Depth]:
        if not (with_colour or self._estimator):
            return None, self._simulator.depth()[0]
        (colour,), (depth,) = self._simulator.rgbd()
        colour = self._scenario.optics.apply(colour)
        return colour, self._estimator.estimate(colour) if self._estimator else depth


def _face_the_way(simulator: Simulator, course: Course) -> commander.Decision | None:
    astray = math.remainder(simulator.poses[0, 2] - course.start.yaw, math.tau)
    turn = Command.RIGHT if astray > 0 else Command.LEFT
    return commander.Decision(turn, 0, 1.0, on_the_spot=True) if abs(astray) > 0.2 else None


def _ask_oracle(progress: Progress, simulator: Simulator) -> commander.Decision:
    progress.update(simulator.poses)
    command = Command(progress.commands()[0])
    return commander.Decision(command, 0, 1.0, ended=Cause.NONE if command is Command.STOP else None)
