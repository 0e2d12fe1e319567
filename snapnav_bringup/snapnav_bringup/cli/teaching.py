"""Commands that make routes. Only those that read a live camera need ROS."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from snapnav_bringup.cli.output import Json, note, report, tracked
from snapnav_bringup.cli.robot import Namespace
from snapnav_bringup.cli.simulation import Engine
from snapnav_common.command import Command
from snapnav_common.errors import SnapNavError

if TYPE_CHECKING:
    from snapnav_commander.recordings import Recording
    from snapnav_common.route import Route

Output = Annotated[Path, typer.Option("--output", "-o", help="The new route's folder.")]
Topic = Annotated[str | None, typer.Option(help="The colour topic, live or where a bag has several.")]
OdomTopic = Annotated[str | None, typer.Option(help="The odometry topic, or `none` to go by the pictures.")]
Fov = Annotated[float | None, typer.Option(min=20, max=150, help="The camera's horizontal field of view, in degrees.")]
_MARK = "A frame's number from 0, file name or time (12.5s). Marks replace the search for turns."


def teach(
    source: Annotated[
        str, typer.Argument(help="A video, a folder of frames, a bag, `live`, or a world such as paper:0.")
    ],
    output: Output,
    left: Annotated[list[str] | None, typer.Option(metavar="FRAME", help=f"Turn left 1 m after this. {_MARK}")] = None,
    right: Annotated[list[str] | None, typer.Option(metavar="FRAME", help="Turn right 1 m after this.")] = None,
    stop: Annotated[str | None, typer.Option(metavar="FRAME", help="Stop here, and not at the last frame.")] = None,
    fov: Fov = None,
    topic: Topic = None,
    odom_topic: OdomTopic = None,
    namespace: Namespace = "",
    engine: Annotated[Engine, typer.Option(help="What takes the pictures of a world such as paper:0.")] = Engine.FAST,
    as_json: Json = False,
) -> None:
    """Make a route from a drive: a snapshot before each turn, and one for the stop."""
    from snapnav_commander.recordings import open_recording
    from snapnav_commander.teaching.sheet import save_with_sheet
    from snapnav_common.route_file import check_unused

    check_unused(output)
    name = output.resolve().name
    marks = [(frame, Command.LEFT) for frame in left or ()] + [(frame, Command.RIGHT) for frame in right or ()]
    marks += [(stop, Command.STOP)] if stop else []
    special = None if Path(source).exists() else re.fullmatch(r"live|([a-z]+):(\d+)", source)
    if special and marks:
        raise SnapNavError(f"{source} has no frames to mark")
    if special and special[1]:
        save_with_sheet(_teach_world(special[1], int(special[2]), name, engine), output)
    elif special:
        from snapnav_bringup.ros.live import teach_live

        note("drive the route, then press Ctrl-C to save it")
        output = teach_live(output.resolve(), namespace, topic, odom_topic)
    else:
        with open_recording(Path(source), topic, odom_topic, fov) as recording:
            route = _teach_recording(recording, name, marks)
        save_with_sheet(route, output)
    announce(output, as_json)


def compose(
    photos: Annotated[list[str], typer.Argument(help="Each photo, then its command: door.heic left desk.jpg stop")],
    output: Output,
    start: Annotated[Path | None, typer.Option(help="A photo of the view from the start.")] = None,
    as_json: Json = False,
) -> None:
    """Make a route from loose photos, each taken 1 m before its turn, and the last where the robot is to stop."""
    from snapnav_commander.teaching.sheet import save_with_sheet
    from snapnav_common.pictures import read_for_sending
    from snapnav_common.route import COMMANDS, LONGEST_SIDE, Route, Snapshot, check_count
    from snapnav_common.route_file import check_unused

    check_unused(output)
    pairs = list(zip(photos[::2], [*photos[1::2], ""], strict=False))
    check_count(len(pairs))
    for photo, word in pairs:
        if word.lower() not in COMMANDS:
            raise SnapNavError(f"{photo} must be followed by left, right or stop")
    snapshots = (
        Snapshot(read_for_sending(Path(photo), LONGEST_SIDE), COMMANDS[word.lower()], Path(photo).stem)
        for photo, word in pairs
    )
    save_with_sheet(
        Route(output.resolve().name, tuple(snapshots), read_for_sending(start, LONGEST_SIDE) if start else None), output
    )
    announce(output, as_json)


def retake(
    route: Annotated[Path, typer.Argument(help="A route's folder.")],
    snapshot: Annotated[str, typer.Argument(help="A snapshot's number from 0, or `start`.")],
    photo: Annotated[Path | None, typer.Argument(help="Without one, the robot's camera takes it.")] = None,
    topic: Topic = None,
    namespace: Namespace = "",
    as_json: Json = False,
) -> None:
    """Replace one picture of a route, when a place has changed. Take it from where the old one was. The old file
    stays."""
    from snapnav_commander.teaching.sheet import SHEET_NAME, draw_sheet
    from snapnav_common.pictures import encode_jpeg, read_for_sending, shrink
    from snapnav_common.route import LONGEST_SIDE
    from snapnav_common.route_file import replace_picture

    if snapshot != "start" and not snapshot.isdecimal():
        raise SnapNavError(f"{snapshot!r} is not a snapshot's number or `start`")
    if photo:
        picture = read_for_sending(photo, LONGEST_SIDE)
    else:
        from snapnav_bringup.ros.live import take_picture

        picture = encode_jpeg(shrink(take_picture(namespace, topic), LONGEST_SIDE))
    file = replace_picture(route, None if snapshot == "start" else int(snapshot), picture)
    if (file.parent / SHEET_NAME).exists():
        draw_sheet(file.parent)
    report(as_json, {"image": str(file)}, f"the new picture is {file}")


def announce(folder: Path, as_json: bool) -> None:
    from snapnav_commander.teaching.sheet import SHEET_NAME
    from snapnav_common.route_file import load_route

    commands, sheet = [snapshot.command.word for snapshot in load_route(folder).snapshots], folder / SHEET_NAME
    report(
        as_json,
        {"route": str(folder), "commands": commands, "sheet": str(sheet)},
        f"{folder}: {', '.join(commands)}\nlook over {sheet}",
    )


def _teach_world(suite: str, seed: int, name: str, engine: Engine) -> "Route":
    from snapnav_bringup.benchmark.episode import teach_scenario
    from snapnav_sim.engines import engine_named
    from snapnav_sim.suites import suite_named
    from snapnav_sim.world import Split

    with engine_named(engine)() as simulator:
        return teach_scenario(simulator, suite_named(suite)(seed, Split.BENCH).as_taught(), name)


def _teach_recording(recording: "Recording", name: str, marks: list[tuple[str, Command]]) -> "Route":
    from snapnav_commander.teaching import teach as teaching

    if not marks:
        return teaching.teach(recording, name, track=lambda frames: tracked(frames, "finding the turns", len(frames)))
    numbered = {recording.frame_number(frame): command for frame, command in marks}
    if len(numbered) < len(marks):
        raise SnapNavError("a frame is marked twice")
    return teaching.teach_marked(recording.frames, name, numbered)
