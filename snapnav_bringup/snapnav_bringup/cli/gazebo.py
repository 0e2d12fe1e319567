"""Commands that take worlds to Gazebo and drives from it."""

from pathlib import Path
from typing import Annotated

import typer

from snapnav_bringup.cli.output import Json, report, tracked
from snapnav_bringup.cli.simulation import Engine, Map, Seed, Suite, TextureFolder
from snapnav_common.errors import SnapNavError

Folder = Annotated[Path, typer.Option("--output", "-o", file_okay=False, help="The folder to write.")]


def export(
    output: Folder,
    seed: Seed = 0,
    suite: Suite = "paper",
    map_file: Map = None,
    textures: TextureFolder = None,
    classic: Annotated[bool, typer.Option("--classic", help="With gazebo_ros_pkgs' plugins, for Gazebo 11.")] = False,
    as_json: Json = False,
) -> None:
    """Write a world and a Turtlebot2 at its start as SDF, with meshes and textures."""
    if output.exists() and any(output.iterdir()):
        raise SnapNavError(f"{output} is not empty; name a new folder")
    from snapnav_sim.gazebo.sdf import export_world
    from snapnav_sim.gazebo.turtlebot import Gazebo, Turtlebot
    from snapnav_sim.suites import suite_named
    from snapnav_sim.textures import Textures
    from snapnav_sim.world import Split

    scenario, pictures = suite_named(suite, map_file)(seed, Split.BENCH), Textures(textures)
    output.mkdir(parents=True, exist_ok=True)
    robot = Turtlebot(gazebo=Gazebo.CLASSIC if classic else Gazebo.GZ)
    world = export_world(output, scenario.world, scenario.start, robot, pictures)
    report(as_json, {"world": str(world)}, str(world))


def record(
    output: Folder,
    drives: Annotated[int, typer.Option(min=1, max=100_000, help="How many places. Each takes about 7 MB.")] = 100,
    seed: Annotated[int, typer.Option(min=0, help="The first drive's seed; the others follow it.")] = 0,
    engine: Engine = Engine.GAZEBO,
    textures: TextureFolder = None,
    as_json: Json = False,
) -> None:
    """Record drives through training worlds, for `train commander --drives`. Run it again to carry on."""
    from snapnav_commander.training.drives import record_drive
    from snapnav_sim.engines import engine_named
    from snapnav_sim.textures import Textures

    with engine_named(engine)(textures=Textures(textures)) as simulator:
        output.mkdir(parents=True, exist_ok=True)
        for number in tracked(range(seed, seed + drives), "recording", drives):
            if not (file := output / f"{engine}-{number}.safetensors").exists():
                record_drive(simulator, number, file)
    report(as_json, {"folder": str(output), "drives": drives}, f"{output}: {drives} drives")
