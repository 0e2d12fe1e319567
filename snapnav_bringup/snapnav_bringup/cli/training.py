"""The `train` command."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from snapnav_bringup.cli.output import Json, report
from snapnav_bringup.cli.teaching import Fov, OdomTopic, Topic
from snapnav_common.errors import SnapNavError


class Part(StrEnum):
    COMMANDER = "commander"
    CONTROLLER = "controller"
    PLANNER = "planner"


_METHODS = {
    Part.COMMANDER: ("correlation",),
    Part.CONTROLLER: ("guided", "drqn", "rdpg", "ddpg"),
    Part.PLANNER: ("vin", "vin-report", "dqn", "pg"),
}
"""The first of each is the default."""

_METHODS_HELP = " ".join(f"{part.title()}: {', '.join(methods)}." for part, methods in _METHODS.items())


def train(
    part: Part,
    output: Annotated[Path, typer.Option("--output", "-o", dir_okay=False, help="The ONNX file to make.")],
    minutes: Annotated[
        float | None, typer.Option(min=0.01, max=100_000, help="How long: 30, or 6 with --from.")
    ] = None,
    method: Annotated[str | None, typer.Option(help=_METHODS_HELP)] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
    textures: Annotated[Path | None, typer.Option(help="Commander: pictures for half of the worlds' surfaces.")] = None,
    frames: Annotated[
        Path | None, typer.Option(help="Commander: folders of real frames, each one straight pass.")
    ] = None,
    drives: Annotated[
        Path | None, typer.Option(help="Commander: a folder from `record`, for half of the footage.")
    ] = None,
    source: Annotated[
        Path | None, typer.Option("--from", help="Commander: adapt the shipped one to this video, bag or folder.")
    ] = None,
    size: Annotated[int | None, typer.Option(help="Planner: only maps of this size, 8, 16 or 28.")] = None,
    topic: Topic = None,
    odom_topic: OdomTopic = None,
    fov: Fov = None,
    threads: Annotated[int, typer.Option(min=1, help="Cores to use.")] = 1,
    as_json: Json = False,
) -> None:
    """Train a model, check its export against torch, and write it. Run it again to resume after an interruption."""
    method = method or _METHODS[part][0]
    if method not in _METHODS[part]:
        raise SnapNavError(f"the {part.value} has no method {method!r}; it has {', '.join(_METHODS[part])}")
    if part is not Part.COMMANDER and (textures or frames or drives or source):
        raise SnapNavError(f"the {part.value} sees no colour, so it takes no --textures, --frames, --drives or --from")
    if size is not None:
        if part is not Part.PLANNER:
            raise SnapNavError("only the planner takes --size")
        from snapnav_planner.grids.maps import check_size

        check_size(size)
    if source and (frames or drives):
        raise SnapNavError("--frames and --drives are for training from nothing, and --from for adapting: give one")
    minutes = minutes or (6 if source else 30)
    # The model records folders by name alone: a path would give away the machine that trained it.
    words = [
        "snapnav",
        "train",
        part.value,
        "--method",
        method,
        "--seed",
        str(seed),
        "--minutes",
        f"{minutes:g}",
    ]
    words += ["--size", str(size)] if size else []
    for option, path in (("--textures", textures), ("--frames", frames), ("--drives", drives), ("--from", source)):
        words += [option, path.resolve().name] if path else []
        if path and not path.exists():
            raise SnapNavError(f"{path} does not exist")

    import torch

    from snapnav_common.training.run import Job

    torch.set_num_threads(threads)
    job = Job(minutes, output, output.with_suffix(".run"), seed, shlex.join([*words, "-o", output.name]))
    job.claim()
    fields: dict[str, Any] = {"model": str(output), "folder": str(job.folder)}
    lines = []
    if source:
        from snapnav_commander.recordings import open_recording
        from snapnav_commander.training.adapt import adapt

        with open_recording(source, topic, odom_topic, fov) as recording:
            fields["parity"], segments, before, after = adapt(job, recording, textures)
        fields |= {"held_out_segments": segments, "before": before._asdict(), "after": after._asdict()}
        for when, (right, off) in (("before", before), ("after", after)):
            lines.append(f"{when}: {right:.0%} right, {off:.1f} frames off, on {segments} held-out stretches")
    elif part is Part.PLANNER:
        from snapnav_planner.training.train import train as train_planner

        fields["parity"] = train_planner(job, method, size)
    elif part is Part.CONTROLLER:
        from snapnav_controller.training.train import train as train_controller

        fields["parity"] = train_controller(job, method)
    else:
        from snapnav_commander.training.train import train as train_commander

        fields["parity"] = train_commander(job, textures, frames, drives)
    lines.append(f"{output} differs from torch by at most {fields['parity']:.1g}; its run is kept in {job.folder}")
    report(as_json, fields, "\n".join(lines))
