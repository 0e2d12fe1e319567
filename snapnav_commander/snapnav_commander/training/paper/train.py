"""Training the paper's commander by one of the five methods of its table I."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from snapnav_commander.attention import OUTPUTS, STRIDE, AttentionContract, load_attention
from snapnav_commander.teaching.labelling import NEAREST, Segment, label
from snapnav_commander.training.paper.losses import command_loss, metric_loss, reinforce_loss
from snapnav_commander.training.paper.network import FEATURES, HEIGHT, STATE, WIDTH, Attending, PaperCommander
from snapnav_commander.training.paper.videos import Video, disguised, film, jostled, thinned
from snapnav_common.command import Command
from snapnav_common.model import Device
from snapnav_common.route import MAX_SNAPSHOTS
from snapnav_common.training.export import export
from snapnav_common.training.precision import mixed_precision
from snapnav_common.training.run import Job, Run

_DRIVES_PER_UPDATE = {"cpu": 2, "cuda": 8}
_SPREAD = 20
"""Snapshots are drawn from so many frames, which covers where `teach` takes them."""

_NEIGHBOURS, _DISCOUNT = 16, 0.5


class Method(NamedTuple):
    attending: Attending
    metric: bool = False


METHODS = {
    "allsum": Method(Attending.SUM),
    "hardatt": Method(Attending.NEAREST),
    "reinforce": Method(Attending.SAMPLED),
    "metric": Method(Attending.NEAREST, metric=True),
    "combined": Method(Attending.SAMPLED, metric=True),
}


def train(job: Job, name: str) -> float:
    """Train and export, and return the largest difference between the export and torch."""
    torch.manual_seed(job.seed)
    network = PaperCommander(METHODS[name].attending)
    run = Run(job, name, network, 60 * job.minutes, learning_rate=1e-3)
    if not run.finished:
        videos, rng = [video for (video,) in film(job, ((0.05, 0.25),))], np.random.default_rng((job.seed, run.updates))
        for _ in run.rounds():
            chosen = [videos[index] for index in rng.integers(len(videos), size=_DRIVES_PER_UPDATE[run.device.type])]
            run.update(**_losses(run, network, METHODS[name], chosen, rng))

    examples = [
        {
            "image": torch.randint(256, (HEIGHT, WIDTH, 3), dtype=torch.uint8),
            "snapshots": torch.rand(MAX_SNAPSHOTS, FEATURES) - 0.5,
            "commands": functional.pad(torch.eye(len(Command))[:count], (0, 0, 0, MAX_SNAPSHOTS - count)),
            "state": torch.rand(STATE) - 0.5,
        }
        for count in (1, 4)
    ]
    contract = AttentionContract(training_command=job.command, curve=run.curve("updates", "command", "right"))
    return export(network, examples, OUTPUTS, contract, job.output, lambda path: load_attention(path, Device.CPU))


def _losses(
    run: Run, network: PaperCommander, method: Method, videos: list[Video], rng: np.random.Generator
) -> dict[str, Tensor]:
    """Each video is labelled anew."""
    cuts = [label(video.drive.odometry, rng, _SPREAD) for video in videos]
    snapshots, frames = _encode(network, videos, cuts, rng)
    labelled = [_labels(cut, len(part)) for cut, part in zip(cuts, frames, strict=True)]
    labels, read = run.put(pad_sequence(labelled, True, -1)[:, ::STRIDE]), pad_sequence(frames, True)[:, ::STRIDE]
    commands = pad_sequence([torch.eye(len(Command))[[segment.command for segment in cut]] for cut in cuts], True)
    logits, attended, _ = network.follow(read, pad_sequence(snapshots, True), run.put(commands))

    live, right = labels >= 0, (logits.argmax(dim=-1) == labels).float()
    losses = {"command": command_loss(logits, labels.clamp(min=0), live)}
    run.note(right=right[live & (labels != Command.FORWARD)].mean().item())
    if method.attending is Attending.SAMPLED:
        # The mean reward is a baseline, and the scale is that of equation 3: neither changes the direction.
        losses["reinforce"] = reinforce_loss(attended, right - right[live].mean(), live, _DISCOUNT) / live.shape[1]
    if method.metric:
        near, far = zip(*(_triplets(part, cut, rng) for part, cut in zip(frames, cuts, strict=True)), strict=True)
        losses["metric"] = metric_loss(torch.cat(snapshots), torch.cat(near), torch.cat(far))
    return losses


def _encode(
    network: PaperCommander, videos: list[Video], cuts: list[list[Segment]], rng: np.random.Generator
) -> tuple[list[Tensor], list[Tensor]]:
    """The features of each video's snapshots, and of its frames."""
    pictures, runs = [], []
    for video, cut in zip(videos, cuts, strict=True):
        shown, run = thinned(len(video.pictures), rng)
        frames = disguised(video.pictures[[*(segment.snapshot for segment in cut), *shown]], rng.random() < 0.5, rng)
        pictures += [jostled(frames[: len(cut)]), frames[len(cut) :]]
        runs.append(run)
    with mixed_precision(pictures[0].device):
        features = network.encoder(torch.cat(pictures)).split([len(part) for part in pictures])
    return list(features[::2]), [part[run] for part, run in zip(features[1::2], runs, strict=True)]


def _labels(cut: list[Segment], frames: int) -> Tensor:
    labels = torch.full((frames,), int(Command.FORWARD))
    for segment in cut:
        labels[max(segment.labelled.start, 0) : segment.labelled.stop] = segment.command
    return labels


def _triplets(frames: Tensor, cut: list[Segment], rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """For each snapshot as the anchor, the features of neighbouring frames, and of frames outside its segment."""
    begins, ends, anchors, _ = np.array(cut).T[..., None]
    near = (anchors + rng.integers(-NEAREST // 2, NEAREST // 2, (len(cut), _NEIGHBOURS))).clip(0)
    far = (ends + rng.integers(len(frames) - (ends - begins), size=near.shape)) % len(frames)
    return frames[near], frames[far]
