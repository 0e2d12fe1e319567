"""The `train` command."""

import os
import shlex
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from snapnav_bringup.cli.output import Json, report
from snapnav_bringup.cli.teaching import Fov, OdomTopic, Topic
from snapnav_common.errors import SnapNavError
from snapnav_common.motion import CAMERA_HEIGHT

if TYPE_CHECKING:
    from snapnav_common.training.run import Job


class Part(StrEnum):
    COMMANDER = "commander"
    CONTROLLER = "controller"
    DEPTH = "depth"
    PLANNER = "planner"


class Processor(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


TrainOn = Annotated[Processor, typer.Option(help="What torch trains on. auto takes CUDA where it finds that.")]

_METHODS: dict[Part, dict[str, tuple[str, ...]]] = {
    Part.COMMANDER: {
        "correlation": ("--textures", "--frames", "--drives", "--from", "--topic", "--odom-topic", "--fov"),
        **dict.fromkeys(("allsum", "hardatt", "reinforce", "metric", "combined"), ()),
    },
    Part.CONTROLLER: {
        "guided": (),
        "drqn": ("--from", "--commander"),
        "rdpg": (),
        "ddpg": (),
        "simonly": (),
        "dense": (),
    },
    Part.DEPTH: {"unet": ("--from", "--topic", "--depth-topic", "--fov", "--camera-height")},
    Part.PLANNER: dict.fromkeys(("vin", "vin-report", "dqn", "pg"), ("--size",)),
}
"""Each method, with the options that it takes besides the common ones. The first of each part is the default."""

_METHODS_HELP = " ".join(f"{part.title()}: {', '.join(methods)}." for part, methods in _METHODS.items())


class _Trained(NamedTuple):
    parity: float
    fields: dict[str, Any] = {}  # noqa: RUF012 (never changed)
    lines: tuple[str, ...] = ()


def train(
    part: Part,
    output: Annotated[Path, typer.Option("--output", "-o", dir_okay=False, help="The ONNX file to make.")],
    minutes: Annotated[
        float | None, typer.Option(min=0.01, max=100_000, help="How long: 30, or 6 with --from.")
    ] = None,
    method: Annotated[str | None, typer.Option(help=_METHODS_HELP)] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
    source: Annotated[
        Path | None,
        typer.Option(
            "--from",
            help="Commander: adapt the shipped one to this video, bag or folder. Depth: to this RGB-D bag. "
            "Controller: the drqn to fine-tune.",
        ),
    ] = None,
    commander: Annotated[Path | None, typer.Option(help="Controller: the commander to fine-tune with.")] = None,
    textures: Annotated[Path | None, typer.Option(help="Commander: pictures for half of the worlds' surfaces.")] = None,
    frames: Annotated[
        Path | None, typer.Option(help="Commander: folders of real frames, each one straight pass.")
    ] = None,
    drives: Annotated[
        Path | None, typer.Option(help="Commander: a folder from `record`, for half of the footage.")
    ] = None,
    size: Annotated[int | None, typer.Option(help="Planner: only maps of this size, 8, 16 or 28.")] = None,
    topic: Topic = None,
    odom_topic: OdomTopic = None,
    depth_topic: Annotated[str | None, typer.Option(help="The bag's depth topic, if it has several.")] = None,
    fov: Fov = None,
    camera_height: Annotated[float | None, typer.Option(min=0.15, max=1.2, help="Depth: as for `bench`.")] = None,
    device: TrainOn = Processor.AUTO,
    threads: Annotated[int, typer.Option(min=1, help="Cores to use.")] = 1,
    as_json: Json = False,
) -> None:
    """Train a model, check its export against torch, and write it. Run it again to resume after an interruption."""
    method = method or next(iter(_METHODS[part]))
    options = {
        "--size": size, "--textures": textures, "--frames": frames, "--drives": drives, "--from": source,
        "--commander": commander, "--topic": topic, "--odom-topic": odom_topic, "--depth-topic": depth_topic,
        "--fov": fov, "--camera-height": camera_height,
    }  # fmt: skip
    given = {option: value for option, value in options.items() if value is not None}
    _check(part, method, given)
    minutes = minutes or (6 if source else 30)
    words = ["snapnav", "train", part.value, "--method", method, "--seed", str(seed), "--minutes", f"{minutes:g}"]
    for option, value in given.items():
        # The model records files by name alone: a path would give away the machine that trained it.
        words += [option, value.resolve().name if isinstance(value, Path) else str(value)]

    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # or a CPU spends up to 40% of a step faulting tensors in
    from snapnav_common.model import Device
    from snapnav_common.training.run import Job, choose_device

    command = shlex.join([*words, "-o", output.name])
    job = Job(minutes, output, output.with_suffix(".run"), seed, command, choose_device(Device(device), threads))
    job.claim()
    if part is Part.PLANNER:
        from snapnav_planner.training.train import train as train_planner

        trained = _Trained(train_planner(job, method, size))
    elif part is Part.CONTROLLER:
        trained = _Trained(_controller(job, method, source, commander))
    elif part is Part.DEPTH:
        trained = _fitted_depth(job, source, topic, depth_topic, fov) if source else _depth(job, fov, camera_height)
    elif source:
        trained = _adapted(job, source, topic, odom_topic, fov, textures)
    else:
        trained = _Trained(_commander(job, method, textures, frames, drives))
    fields = {"model": str(output), "folder": str(job.folder), "parity": trained.parity, **trained.fields}
    last = f"{output} differs from torch by at most {trained.parity:.1g}; its run is kept in {job.folder}"
    report(as_json, fields, "\n".join((*trained.lines, last)))


def _check(part: Part, method: str, given: dict[str, Any]) -> None:
    if method not in _METHODS[part]:
        raise SnapNavError(f"the {part.value} has no method {method!r}; it has {', '.join(_METHODS[part])}")
    for option, value in given.items():
        if option not in _METHODS[part][method]:
            raise SnapNavError(f"`train {part.value} --method {method}` takes no {option}")
        if isinstance(value, Path) and not value.exists():
            raise SnapNavError(f"{value} does not exist")
    if "--size" in given:
        from snapnav_planner.grids.maps import check_size

        check_size(given["--size"])
    if "--from" in given and (others := given.keys() & {"--frames", "--drives", "--camera-height"}):
        raise SnapNavError(f"{min(others)} is for training from nothing, and --from for adapting: give one")
    of_a_recording = {"--topic", "--odom-topic", "--depth-topic", *(["--fov"] if part is Part.COMMANDER else [])}
    if "--from" not in given and (unused := given.keys() & of_a_recording):
        raise SnapNavError(f"{min(unused)} describes a recording: give that with --from")
    if part is Part.CONTROLLER and len(given) == 1:
        raise SnapNavError("fine-tuning needs both --from, a drqn's ONNX file, and --commander")


def _commander(job: "Job", method: str, textures: Path | None, frames: Path | None, drives: Path | None) -> float:
    if method == "correlation":
        from snapnav_commander.training.train import train as train_own

        return train_own(job, textures, frames, drives)
    from snapnav_commander.training.paper.train import train as train_papers

    return train_papers(job, method)


def _adapted(
    job: "Job", source: Path, topic: str | None, odom_topic: str | None, fov: float | None, textures: Path | None
) -> _Trained:
    from snapnav_commander.recordings import open_recording
    from snapnav_commander.training.adapt import adapt

    with open_recording(source, topic, odom_topic, fov) as recording:
        parity, segments, before, after = adapt(job, recording, textures)
    lines = tuple(
        f"{when}: {right:.0%} right, {off:.1f} frames off, on {segments} held-out stretches"
        for when, (right, off) in (("before", before), ("after", after))
    )
    return _Trained(
        parity, {"held_out_segments": segments, "before": before._asdict(), "after": after._asdict()}, lines
    )


def _controller(job: "Job", method: str, source: Path | None, commander: Path | None) -> float:
    from snapnav_bringup.training import dense, fine_tuning, sim_only
    from snapnav_controller.training.train import train as train_controller

    if source and commander:
        return fine_tuning.fine_tune(job, source, commander)
    baseline = {"simonly": sim_only.train, "dense": dense.train}.get(method)
    return baseline(job) if baseline else train_controller(job, method)


def _depth(job: "Job", fov: float | None, camera_height: float | None) -> _Trained:
    from snapnav_bringup.benchmark.setup import Setup
    from snapnav_controller.training.depth.train import train_rendered

    setup = Setup(fov=fov, camera_height=camera_height or CAMERA_HEIGHT)
    return _Trained(train_rendered(job, setup.camera, setup.mount))


def _fitted_depth(job: "Job", bag: Path, topic: str | None, depth_topic: str | None, fov: float | None) -> _Trained:
    from snapnav_commander.recordings.rgbd import open_rgbd
    from snapnav_controller.training.depth.train import MOST_FRAMES, train_recorded

    with open_rgbd(bag, topic, depth_topic, MOST_FRAMES) as recording:
        parity, errors = train_recorded(job, recording.pairs, fov or recording.fov_deg)
    line = f"on the last fifth of the bag, {errors.covered:.0%} of the pixels got a depth, {errors.relative:.1%} off"
    return _Trained(parity, {"held_out": errors._asdict()}, (line,))
