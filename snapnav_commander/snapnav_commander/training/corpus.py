"""Encoded footage, kept on disk in shards so that an interrupted run keeps what it has filmed."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import Progress
from safetensors.torch import load_file
from torch import Tensor

from snapnav_commander.training.encoder import Whitening, whiten
from snapnav_commander.training.footage import Footage
from snapnav_commander.training.network import CommanderNetwork
from snapnav_common.training.precision import mixed_precision
from snapnav_common.training.run import Job, save_whole

_SHARD_SECONDS = 30.0


class Corpus:
    """`features` (pictures, PATCHES, channels); `places` (pictures, 5), as in Footage; `sites` (pictures,),
    ascending."""

    def __init__(self, shards: list[Path]) -> None:
        tensors = [load_file(shard) for shard in shards]
        self.features = torch.cat([shard["features"] for shard in tensors])
        self.places: NDArray[np.float64] = torch.cat([shard["places"] for shard in tensors]).numpy()
        sizes = torch.cat([shard["sizes"] for shard in tensors]).numpy()
        self.sites = np.repeat(np.arange(len(sizes)), sizes)


def gather(
    job: Job,
    seconds: float,
    shoot: Callable[[np.random.Generator], Footage],
    network: CommanderNetwork,
    fit_whitening: bool,
) -> Corpus:
    """Film and encode for `seconds`, and perhaps fit the network's whitening to the first of it."""
    backbone, whitenings = network.backbone, network.whitenings

    def encode(pictures: NDArray[np.uint8]) -> list[Tensor]:
        with mixed_precision():
            parts = [backbone(batch) for batch in torch.from_numpy(pictures).split(16)]
        return [torch.cat(level) for level in zip(*parts, strict=True)]

    fitted = job.folder / "whitening.safetensors"
    if fit_whitening and not fitted.exists():
        rng = np.random.default_rng(job.seed)
        sample = np.concatenate([shoot(rng).pictures[::8] for _ in range(int(np.clip(seconds / 5, 2, 150)))])
        for layer, level in zip(whitenings, encode(sample), strict=True):
            assert isinstance(layer, Whitening)
            layer.fit(level)
        save_whole(whitenings.state_dict(), fitted)
    if fit_whitening:
        whitenings.load_state_dict(load_file(fitted))

    shards = [job.folder / f"footage-{index}.safetensors" for index in range(int(np.ceil(seconds / _SHARD_SECONDS)))]
    with Progress(console=Console(stderr=True)) as bar:
        for index, shard in enumerate(bar.track(shards, description="footage")):
            if shard.exists():
                continue
            rng, deadline = np.random.default_rng((job.seed, index, 1)), time.monotonic() + seconds / len(shards)
            features, places = list[Tensor](), list[Tensor]()
            while len(places) < 2 or time.monotonic() < deadline:
                footage = shoot(rng)
                features.append(whiten(encode(footage.pictures), whitenings).bfloat16())
                places.append(torch.from_numpy(footage.places))
            sizes = torch.tensor([len(site) for site in places])
            save_whole({"features": torch.cat(features), "places": torch.cat(places), "sizes": sizes}, shard)
    return Corpus(shards)
