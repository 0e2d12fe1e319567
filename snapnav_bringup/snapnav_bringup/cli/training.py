"""The `train` command."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from snapnav_bringup.cli.output import Json, report
from snapnav_common.errors import SnapNavError


class Part(StrEnum):
    COMMANDER = "commander"
    CONTROLLER = "controller"


_METHODS = {Part.COMMANDER: "correlation", Part.CONTROLLER: "guided"}


def train(
    part: Part,
    output: Annotated[Path, typer.Option("--output", "-o", dir_okay=False, help="The ONNX file to make.")],
    minutes: Annotated[float, typer.Option(min=0.01, max=100_000, help="How long to train.")] = 30.0,
    method: Annotated[
        str | None, typer.Option(help="correlation for the commander, guided for the controller.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
    textures: Annotated[
        Path | None, typer.Option(help="Commander: pictures for a quarter of the worlds' surfaces.")
    ] = None,
    frames: Annotated[
        Path | None, typer.Option(help="Commander: folders of real frames, each one straight pass.")
    ] = None,
    threads: Annotated[int, typer.Option(min=1, help="Cores to use.")] = 1,
    as_json: Json = False,
) -> None:
    """Train a model, check its export against torch, and write it. Run it again to resume after an interruption."""
    if method not in (None, _METHODS[part]):
        raise SnapNavError(f"the {part.value} has no method {method!r}; it has {_METHODS[part]}")
    if part is Part.CONTROLLER and (textures or frames):
        raise SnapNavError("the controller sees only depth, so it takes no --textures or --frames")
    # The model records folders by name alone: a path would give away the machine that trained it.
    words = [
        "snapnav",
        "train",
        part.value,
        "--method",
        _METHODS[part],
        "--seed",
        str(seed),
        "--minutes",
        f"{minutes:g}",
    ]
    for option, folder in (("--textures", textures), ("--frames", frames)):
        words += [option, folder.resolve().name] if folder else []
        if folder and not folder.is_dir():
            raise SnapNavError(f"{folder} is not a folder of pictures")

    import torch

    from snapnav_common.training.run import Job

    torch.set_num_threads(threads)
    job = Job(minutes, output, output.with_suffix(".run"), seed, shlex.join([*words, "-o", output.name]))
    job.claim()
    if part is Part.CONTROLLER:
        from snapnav_controller.training.train import train as train_controller

        difference = train_controller(job)
    else:
        from snapnav_commander.training.train import train as train_commander

        difference = train_commander(job, textures, frames)
    fields = {"model": str(output), "parity": difference, "folder": str(job.folder)}
    report(
        as_json,
        fields,
        f"{output}: differs from torch by at most {difference:.1g}; checkpoints and logs are in {job.folder}",
    )
