"""Commands that talk to a live robot."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from snapnav_bringup.cli.output import Json, note, report
from snapnav_common.errors import SnapNavError

if TYPE_CHECKING:
    from snapnav_bringup.ros.client import Client, Progress

Namespace = Annotated[str, typer.Option("--namespace", "-n", help="The robot's namespace.")]


class ProgressNotes:
    """Prints a line whenever the snapshot in question, the command or what holds the robot up changes."""

    def __init__(self) -> None:
        self._last = ""

    def __call__(self, progress: "Progress") -> None:
        line = f"{progress.next_snapshot} reached, {progress.status or progress.command.word}"
        if line != self._last:
            note(line)
        self._last = line


def up(context: typer.Context) -> None:
    """Run the commander and the controller, active, on the default names. Takes --ros-args."""
    if context.args[:1] not in ([], ["--ros-args"]):
        raise SnapNavError(f"unknown argument {context.args[0]}: ROS arguments go after --ros-args")
    from snapnav_bringup.ros import stack

    stack.up(context.args)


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
    with _client(namespace) as client:
        try:
            ending = client.follow(Path(route) if local else route, ProgressNotes(), resume_from)
        except KeyboardInterrupt:
            report(as_json, {"arrived": False, "cause": "canceled", "message": "canceled"}, "canceled")
            raise
    fields = {"arrived": ending.arrived, **ending._asdict(), "cause": ending.cause.name.lower()}
    report(as_json, fields, "arrived" if ending.arrived else f"did not arrive ({fields['cause']}): {ending.message}")
    raise typer.Exit(0 if ending.arrived else 1)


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


def _client(namespace: str) -> "Client":
    from snapnav_bringup.ros.client import Client

    return Client(namespace)
