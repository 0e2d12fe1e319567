"""Training the commander: film and encode drives, learn to judge a pair of pictures, then learn when to fire."""

import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from snapnav_commander.backbone import load_backbone
from snapnav_commander.matcher import OUTPUTS, CommanderContract, backbone_folder, load_model
from snapnav_commander.training.corpus import Corpus, gather
from snapnav_commander.training.footage import Footage, Studio
from snapnav_commander.training.lessons import Approaches, Pairs
from snapnav_commander.training.network import SLOTS, STATE, CommanderNetwork
from snapnav_commander.training.real_pass import RealPass, straight_passes
from snapnav_common.model import Device
from snapnav_common.training.export import export
from snapnav_common.training.precision import mixed_precision
from snapnav_common.training.run import Job, Run

_FILMING, _PAIRS, _JUDGING, _APPROACHES = 0.34, 0.54, 0.075, 0.045
"""Shares of the time."""


class Recipe(NamedTuple):
    """`real_share` of the footage is cut from real passes, and `pace` scales the learning rates."""

    real_share: float = 0.08
    pace: float = 1.0
    fit_whitening: bool = True


def train(job: Job, textures: Path | None = None, frames: Path | None = None) -> float:
    """Train from nothing and export, and return the largest difference between the export and torch."""
    torch.manual_seed(job.seed)
    return learn(
        job, job.minutes * 60, CommanderNetwork(), Recipe(), straight_passes(frames) if frames else [], textures
    )


def learn(
    job: Job, seconds: float, network: CommanderNetwork, recipe: Recipe, passes: list[RealPass], textures: Path | None
) -> float:
    contract, studio = CommanderContract(training_command=job.command), Studio(textures)
    borrowed = load_backbone(contract.backbone, backbone_folder())
    network.backbone.load_state_dict(
        {key.removeprefix("backbone."): torch.from_numpy(value) for key, value in borrowed.items()}
    )

    def shoot(rng: np.random.Generator) -> Footage:
        real = passes and rng.random() < recipe.real_share
        return passes[rng.integers(len(passes))].cut(rng) if real else studio.film(rng)

    corpus = gather(job, _FILMING * seconds, shoot, network, recipe.fit_whitening)
    _learn_pairs(Run(job, "pairs", network.pair, _PAIRS * seconds, 2.5e-3 * recipe.pace), job.seed, network, corpus)
    run = Run(job, "approaches", network.recurrence, _APPROACHES * seconds, 3e-3 * recipe.pace)
    if not run.finished:
        _learn_approaches(run, job.seed, _JUDGING * seconds, network, corpus)

    pictures = studio.film(np.random.default_rng(job.seed)).pictures
    examples = [
        {
            "image": torch.from_numpy(picture),
            "snapshots": corpus.features[:SLOTS].float(),
            "state": torch.rand(SLOTS, STATE) - 0.5,
        }
        for picture in pictures[::20]
    ]
    return export(network, examples, OUTPUTS, contract, job.output, lambda path: load_model(path, Device.CPU), borrowed)


def _learn_pairs(run: Run, seed: int, network: CommanderNetwork, corpus: Corpus) -> None:
    pairs = Pairs(corpus, np.random.default_rng((seed, run.updates)))
    for _ in run.rounds():
        batch = pairs.batch(96)
        with mixed_precision():
            embedding = network.pair(batch.frames, batch.snapshots)
        logits, heading = network.pair.judge(embedding)
        run.update(
            distance=functional.cross_entropy(logits, batch.classes),
            heading=3 * ((heading - batch.heading).abs() * batch.overlap).mean(),
        )


def _learn_approaches(run: Run, seed: int, judging_seconds: float, network: CommanderNetwork, corpus: Corpus) -> None:
    approaches = Approaches(corpus, np.random.default_rng((seed, run.updates)))
    deadline = time.monotonic() + judging_seconds
    approaches.add(network.pair)
    while time.monotonic() < deadline:
        approaches.add(network.pair)
    for _ in run.rounds():
        seen, reached, weights = approaches.batch(96)
        logits, _ = network.recurrence(seen, torch.zeros(seen.shape[1], STATE))
        run.update(reached=functional.binary_cross_entropy_with_logits(logits, reached, weights))
