"""Adapting the shipped commander to one building, from a recording that nobody has labelled."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from snapnav_commander.commander import Commander
from snapnav_commander.encoded_route import encode_route
from snapnav_commander.matcher import CORRIDOR_WIDTH, DEFAULT_MODEL, Matcher, load_model
from snapnav_commander.recordings import Frames, Recording
from snapnav_commander.replay import replay
from snapnav_commander.teaching.labelling import NEAREST, Segment, label
from snapnav_commander.teaching.teach import trace
from snapnav_commander.teaching.turns import distances
from snapnav_commander.training.network import CommanderNetwork
from snapnav_commander.training.real_pass import SPACING, RealPass
from snapnav_commander.training.train import Recipe, learn
from snapnav_commander.training.view import WIDTH
from snapnav_common.command import Command
from snapnav_common.errors import SnapNavError
from snapnav_common.model import Device
from snapnav_common.pictures import decode_picture, encode_jpeg, shrink
from snapnav_common.route import Route, Snapshot
from snapnav_common.training.export import weights_of
from snapnav_common.training.run import Job

_HELD_OUT_SHARE, _FEWEST_SEGMENTS = 0.25, 3
_TRIALS, _LONGEST_RUN_UP = 40, 60
_RECIPE = Recipe(real_share=0.5, pace=0.2, fit_whitening=False)
"""Half of the footage stays rendered, so that the network does not forget other places."""


class Figures(NamedTuple):
    """On held-out segments: the share of commands that first came on one of their labelled frames, and by how many
    frames those missed the snapshot on average."""

    right: float
    frames_off: float


class Adaptation(NamedTuple):
    parity: float
    held_out_segments: int
    before: Figures
    after: Figures


def adapt(job: Job, recording: Recording, textures: Path | None = None) -> Adaptation:
    """The last quarter of the drive is never trained on. Reading the recording counts towards the job's time."""
    began = time.monotonic()
    drive = _evenly_spaced(recording)
    segments = label(drive.poses * (CORRIDOR_WIDTH, CORRIDOR_WIDTH, 1), np.random.default_rng(job.seed))
    if len(segments) < _FEWEST_SEGMENTS:
        raise SnapNavError(
            f"the drive has {len(segments)} straight stretches; adapting needs {_FEWEST_SEGMENTS} or more"
        )
    split = len(segments) - max(1, round(_HELD_OUT_SHARE * len(segments)))
    held_out, end = segments[split:], segments[split].begin
    before = _score(DEFAULT_MODEL, drive, held_out)

    seen = RealPass(drive.frames[:end], drive.poses[:end], [segment.snapshot for segment in segments[:split]])
    seconds = max(job.minutes * 60 - (time.monotonic() - began), job.minutes * 30)
    parity = learn(job, seconds, _shipped_network(), _RECIPE, [seen], textures)
    return Adaptation(parity, len(held_out), before, _score(job.output, drive, held_out))


def _evenly_spaced(recording: Recording) -> RealPass:
    frames, poses = trace(recording, strict=False)
    driven = distances(poses) / CORRIDOR_WIDTH
    nearest = (
        np.searchsorted(driven, np.arange(0, max(driven[-1], SPACING / 2), SPACING)).clip(0, len(poses) - 1).tolist()
    )
    # Kept as JPEG: a video is slow to seek in, and too large to hold as pixels.
    stored = {index: encode_jpeg(shrink(frames[index], 2 * WIDTH)) for index in dict.fromkeys(nearest)}
    spaced = Frames(len(nearest), lambda index: decode_picture(stored[nearest[index]], "a frame"))
    return RealPass(spaced, poses[nearest] / (CORRIDOR_WIDTH, CORRIDOR_WIDTH, 1))


def _shipped_network() -> CommanderNetwork:
    network, stored = CommanderNetwork(), weights_of(DEFAULT_MODEL)
    own = [name for name in network.state_dict() if not name.startswith("encoder.backbone.")]
    network.load_state_dict({name: stored[name] for name in own}, strict=False)
    return network


def _score(model: Path, drive: RealPass, segments: Sequence[Segment]) -> Figures:
    """Each trial shows a segment's snapshot and the frames round it through different cameras, the same for every
    model."""
    matcher, rng, errors = Matcher(load_model(model, Device.CPU)), np.random.default_rng(0), []
    for trial in range(_TRIALS):
        segment = segments[trial % len(segments)]
        shown = range(
            max(segment.begin, segment.snapshot - _LONGEST_RUN_UP), min(segment.labelled.stop, len(drive.frames))
        )
        frames = [frame for frame in shown if (frame - segment.snapshot) % 2]
        snapshot, *pictures = drive.film(rng, [segment.snapshot], frames).pictures
        image = encode_jpeg(snapshot)
        stop = () if segment.command is Command.STOP else (Snapshot(image, Command.STOP),)
        guide = Commander(matcher, encode_route(matcher, Route("held out", (Snapshot(image, segment.command), *stop))))
        event = next(replay(guide, pictures), None)
        if event and event.command is segment.command and frames[event.frame] in segment.labelled:
            errors.append(abs(frames[event.frame] - segment.snapshot))
    return Figures(len(errors) / _TRIALS, float(np.mean(errors)) if errors else NEAREST / 2)
