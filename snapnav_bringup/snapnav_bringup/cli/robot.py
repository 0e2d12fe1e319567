"""Commands that talk to a live robot."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from snapnav_bringup.cli.output import Json, note, report
from snapnav_common.errors import SnapNavError

if TYPE_CHECKING:
    from snapnav_bringup.ros.client import Client, Ending, Progress

Namespace = Annotated[str, typer.Option("--namespace", "-n", help="The robot's namespace.")]


class ProgressNotes:
    """Prints a line whenever the snapshot in question, the command or what holds the robot up changes."""

    def __init__(self) -> None:
        self._last = ""

    def __call__(self, progress: "Progress") -> None:
        self.say(f"{progress.next_snapshot} reached, {progress.status or progress.command.word}")

    def say(self, line: str) -> None:
        if line != self._last:
            note(line)
        self._last = line


def up(context: typer.Context) -> None:
    """Run the commander and the controller, active, on the default names. Takes --ros-args."""
    arguments = _ros_arguments(context)
    from snapnav_bringup.ros.stack import start_stack
    from snapnav_common.ros.spin import spin

    spin(start_stack, arguments)


def planner(context: typer.Context) -> None:
    """Run the planner, active, beside `up`. Takes --ros-args."""
    arguments = _ros_arguments(context)
    from snapnav_bringup.ros.stack import activate
    from snapnav_common.ros.spin import spin
    from snapnav_planner.ros.node import PlannerNode

    spin(lambda: activate([PlannerNode()]), arguments)


def depth(context: typer.Context, model: Annotated[str, typer.Argument(help="An ONNX file, or a hub name.")]) -> None:
    """Publish depth that a model estimates from colour, in a depth camera's place. Takes --ros-args."""
    arguments = _ros_arguments(context)
    from snapnav_bringup.ros.stack import start_depth
    from snapnav_common.ros.spin import spin

    spin(lambda: start_depth(model), arguments)


def follow(
    route: Annotated[str, typer.Argument(help="A route's folder, or the name of one in the commander's routes_dir.")],
    resume_from: Annotated[
        int | None, typer.Option("--from", min=0, max=255, help="Go on from this snapshot's leg.")
    ] = None,
    namespace: Namespace = "",
    as_json: Json = False,
) -> None:
    """Send the robot along a route, and show its progress. Ctrl-C cancels."""
    local = Path(route).exists() or route.startswith(("/", "./", "../"))
    _pursue(
        namespace, as_json, lambda robot: robot.follow(Path(route) if local else route, ProgressNotes(), resume_from)
    )


def goto(
    x: Annotated[float, typer.Argument(help="In metres, in the odometry's frame.")],
    y: float,
    yaw: Annotated[float | None, typer.Option(help="Which way to face there, in radians.")] = None,
    relative: Annotated[bool, typer.Option("--relative", help="X is ahead of the robot, and Y to its left.")] = False,
    namespace: Namespace = "",
    as_json: Json = False,
) -> None:
    """Have the planner drive to a position, and show its progress. Ctrl-C cancels."""
    notes = ProgressNotes()

    def show(feedback: Any) -> None:
        notes.say(feedback.status or f"{feedback.distance_remaining:.0f} m to go")

    _pursue(namespace, as_json, lambda robot: robot.go_to(x, y, yaw, relative=relative, on_progress=show))


def stop(namespace: Namespace = "", as_json: Json = False) -> None:
    """Cancel the goal in progress."""
    with _client(namespace) as client:
        stopped = client.stop()
    report(as_json, {"stopped": stopped}, "stopped" if stopped else "there was no goal")


def pause(namespace: Namespace = "", as_json: Json = False) -> None:
    """Hold the robot still, and keep its goal."""
    with _client(namespace) as client:
        if not client.pause():
            raise SnapNavError("there is no goal to pause")
    report(as_json, {"paused": True}, "paused")


def resume(namespace: Namespace = "", as_json: Json = False) -> None:
    """Go on after `pause` or a joystick's takeover."""
    with _client(namespace) as client:
        if not client.resume():
            raise SnapNavError("there is no paused goal")
    report(as_json, {"resumed": True}, "resumed")


def doctor(
    namespace: Namespace = "",
    seconds: Annotated[float, typer.Option(min=1, max=60, help="How long to listen.")] = 3.0,
    as_json: Json = False,
) -> None:
    """Check a live robot's nodes, topics and models, and measure its camera's height and pitch. It does not move."""
    from snapnav_bringup.doctor.checks import examine
    from snapnav_bringup.ros.survey import take_survey

    with _client(namespace) as client:
        findings, mounting = examine(take_survey(client, seconds))
    lines = [
        f"{level:<8}{subject}: {message}" + (f"\n{'':<8}-> {fix}" if fix else "")
        for level, subject, message, fix in findings
    ]
    sound = all(finding.level != "error" for finding in findings)
    fields = {
        "ok": sound,
        "findings": [finding._asdict() for finding in findings],
        "camera": mounting and mounting._asdict(),
    }
    report(as_json, fields, "\n".join(lines))
    raise typer.Exit(0 if sound else 1)


def _ros_arguments(context: typer.Context) -> list[str]:
    if context.args[:1] not in ([], ["--ros-args"]):
        raise SnapNavError(f"unknown argument {context.args[0]}: ROS arguments go after --ros-args")
    return ["snapnav", *context.args]


def _pursue(namespace: str, as_json: bool, send: Callable[["Client"], "Ending"]) -> None:
    with _client(namespace) as client:
        try:
            ending = send(client)
        except KeyboardInterrupt:
            report(as_json, {"arrived": False, "cause": "canceled", "message": "canceled"}, "canceled")
            raise
    fields = {"arrived": ending.arrived, **ending._asdict(), "cause": ending.cause.name.lower()}
    report(as_json, fields, "arrived" if ending.arrived else f"did not arrive ({fields['cause']}): {ending.message}")
    raise typer.Exit(0 if ending.arrived else 1)


def _client(namespace: str) -> "Client":
    from snapnav_bringup.ros.client import Client

    return Client(namespace)
