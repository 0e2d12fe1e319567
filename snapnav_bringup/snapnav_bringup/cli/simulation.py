"""Commands that drive a simulated robot."""

import os
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from snapnav_bringup.cli.output import Json, note, report, tracked
from snapnav_bringup.cli.robot import ProgressNotes
from snapnav_common.files import check_output
from snapnav_common.motion import CAMERA_HEIGHT, MAX_SPEED

if TYPE_CHECKING:
    from snapnav_bringup.benchmark.episode import Arena
    from snapnav_bringup.benchmark.outcome import Moment, Result
    from snapnav_bringup.benchmark.setup import Setup

Seed = Annotated[int, typer.Option(min=0, help="Which world.")]
FirstSeed = Annotated[int, typer.Option(min=0, help="The first episode's seed; the others follow it.")]
Episodes = Annotated[int, typer.Option(min=1, max=1_000_000)]
Jobs = Annotated[int | None, typer.Option(min=1, help="Processes. The default is one for each core.")]
Suite = Annotated[str, typer.Option(help="The kind of world: paper, changed, long, building, varied or hallway.")]
Map = Annotated[Path | None, typer.Option("--map", help="For the building suite: a map_server YAML file.")]
Fov = Annotated[float | None, typer.Option(min=40, max=100, help="Horizontal degrees of a 4:3 camera, not the Kinect.")]
Height = Annotated[float, typer.Option(min=0.15, max=1.2, help="Of the camera, pitched to see the floor from 0.8 m.")]
Speed = Annotated[float, typer.Option(min=0.3, max=0.7, help="The robot's top speed, in m/s.")]
RoundTrips = Annotated[int, typer.Option(min=0, max=100, help="Drive there and back this often, with no reset.")]
Angles = Annotated[bool, typer.Option(help="Keep each turn's angle, in the suites that keep hints.")]
Animation = Annotated[Path, typer.Option("--output", "-o", dir_okay=False, help="Where to leave the animation.")]
CommanderName = Annotated[str, typer.Option(help="default, oracle, or an ONNX file.")]
ControllerName = Annotated[str, typer.Option(help="default, drqn, random, forward, or an ONNX file.")]
DepthModel = Annotated[str, typer.Option(help="Drive on estimated depth: rendered, an ONNX file, or a hub name.")]
TextureFolder = Annotated[Path | None, typer.Option(help="A folder of pictures, in place of the procedural textures.")]


class Snapshots(StrEnum):
    OWN = "own"
    FOREIGN = "foreign"


Pictures = Annotated[Snapshots, typer.Option(help="foreign swaps in another world's pictures.")]


class Engine(StrEnum):
    FAST = "fast"
    GAZEBO = "gazebo"


Simulation = Annotated[Engine, typer.Option(help="gazebo runs headless, in lockstep with the ROS nodes.")]


def demo(
    seed: Seed = 0,
    suite: Suite = "paper",
    map_file: Map = None,
    output: Animation = Path("demo.gif"),
    speed: Annotated[float, typer.Option(min=0.1, max=20, help="Simulated seconds per real one, at most.")] = 3.0,
    engine: Simulation = Engine.FAST,
    as_json: Json = False,
) -> None:
    """Teach a route in an unseen world, send it as an action goal, and watch the robot drive it."""
    _check_animation(output)
    from snapnav_bringup.benchmark.episode import Arena
    from snapnav_bringup.benchmark.setup import Setup
    from snapnav_bringup.ros.client import Progress

    moments: list[Moment] = []
    notes = ProgressNotes()

    def watch(moment: "Moment") -> None:
        if not moments and moment.route:
            commands = ", ".join(snapshot.command.word for snapshot in moment.route.snapshots)
            note(f"taught {commands}, and sent that to follow_guidance")
        moments.append(moment)
        decision = moment.decision
        notes(Progress(decision.next_snapshot, decision.command, decision.confidence, decision.message))

    note("loading the models and the simulator, and teaching a route")
    with closing(Arena(Setup(suite, map=map_file, engine=engine, pace=speed))) as arena:
        _conclude(arena, arena.run(seed, watch), moments, output, as_json)


def simulate(
    seed: Seed = 0,
    suite: Suite = "paper",
    map_file: Map = None,
    output: Animation = Path("demo.gif"),
    commander: CommanderName = "default",
    controller: ControllerName = "default",
    snapshots: Pictures = Snapshots.OWN,
    textures: TextureFolder = None,
    fov: Fov = None,
    camera_height: Height = CAMERA_HEIGHT,
    speed: Speed = MAX_SPEED,
    round_trips: RoundTrips = 0,
    angles: Angles = True,
    depth: DepthModel = "",
    engine: Simulation = Engine.FAST,
    as_json: Json = False,
) -> None:
    """The benchmark's episode of this seed. In the fast simulator it needs no ROS."""
    _check_animation(output)
    from snapnav_bringup.benchmark.episode import Arena
    from snapnav_bringup.benchmark.setup import Setup

    foreign = snapshots is Snapshots.FOREIGN
    setup = Setup(
        suite, commander, controller, foreign, textures, map_file, fov, camera_height, speed, round_trips, engine,
        angles=angles, depth=depth,
    )  # fmt: skip
    moments: list[Moment] = []
    with closing(Arena(setup)) as arena:
        _conclude(arena, arena.run(seed, moments.append), moments, output, as_json)


def bench(
    suite: Suite = "paper",
    map_file: Map = None,
    episodes: Episodes = 100,
    seed: FirstSeed = 0,
    commander: CommanderName = "default",
    controller: ControllerName = "default",
    snapshots: Pictures = Snapshots.OWN,
    engine: Simulation = Engine.FAST,
    textures: TextureFolder = None,
    fov: Fov = None,
    camera_height: Height = CAMERA_HEIGHT,
    speed: Speed = MAX_SPEED,
    round_trips: RoundTrips = 0,
    angles: Angles = True,
    depth: DepthModel = "",
    pictures: Annotated[
        Path | None, typer.Option("--failures", file_okay=False, help="A folder for a picture of each failed episode.")
    ] = None,
    page: Annotated[
        Path | None, typer.Option("--report", dir_okay=False, help="An HTML page, with the first failures in full.")
    ] = None,
    jobs: Jobs = None,
    ray: Annotated[str | None, typer.Option(help="Run on the Ray cluster at this HOST:PORT, or auto.")] = None,
    as_json: Json = False,
) -> None:
    """Teach and repeat many routes, and count the outcomes. `simulate` replays any of them by its seed."""
    from snapnav_bringup.benchmark.bench import run_episodes, summarise
    from snapnav_bringup.benchmark.setup import Setup

    foreign = snapshots is Snapshots.FOREIGN
    setup = Setup(
        suite, commander, controller, foreign, textures, map_file, fov, camera_height, speed, round_trips, engine,
        angles=angles, depth=depth,
    )  # fmt: skip
    if page:
        from snapnav_bringup.report.page import check_page

        check_page(page)
    results = run_episodes(setup, range(seed, seed + episodes), processes(jobs), pictures, ray)
    summary = {"suite": suite, "engine": engine, "seed": seed, **summarise(list(tracked(results, suite, episodes)))}
    heading = "{suite}: {episodes} routes, averaging {mean_length_m:.1f} m and {mean_turns:.1f} turns".format(**summary)
    report(as_json, summary, "\n".join((heading, *outcome_lines(summary))))
    if page:
        _write_report(page, setup, summary)


def processes(jobs: int | None) -> int:
    return jobs or len(os.sched_getaffinity(0))


def outcome_lines(summary: dict[str, Any]) -> list[str]:
    lines = [
        f"  {outcome:<11}{summary[outcome]:>6}{summary[outcome] / summary['episodes']:>8.1%}  ({low:.1%} to {high:.1%})"
        for outcome, (low, high) in summary["intervals"].items()
    ]
    lines.append(f"  the robot drove {summary['mean_driven_m']:.1f} m on average")
    if failures := summary["failures"]:
        lines.append(f"  first seeds that failed: {', '.join(str(failure['seed']) for failure in failures[:10])}")
    return lines


def speed(
    engine: Annotated[Engine, typer.Option(help="gazebo times Gazebo too.")] = Engine.FAST, as_json: Json = False
) -> None:
    """Time a tick of the commander and controller, and the simulator."""
    from snapnav_bringup.benchmark.speed import simulator_steps_per_s, tick_ms

    figures = {
        "tick_ms": tick_ms(),
        "tick_256_snapshots_ms": tick_ms(256),
        "sim_depth_steps_per_s": simulator_steps_per_s(colour=False),
        "sim_rgbd_steps_per_s": simulator_steps_per_s(colour=True),
    }
    if engine is Engine.GAZEBO:
        figures["gazebo_steps_per_s"] = simulator_steps_per_s(colour=True, engine=engine)
    report(as_json, figures, "\n".join(f"{name:<24}{value:>10,.1f}" for name, value in figures.items()))


def _write_report(path: Path, setup: "Setup", summary: dict[str, Any]) -> None:
    from snapnav_bringup.benchmark.episode import Arena
    from snapnav_bringup.report import page, sources

    seeds = [failure["seed"] for failure in summary["failures"]]
    shown = seeds[: page.MOST_RUNS]
    with closing(Arena(setup)) as arena:
        runs = [sources.simulated(arena, seed) for seed in tracked(shown, "failures", len(shown))]
    remark = f"The first {len(shown)} of {len(seeds)} failures follow." if len(seeds) > len(shown) else ""
    page.write_page(path, f"{setup.suite} benchmark", runs, remark, summary)
    note(f"report: {path}")


def _check_animation(path: Path) -> None:
    check_output(path, "the animation is a GIF", ".gif")


def _conclude(arena: "Arena", result: "Result", moments: list["Moment"], output: Path, as_json: bool) -> None:
    from snapnav_bringup.animation import save_animation
    from snapnav_bringup.benchmark.outcome import Outcome

    text = f"{result.outcome}: {result.miss:.2f} m from the goal after {result.driven:.1f} m and {result.seconds:.0f} s"
    text += f"; {result.message}" if result.message else ""
    if moments:
        save_animation(output, arena.scenario(result.seed), moments, result.outcome)
        text += f"\nanimation: {output}"
    arrived = result.outcome is Outcome.SUCCESS
    report(as_json, {"success": arrived, **result._asdict(), "animation": str(output) if moments else None}, text)
    raise typer.Exit(0 if arrived else 1)
