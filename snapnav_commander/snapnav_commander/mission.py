"""One goal from start to end: the commander's decisions, held to what the camera and the controller allow."""

from snapnav_commander.commander import Decision, Observation
from snapnav_commander.commanders import AnyCommander
from snapnav_commander.order import NEAR_ENOUGH
from snapnav_common.command import Cause, Command
from snapnav_common.freshness import Trouble
from snapnav_common.model import ModelError
from snapnav_common.report import CONTROLLER_TIMEOUT, Report, ending_by


class Mission:
    """`decision` is what to tell the controller and the client."""

    def __init__(self, commander: AnyCommander, time: float) -> None:
        self.commander, self.decision = commander, Decision(Command.STOP, commander.next_snapshot, 0.0)
        self.report: Report | None = None
        self._began, self._trouble = time, Trouble(time)
        self._has_seen = False

    def step(self, observation: Observation, camera_problem: str) -> Decision:
        time, patience = observation.time, self.commander.settings.patience
        obstructed = self.report is not None and self.report.obstructed
        try:
            self.decision = self.commander.step(observation._replace(obstructed=obstructed))
        except ModelError as error:
            return self.end(Cause.MODEL, str(error))
        self._has_seen |= observation.colour is not None
        unmeasured = observation.odometry is None and self.commander.route.snapshots[-1].distance > NEAR_ENOUGH
        if self.decision.ended is Cause.NONE and unmeasured and self.report:
            return self.end(Cause.SENSOR, "the stop lies beyond its picture, and no odometry has come to measure that")
        if self.decision.ended is not None:
            return self.decision

        if ending := ending_by(self.report, time, self._began + patience):
            return self.end(*ending)

        sound = not camera_problem and self._has_seen
        troubled_s = self._trouble.seconds(time, sound)
        if sound:
            unanswered = "no controller has answered yet" if time - self._began > CONTROLLER_TIMEOUT else ""
            self.decision = self.decision._replace(message=self.report.message if self.report else unanswered)
        elif troubled_s > patience:
            return self.end(Cause.SENSOR, camera_problem)
        else:
            self.decision = self.decision._replace(command=Command.STOP, on_the_spot=False, message=camera_problem)
        return self.decision

    def end(self, cause: Cause, message: str) -> Decision:
        self.decision = self.decision._replace(command=Command.STOP, on_the_spot=False, ended=cause, message=message)
        return self.decision
