"""The `grid` commands: the planners on the report's grids, and the planner's node on simulated robots."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from snapnav_bringup.cli.output import Json, report, tracked
from snapnav_bringup.cli.simulation import (
    Engine,
    Episodes,
    FirstSeed,
    Jobs,
    Map,
    Simulation,
    Suite,
    outcome_lines,
    processes,
)
from snapnav_common.errors import SnapNavError
from snapnav_common.files import check_output

if TYPE_CHECKING:
    from snapnav_bringup.benchmark.goals import GoalSetup
    from snapnav_planner.grids.task import Task

_NAMES = "astar, dstar, vin, vin-report, dqn, pg, or an ONNX file."

Size = Annotated[int | None, typer.Option(help="Of the maps: 8, 16 or 28. The default is 16, or the file's.")]
Maps = Annotated[Path | None, typer.Option(help="A file of Tamar et al.'s test maps, in place of generated ones.")]
NodePlanner = Annotated[str, typer.Option(help="vin, dstar, or an ONNX file.")]
Pictures = Annotated[Path | None, typer.Option(file_okay=False, help="A folder for a picture of each episode.")]

app = typer.Typer(help="Plan on a partly seen grid.", no_args_is_help=True)


@app.command()
def bench(
    size: Size = None,
    planner: Annotated[str, typer.Option(help=_NAMES)] = "vin",
    episodes: Annotated[int | None, typer.Option(min=1, max=1_000_000, help="1000, or all of the file's.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="The first map's seed, or its number in the file.")] = 0,
    maps: Maps = None,
    as_json: Json = False,
) -> None:
    """Send one planner across many maps with a 5 x 5 view, and compare its paths with A*'s."""
    from snapnav_planner.grids.agents import planner_named
    from snapnav_planner.grids.bench import score

    chosen, tasks = planner_named(planner), _tasks(size, maps, seed, episodes)
    summary = {"planner": planner, "size": len(tasks[0].free), **score(chosen, tracked(tasks, planner, len(tasks)))}
    summary["failures"] = [seed + index for index in summary["failures"]]
    text = (
        "{planner} on {episodes} maps of {size} x {size}: {success} arrived and {crashed} crashed; "
        "path difference {path_difference:.3f} ± {standard_error:.3f}; {ms_per_step:.2g} ms a step"
    )
    report(as_json, summary, text.format(**summary))


@app.command()
def show(
    size: Size = None,
    planner: Annotated[list[str] | None, typer.Option(help=f"Give it once for each: {_NAMES}")] = None,
    seed: Annotated[int, typer.Option(min=0, help="The map's seed, or its number in the file.")] = 0,
    maps: Maps = None,
    output: Annotated[Path, typer.Option("--output", "-o", dir_okay=False, help="PNG, SVG or PDF.")] = Path("grid.png"),
    as_json: Json = False,
) -> None:
    """Draw planners' paths side by side, each network's values step by step, and its training curve."""
    check_output(output, "the figure is a picture", ".png", ".svg", ".pdf")
    from snapnav_planner.grids.figure import draw

    (task,) = _tasks(size, maps, seed, 1)
    draw(task, planner or ["astar", "dstar", "vin"]).savefig(output)
    report(as_json, {"figure": str(output)}, f"figure: {output}")


@app.command()
def data(
    output: Annotated[Path, typer.Option("--output", "-o", dir_okay=False, help="The .npz file to make.")],
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
    count: Annotated[int, typer.Option(min=1, max=100_000, help="Maps of each size.")] = 5000,
    as_json: Json = False,
) -> None:
    """Write the report's data set: maps in three sizes, each with the A* paths from 7 starts."""
    if output.exists() or output.suffix != ".npz":
        raise SnapNavError(f"{output} must end in .npz and not exist yet")
    import numpy as np

    from snapnav_planner.grids.maps import SIZES, STARTS_PER_MAP, as_arrays, data_set

    arrays = {
        f"{name}_{size}": values
        for size in SIZES
        for name, values in as_arrays(list(tracked(data_set(size, seed, count), f"{size} x {size}", count))).items()
    }
    np.savez_compressed(output, **arrays)  # type: ignore[arg-type]
    fields = {"file": str(output), "maps": count * len(SIZES), "paths": count * len(SIZES) * STARTS_PER_MAP}
    report(as_json, fields, "{file}: {maps} maps and {paths} paths".format(**fields))


@app.command()
def drive(
    suite: Suite = "long",
    map_file: Map = None,
    planner: NodePlanner = "vin",
    episodes: Episodes = 1,
    seed: FirstSeed = 0,
    engine: Simulation = Engine.FAST,
    pictures: Pictures = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Send the simulated Turtlebot2 to the end of a route by its position alone, through the ROS nodes."""
    from snapnav_bringup.benchmark.goals import GoalSetup

    _send(GoalSetup(planner, pictures, suite, map_file, engine), range(seed, seed + episodes), jobs, as_json)


@app.command()
def fly(
    planner: NodePlanner = "vin",
    episodes: Episodes = 1,
    seed: FirstSeed = 0,
    pictures: Pictures = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Send a quadrotor with a lidar across an unknown obstacle field in Gazebo, through the ROS nodes."""
    from snapnav_bringup.benchmark.goals import GoalSetup

    _send(GoalSetup(planner, pictures, engine=Engine.GAZEBO), range(seed, seed + episodes), jobs, as_json)


def _tasks(size: int | None, maps: Path | None, first: int, count: int | None) -> "list[Task]":
    from snapnav_planner.grids.maps import draw_tasks
    from snapnav_planner.grids.published import read_published

    if maps is None:
        return [draw_tasks(16 if size is None else size, seed)[0] for seed in range(first, first + (count or 1000))]
    tasks = read_published(maps)
    if size not in (None, len(tasks[0].free)):
        raise SnapNavError(f"{maps} holds maps of size {len(tasks[0].free)}, not {size}")
    if first + (count or 1) > len(tasks):
        raise SnapNavError(
            f"{maps} holds {len(tasks)} maps, numbered from 0, so it has no map {first + (count or 1) - 1}"
        )
    return tasks[first:][:count]


def _send(setup: "GoalSetup", seeds: range, jobs: int | None, as_json: bool) -> None:
    from snapnav_bringup.benchmark.goals import run_goals, summarise_goals

    drives = run_goals(setup, seeds, processes(jobs))
    summary = summarise_goals(list(tracked(drives, "goals", len(seeds))))
    lines = [
        f"{len(seeds)} goals, on average {summary['mean_length_m']:.1f} m away in a straight line",
        *outcome_lines(summary),
        f"  the network led in {summary['learned_share']:.0%} of the steps",
        "  planning took {median:.0f} ms a step, and {longest:.0f} ms at most".format(**summary["planning_ms"]),
    ]
    report(as_json, summary, "\n".join(lines))
