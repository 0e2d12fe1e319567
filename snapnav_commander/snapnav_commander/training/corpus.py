"""Encoded footage, kept on disk in shards so that an interrupted run keeps what it has filmed."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import Progress
from safetensors.torch import load_file

from snapnav_commander.training.footage import ALONG, FRAME, ROLE, SNAPSHOT, Footage
from snapnav_common.camera import Colour
from snapnav_common.training.run import Job, save_whole

STEPS_PER_UNIT = 200
"""Features are stored as bytes."""

_SHARD_SECONDS = 30.0
_WELL_BEFORE = 1.2


class Corpus:
    """`features` (pictures, PATCHES, channels); `places` (pictures, 5), as in Footage; `sites` (pictures,),
    ascending.

    `snapshots` are picture numbers. Each one's `rivals` (snapshots, 3) are the frames well before it that look most
    like it, and the more they do, the more often it is chosen.
    """

    def __init__(self, shards: list[Path]) -> None:
        tensors = [load_file(shard) for shard in shards]
        self.features = torch.cat([shard["features"] for shard in tensors])
        self.places: NDArray[np.float64] = torch.cat([shard["places"] for shard in tensors]).numpy()
        sizes = torch.cat([shard["sizes"] for shard in tensors]).numpy()
        self.sites = np.repeat(np.arange(len(sizes)), sizes)
        found = [self._rivals(site) for site in np.split(np.arange(len(self.sites)), np.cumsum(sizes)[:-1])]
        self.snapshots, self.rivals, likeness = (np.concatenate(part) for part in zip(*found, strict=True))
        weights = 1 + 5 * (likeness.argsort().argsort() / len(likeness)) ** 3
        self._emphasis = np.cumsum(weights / weights.sum())

    def choose(self, rng: np.random.Generator, count: int) -> NDArray[np.intp]:
        """Indices into `snapshots`."""
        return np.searchsorted(self._emphasis[:-1], rng.random(count))

    def _rivals(self, site: NDArray[np.int64]) -> tuple[NDArray[Any], ...]:
        snapshots, frames = (site[self.places[site, ROLE] == role] for role in (SNAPSHOT, FRAME))
        first, second = (self.features[part].flatten(1).float() for part in (snapshots, frames))
        far = self.places[frames, ALONG] < self.places[snapshots, ALONG, None] - _WELL_BEFORE
        likeness = np.where(far, (first @ second.T).numpy(), -np.inf)
        return snapshots, frames[np.argsort(-likeness).take((0, 2, 6), axis=1, mode="clip")], likeness.max(axis=1)


def gather(
    job: Job,
    seconds: float,
    shoot: Callable[[np.random.Generator], Footage],
    encode: Callable[[Colour], NDArray[np.float32]],
) -> Corpus:
    """Film and encode for `seconds`."""
    shards = [job.folder / f"footage-{index}.safetensors" for index in range(int(np.ceil(seconds / _SHARD_SECONDS)))]
    with Progress(console=Console(stderr=True)) as bar:
        for index, shard in enumerate(bar.track(shards, description="footage")):
            if shard.exists():
                continue
            rng, deadline = np.random.default_rng((job.seed, index, 1)), time.monotonic() + seconds / len(shards)
            features, places = list[torch.Tensor](), list[torch.Tensor]()
            while len(places) < 2 or time.monotonic() < deadline:
                footage = shoot(rng)
                encoded = torch.from_numpy(np.stack([encode(picture) for picture in footage.pictures]))
                features.append((STEPS_PER_UNIT * encoded).round().clamp(-127, 127).to(torch.int8))
                places.append(torch.from_numpy(footage.places))
            sizes = torch.tensor([len(site) for site in places])
            save_whole({"features": torch.cat(features), "places": torch.cat(places), "sizes": sizes}, shard)
    return Corpus(shards)
