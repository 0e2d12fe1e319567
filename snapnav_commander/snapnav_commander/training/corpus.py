"""Encoded footage, kept on disk in shards so that an interrupted run keeps what it has filmed."""

import time
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import Progress
from safetensors.torch import load_file
from torch import Tensor, nn

from snapnav_commander.training.encoder import Backbone, Whitening, whiten
from snapnav_commander.training.footage import Footage, Studio, cut_real_pass
from snapnav_common.errors import SnapNavError
from snapnav_common.pictures import list_pictures
from snapnav_common.training.precision import mixed_precision
from snapnav_common.training.run import Job, save_whole

_SHARD_SECONDS = 30.0
_REAL_SHARE = 0.08
_SHORTEST_REAL_PASS = 100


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
    job: Job, seconds: float, backbone: Backbone, whitenings: nn.ModuleList, textures: Path | None, frames: Path | None
) -> Corpus:
    """Film and encode for `seconds`, and fit `whitenings` to the first of it."""
    studio, passes = Studio(textures), _real_passes(frames) if frames else []

    def shoot(rng: np.random.Generator) -> Footage:
        real = passes and rng.random() < _REAL_SHARE
        return cut_real_pass(rng, passes[rng.integers(len(passes))]) if real else studio.film(rng)

    def encode(pictures: NDArray[np.uint8]) -> list[Tensor]:
        with mixed_precision():
            parts = [backbone(batch) for batch in torch.from_numpy(pictures).split(16)]
        return [torch.cat(level) for level in zip(*parts, strict=True)]

    fitted = job.folder / "whitening.safetensors"
    if not fitted.exists():
        rng = np.random.default_rng(job.seed)
        sample = np.concatenate([shoot(rng).pictures[::8] for _ in range(int(np.clip(seconds / 5, 2, 150)))])
        for layer, level in zip(whitenings, encode(sample), strict=True):
            assert isinstance(layer, Whitening)
            layer.fit(level)
        save_whole(whitenings.state_dict(), fitted)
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


def _real_passes(folder: Path) -> list[list[Path]]:
    by_folder: dict[Path, list[Path]] = {}
    for file in list_pictures(folder, recursive=True):
        by_folder.setdefault(file.parent, []).append(file)
    for parent, files in by_folder.items():
        if len(files) < _SHORTEST_REAL_PASS:
            raise SnapNavError(
                f"{parent} has {len(files)} frames; a pass needs {_SHORTEST_REAL_PASS}, about 10 cm apart"
            )
    return list(by_folder.values())
