"""Commands that look at routes and try them on recordings. They need no ROS."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from snapnav_bringup.cli.output import Json, report, tracked
from snapnav_bringup.cli.teaching import Fov, Topic
from snapnav_common.errors import SnapNavError
from snapnav_common.motion import CONTROL_PERIOD

if TYPE_CHECKING:
    from snapnav_commander.commander import Decision
    from snapnav_common.camera import Colour
    from snapnav_common.route import Route

_REPLAY_RATE = 15.0
"""About as many frames a second as the live commander looks at."""

RouteFolder = Annotated[Path, typer.Argument(help="A route's folder.")]
CommanderFile = Annotated[Path | None, typer.Option(help="An ONNX file, in place of the shipped one.")]


class Replay(NamedTuple):
    """There is a step for every `stride` of the recording's `frames`."""

    route: "Route"
    steps: "Iterator[tuple[Colour, Decision]]"
    stride: int
    frames: int
    seconds_each: float


def routes(
    folder: Annotated[Path | None, typer.Argument(help="The default is ~/.snapnav/routes.")] = None,
    as_json: Json = False,
) -> None:
    """List the routes in a folder."""
    from natsort import natsorted

    from snapnav_common.route_file import DEFAULT_ROUTES_DIR, FILE_NAME, load_route

    if folder and not folder.is_dir():
        raise SnapNavError(f"{folder} is not a folder")
    folder = folder or Path(DEFAULT_ROUTES_DIR).expanduser()
    found: list[dict[str, Any]] = []
    for file in natsorted(folder.glob(f"*/{FILE_NAME}")):
        try:
            found.append(
                {
                    "name": file.parent.name,
                    "commands": [snapshot.command.word for snapshot in load_route(file).snapshots],
                }
            )
        except SnapNavError as error:
            found.append({"name": file.parent.name, "error": str(error)})
    lines = [f"{entry['name']}: {entry.get('error') or ', '.join(entry['commands'])}" for entry in found]
    report(as_json, {"routes": found}, "\n".join(lines) or f"there are no routes in {folder}")


def check(route: RouteFolder, commander: CommanderFile = None, as_json: Json = False) -> None:
    """Validate a route, and warn of snapshots that are blank, blurred or like another."""
    from snapnav_commander import matcher
    from snapnav_commander.teaching.rating import rate
    from snapnav_common.route_file import load_route

    loaded = load_route(route)
    ratings = rate(loaded, matcher.Matcher(matcher.load_model(commander or matcher.DEFAULT_MODEL)))
    entries, lines = [], []
    for index, (snapshot, rating) in enumerate(zip(loaded.snapshots, ratings, strict=True)):
        command = snapshot.command.word
        given = {
            "command": command,
            "label": snapshot.label,
            "ahead": snapshot.distance,
            "leg": snapshot.leg,
            "angle": snapshot.angle,
        }
        entries.append({**given, **rating._asdict(), "warnings": rating.warnings})
        figures = f"detail {rating.detail:.2f}, sharpness {rating.sharpness:.2f}"
        verdict = ", ".join(rating.warnings) or "good"
        lines.append(f"{loaded.title(index)}: {command} in {snapshot.distance:g} m, {figures}: {verdict}")
    doubtful = sum(bool(rating.warnings) for rating in ratings)
    lines.append(
        f"{loaded.name} is valid" + (f"; consider `snapnav retake` for {doubtful} of its snapshots" if doubtful else "")
    )
    report(as_json, {"name": loaded.name, "snapshots": entries}, "\n".join(lines))


def replay(
    route: RouteFolder,
    source: Annotated[Path, typer.Argument(help="A video, a folder of frames or a bag.")],
    commander: CommanderFile = None,
    resume_from: Annotated[
        int | None, typer.Option("--from", min=0, help="Begin by looking for this snapshot.")
    ] = None,
    fov: Fov = None,
    topic: Topic = None,
    as_json: Json = False,
) -> None:
    """Run the commander over recorded frames, in order, and list where it recognises each snapshot."""
    from snapnav_commander.replay import events

    with replaying(route, source, commander, resume_from, fov, topic) as (loaded, steps, stride, count, _):
        found = [event._replace(frame=event.frame * stride) for event in events(loaded, steps)]
    lines = [f"frame {event.frame}: {event.command.word}, by {loaded.title(event.snapshot)}" for event in found]
    lines.append(f"{len(found)} of {len(loaded.snapshots)} snapshots recognised in {count} frames")
    fields = {"frames": count, "events": [{**event._asdict(), "command": event.command.word} for event in found]}
    report(as_json, fields, "\n".join(lines))


@contextmanager
def replaying(
    route: Path, source: Path, commander: Path | None, resume_from: int | None, fov: float | None, topic: str | None
) -> Iterator[Replay]:
    from snapnav_commander.commanders import load_encoder, make_commander
    from snapnav_commander.encoded_route import encode_route
    from snapnav_commander.matcher import DEFAULT_MODEL
    from snapnav_commander.recordings import open_recording
    from snapnav_commander.replay import decisions
    from snapnav_common.camera import Camera
    from snapnav_common.route_file import load_route

    loaded = load_route(route)
    with open_recording(source, topic, "none", fov) as recording:
        network = load_encoder(commander or DEFAULT_MODEL)
        height, width, _ = recording.frames[0].shape
        camera = Camera.with_square_pixels(width, height, recording.fov_deg) if recording.fov_deg else None
        guide = make_commander(network, encode_route(network, loaded, camera, resume_from))
        frames = recording.frames[:: (stride := recording.stride(_REPLAY_RATE))]
        steps = decisions(guide, tracked(frames, "replay", len(frames)))
        seconds_each = stride / recording.rate if recording.rate else CONTROL_PERIOD
        yield Replay(loaded, steps, stride, len(recording.frames), seconds_each)
