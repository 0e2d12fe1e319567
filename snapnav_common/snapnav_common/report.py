"""What the controller says about a goal, as the node that gave it the goal hears it."""

from typing import Any, NamedTuple

from snapnav_common.command import Cause

CONTROLLER_TIMEOUT = 2.0


class Report(NamedTuple):
    """The controller's last word. `failure` is set once it has given this goal up."""

    time: float
    message: str = ""
    failure: Cause | None = None
    obstructed: bool = False

    @classmethod
    def of(cls, status: Any, time: float) -> "Report":
        """Of a snapnav_msgs/ControllerStatus."""
        failure = Cause(status.error_code) if status.state == status.FAILED else None
        return cls(time, status.message, failure, status.obstructed)


def ending_by(report: Report | None, time: float, answer_due: float) -> tuple[Cause, str] | None:
    """Why the goal cannot go on, if the controller's word or its silence means that."""
    if report is None:
        return (Cause.CONTROLLER, "no active controller has answered") if time > answer_due else None
    if report.failure is not None:
        return report.failure, report.message
    if time - report.time > CONTROLLER_TIMEOUT:
        return Cause.CONTROLLER, "the controller has stopped answering"
    return None
