"""Commands that make routes and try them on recordings. They need no ROS."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from snapnav_bringup.cli.output import Json, report, tracked
from snapnav_common.command import Command
from snapnav_common.errors import SnapNavError

if TYPE_CHECKING:
    from snapnav_common.route import Route

_MARK = "A frame's file name, or its number from 0. Marks replace the search for turns."


def teach(
    source: Annotated[
        str, typer.Argument(help="A folder of frames from a drive, or a simulated world such as paper:0.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The new route's folder.")],
    left: Annotated[list[str] | None, typer.Option(metavar="FRAME", help=f"Turn left 1 m after this. {_MARK}")] = None,
    right: Annotated[list[str] | None, typer.Option(metavar="FRAME", help="Turn right 1 m after this.")] = None,
    stop: Annotated[str | None, typer.Option(metavar="FRAME", help="Stop here, and not at the last frame.")] = None,
    fov: Annotated[
        float, typer.Option(min=20, max=150, help="The camera's horizontal field of view, in degrees.")
    ] = 57.0,
    as_json: Json = False,
) -> None:
    """Make a route from a drive: a snapshot before each turn, and one for the stop."""
    from snapnav_common.route_file import check_unused, save_route

    check_unused(output)
    name = output.resolve().name
    marks = [(frame, Command.LEFT) for frame in left or ()] + [(frame, Command.RIGHT) for frame in right or ()]
    marks += [(stop, Command.STOP)] if stop else []
    if (world := re.fullmatch(r"([a-z]+):(\d+)", source)) and not Path(source).exists():
        if marks:
            raise SnapNavError("a simulated world has no frames to mark")
        route = _teach_world(world[1], int(world[2]), name)
    else:
        route = _teach_folder(Path(source), name, marks, fov)
    save_route(route, output)
    commands = [snapshot.command.word for snapshot in route.snapshots]
    report(as_json, {"route": str(output), "commands": commands}, f"{output}: {', '.join(commands)}")


def replay(
    route: Annotated[Path, typer.Argument(help="A route's folder.")],
    source: Annotated[Path, typer.Argument(help="A folder of frames.")],
    commander: Annotated[Path | None, typer.Option(help="An ONNX file, in place of the shipped one.")] = None,
    as_json: Json = False,
) -> None:
    """Run the commander over recorded frames, in order, and list where it recognises each snapshot."""
    from snapnav_commander import matcher
    from snapnav_commander.commander import Commander, encode_route
    from snapnav_commander.frames import open_folder
    from snapnav_commander.replay import replay as replay_frames
    from snapnav_common.route_file import load_route

    loaded, frames = load_route(route), open_folder(source)
    network = matcher.Matcher(matcher.load_model(commander or matcher.DEFAULT_MODEL))
    events = list(
        replay_frames(Commander(network, encode_route(network, loaded)), tracked(frames, "replay", len(frames)))
    )
    lines = [f"frame {event.frame}: {event.command.word}, by {loaded.title(event.snapshot)}" for event in events]
    lines.append(f"{len(events)} of {len(loaded.snapshots)} snapshots recognised in {len(frames)} frames")
    fields = {"frames": len(frames), "events": [{**event._asdict(), "command": event.command.word} for event in events]}
    report(as_json, fields, "\n".join(lines))


def _teach_world(suite: str, seed: int, name: str) -> "Route":
    from snapnav_bringup.benchmark.episode import teach_scenario
    from snapnav_sim.simulator import Simulator
    from snapnav_sim.suites import suite_named
    from snapnav_sim.world import Split

    return teach_scenario(Simulator(), suite_named(suite)(seed, Split.BENCH), name)


def _teach_folder(folder: Path, name: str, marks: list[tuple[str, Command]], fov: float) -> "Route":
    from snapnav_commander.frames import frame_number, open_folder
    from snapnav_commander.teaching import teach as teaching

    frames = open_folder(folder)
    if not marks:
        return teaching.teach(frames, name, fov_deg=fov)
    numbered = {frame_number(folder, frame): command for frame, command in marks}
    if len(numbered) < len(marks):
        raise SnapNavError("a frame is marked twice")
    return teaching.teach_marked(frames, name, numbered)
