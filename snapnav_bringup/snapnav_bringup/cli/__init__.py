"""The `snapnav` command. Each command imports what it needs when it runs, so that `--help` is quick and a robot needs
neither the simulator nor torch."""

import io
import signal
import sys
from collections.abc import Callable
from importlib.util import find_spec
from itertools import groupby
from typing import Any

import typer
from typer.core import TyperGroup

from snapnav_bringup.cli import (
    gazebo,
    grid,
    installing,
    reporting,
    reproduction,
    robot,
    routes,
    simulation,
    teaching,
    training,
)
from snapnav_bringup.cli.output import fail
from snapnav_common.errors import SnapNavError

_HOW_TO_GET = {
    "rclpy": "ROS 2: source its setup file, or use ./run",
    "snapnav_msgs": "the built workspace: run `colcon build` and source it, or use ./run",
    "numba": "the simulator: install the `sim` extra, or use ./run",
    "gymnasium": "the simulator: install the `sim` extra, or use ./run",
    "ray": "Ray: install the `ray` extra, or use ./run",
    **{name: f"{name}: install the `train` extra, or use ./run" for name in ("torch", "tensorboard", "onnxscript")},
}


class _InPanels(TyperGroup):
    """Typer's own panels need Rich, which takes longer to load than all the rest."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for panel, commands in groupby(self.commands.values(), lambda one: getattr(one, "rich_help_panel", "")):
            with formatter.section(panel):
                formatter.write_dl([(one.name, one.help) for one in commands])


app = typer.Typer(
    cls=_InPanels,
    rich_markup_mode=None,
    help="Drive a robot through a building it has never mapped, from a few photos marked left, right or stop.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_PANELS: dict[str, tuple[Callable[..., None], ...]] = {
    "In simulation": (simulation.demo, simulation.simulate, simulation.bench, simulation.speed, gazebo.export),
    "Routes": (teaching.teach, teaching.compose, teaching.retake, routes.check, routes.routes, routes.replay),
    "On a robot": (
        robot.up,
        robot.depth,
        robot.doctor,
        robot.follow,
        robot.stop,
        robot.pause,
        robot.resume,
        reporting.report,
    ),
    "Models": (installing.fetch, training.train, reproduction.reproduce, gazebo.record),
    "To a position": (robot.planner, robot.goto),
}
_NODES = (robot.up, robot.depth, robot.planner)
for panel, commands in _PANELS.items():
    for command in commands:
        passed_on = dict.fromkeys(("allow_extra_args", "ignore_unknown_options"), command in _NODES)
        passed_on["ignore_unknown_options"] |= command is robot.goto  # so that -2 is a number
        app.command(rich_help_panel=panel, context_settings=passed_on)(command)
app.add_typer(grid.app, name="grid", rich_help_panel="To a position")


def main() -> None:
    # Being terminated, or losing the terminal, cleans up as Ctrl-C does: a goal is cancelled and workers are ended.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label may hold what the terminal's encoding cannot
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="snapnav")
    except SnapNavError as error:
        fail(str(error), "--json" in sys.argv)
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), "--json" in sys.argv)
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package.endswith(("_msgs", "_srvs")) and not find_spec("rclpy"):
            package = "rclpy"
        if package not in _HOW_TO_GET:
            raise
        fail(f"this command needs {_HOW_TO_GET[package]}", "--json" in sys.argv)
