"""One goal from start to end: the navigator's steps, held to what the sensors and the controller allow."""

from snapnav_common.command import Cause
from snapnav_common.freshness import Trouble
from snapnav_common.model import Model
from snapnav_common.motion import Pose
from snapnav_common.report import CONTROLLER_TIMEOUT, Report, ending_by
from snapnav_planner.navigation.navigator import Navigator, NavigatorSettings, Step
from snapnav_planner.navigation.surveyor import Surveyor
from snapnav_planner.network import PlannerContract


class Errand:
    """`goal` is in the odometry's frame, as that is at first. `step` is what to tell the controller and the client,
    with its way in that frame too."""

    def __init__(
        self, goal: Pose, model: Model[PlannerContract] | None, settings: NavigatorSettings, time: float
    ) -> None:
        self._goal, self._model, self.settings = goal, model, settings
        self.navigator: Navigator | None = None
        self.report: Report | None = None
        self.step = Step()
        self.began, self._trouble = time, Trouble(time)

    def advance(self, time: float, surveyor: Surveyor, odometry: Pose) -> None:
        """After each reading that the surveyor has taken in."""
        pose = surveyor.localiser.pose_at(odometry)
        if self.navigator is None:
            self.navigator = Navigator(surveyor.chart, pose, pose.then(self._goal.relative_to(odometry)), self._model)
        self.navigator.settings = self.settings
        report = self.report or Report(time)
        step = self.navigator.step(time, pose, report.obstructed, paused=bool(report.message) and not report.obstructed)
        self.step = step._replace(way=odometry.place(step.way))

    def watch(self, time: float, problem: str) -> Step:
        """`problem` says why an input cannot be driven on, if one cannot."""
        if self.step.ended is not None:
            return self.step
        # A goal is stopped through the controller, so it must not lie in wait for one.
        if ending := ending_by(self.report, time, self.began + CONTROLLER_TIMEOUT):
            return Step(message=ending[1], ended=ending[0])
        troubled_s = self._trouble.seconds(time, not problem)
        if problem:
            self.step = Step()
            return Step(message=problem, ended=Cause.SENSOR if troubled_s > self.settings.patience else None)
        return self.step._replace(message=self.step.message or (self.report.message if self.report else ""))
