"""The `report` command."""

from pathlib import Path
from typing import Annotated

import typer

from snapnav_bringup.cli import output as out
from snapnav_bringup.cli.routes import CommanderFile, replaying
from snapnav_bringup.cli.teaching import Fov, Topic
from snapnav_common.errors import SnapNavError


def report(
    source: Annotated[
        Path | None, typer.Argument(help="A goal's record, a folder of them, or a bag. With --route, any recording.")
    ] = None,
    last: Annotated[bool, typer.Option("--last", help="The last goal in ~/.snapnav/runs.")] = False,
    output: Annotated[Path, typer.Option("--output", "-o", dir_okay=False)] = Path("report.html"),
    route: Annotated[Path | None, typer.Option(help="Replay this route over the source's pictures.")] = None,
    commander: CommanderFile = None,
    fov: Fov = None,
    topic: Topic = None,
    as_json: out.Json = False,
) -> None:
    """Write one HTML page on how a goal went: its timeline, each snapshot's frame, guard stops and why it ended."""
    if last == bool(source) or (last and route):
        raise SnapNavError("give either --last, or a record, a bag or a recording")
    if not route and (commander or fov or topic):
        raise SnapNavError("--commander, --fov and --topic are for replaying a --route")
    from snapnav_bringup.report import page, sources
    from snapnav_common.journal.entries import DEFAULT_RUNS_DIR
    from snapnav_common.journal.folder import last_record

    page.check_page(output)
    source = source or last_record(Path(DEFAULT_RUNS_DIR).expanduser())
    if route:
        with replaying(route, source, commander, None, fov, topic) as replay:
            runs = sources.replayed(replay.route, replay.steps, replay.seconds_each)
    else:
        runs = sources.recorded(source)
    shown = runs[-page.MOST_RUNS :]
    remark = f"These are the last {len(shown)} of {len(runs)} goals." if len(runs) > len(shown) else ""
    page.write_page(output, source.resolve().name, shown, remark)
    goals = [
        {
            "title": run.began.title,
            "cause": run.ended.cause if run.ended else None,
            "message": run.ended.message if run.ended else "",
        }
        for run in shown
    ]
    lines = [": ".join(filter(None, (goal["title"], goal["cause"] or "no end", goal["message"]))) for goal in goals]
    out.report(as_json, {"page": str(output), "goals": goals}, "\n".join((*lines, f"report: {output}")))
