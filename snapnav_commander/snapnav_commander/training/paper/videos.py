"""Rendered drives through `paper` worlds, and what is done to their frames so that no network learns them by heart."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import Progress
from torch import Tensor
from torch.nn import functional

from snapnav_commander.matcher import fit
from snapnav_commander.teaching.labelling import NEAREST, label
from snapnav_commander.training.paper.network import HEIGHT, WIDTH
from snapnav_common.training.precision import FAST
from snapnav_common.training.run import Job
from snapnav_sim.demonstration import Drive, demonstrate
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import Scenario, paper
from snapnav_sim.world import Split

FRAMES = 100_000
_FRAMES_PER_MINUTE = 25_000
"""A trial run does not wait for them all."""

_RUN = 5


class Video(NamedTuple):
    """`pictures` (frames, HEIGHT, WIDTH, 3) are bytes, one for each step of the `drive`."""

    pictures: Tensor
    drive: Drive
    scenario: Scenario


def film(job: Job, wanders: tuple[tuple[float, float], ...]) -> list[tuple[Video, ...]]:
    """FRAMES in all, on the job's device. Each world is driven once for each range of `wanders`."""
    wanted, worlds = min(FRAMES, int(_FRAMES_PER_MINUTE * job.minutes)), []
    with Simulator() as simulator, Progress(console=Console(stderr=True)) as bar:
        task = bar.add_task("filming", total=wanted)
        for videos in _worlds(simulator, job, wanders):
            worlds.append(videos)
            bar.advance(task, sum(len(video.pictures) for video in videos))
            if bar.finished:
                break
    return worlds


def _worlds(simulator: Simulator, job: Job, wanders: tuple[tuple[float, float], ...]) -> Iterator[tuple[Video, ...]]:
    rng = np.random.default_rng(job.seed)
    while True:
        scenario, videos = paper(int(rng.integers(1 << 62)), Split.TRAIN), []
        for wander in wanders:
            drive = demonstrate(simulator, scenario, int(rng.integers(1 << 62)), rng.uniform(*wander))
            if simulator.contact[0] or not any(one.end - one.begin >= NEAREST for one in label(drive.odometry, rng)):
                break
            pictures = np.stack([fit(simulator.rgbd(pose, exact=True)[0][0], WIDTH, HEIGHT) for pose in drive.poses])
            videos.append(Video(torch.from_numpy(pictures).to(job.device), drive, scenario))
        else:
            yield tuple(videos)


def thinned(count: int, rng: np.random.Generator) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Encoding is most of an update's cost, and neighbouring frames hardly differ, so one stands for each run of them.

    Of `count` frames, gives those that do, and for every frame which of those is its own.
    """
    lag = int(rng.integers(_RUN))
    middles = np.arange(_RUN // 2, count + _RUN + _RUN // 2, _RUN) - lag
    return middles.clip(0, count - 1), (np.arange(count) + lag) // _RUN


def disguised(pictures: Tensor, mirrored: bool, rng: np.random.Generator) -> Tensor:
    """All of them as if in another world: with their colours exchanged and tinted."""
    mixing = torch.from_numpy(rng.permutation(np.diag(rng.uniform(0.6, 1.0, 3)))).to(pictures.device, FAST)
    return (pictures.flip(-2) if mirrored else pictures).to(FAST) @ mixing


def jostled(pictures: Tensor) -> Tensor:
    """Each as another drive might have seen it: turned a little, and from one side of a corridor."""
    turn, aside = torch.randn(2, len(pictures), 1, 1, device=pictures.device).clamp(-2, 2) * 0.12
    y, x = torch.meshgrid(
        *(torch.linspace(-1, 1, size, device=pictures.device) for size in pictures.shape[1:3]), indexing="ij"
    )
    grid = torch.stack((x + turn + aside * torch.maximum(x.abs(), y.abs()), y.expand(len(pictures), -1, -1)), dim=-1)
    moved = functional.grid_sample(
        pictures.permute(0, 3, 1, 2).float(), grid, padding_mode="border", align_corners=True
    )
    return moved.permute(0, 2, 3, 1).to(pictures.dtype)
