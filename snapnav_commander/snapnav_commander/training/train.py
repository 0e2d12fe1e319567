"""Training the commander: film and encode drives, learn to judge a pair of pictures, then learn when to fire."""

import time
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from snapnav_commander.backbone import load_backbone
from snapnav_commander.matcher import OUTPUTS, CommanderContract, backbone_folder, load_model
from snapnav_commander.training.corpus import Corpus, gather
from snapnav_commander.training.footage import Studio
from snapnav_commander.training.lessons import Approaches, Pairs
from snapnav_commander.training.network import SLOTS, STATE, CommanderNetwork
from snapnav_common.model import Device
from snapnav_common.training.export import export
from snapnav_common.training.precision import mixed_precision
from snapnav_common.training.run import Job, Run

_FILMING, _PAIRS, _JUDGING, _APPROACHES = 0.34, 0.54, 0.075, 0.045
"""Shares of the time."""


def train(job: Job, textures: Path | None = None, frames: Path | None = None) -> float:
    """Train and export, and return the largest difference between the export and torch."""
    torch.manual_seed(job.seed)
    seconds, contract, network = job.minutes * 60, CommanderContract(training_command=job.command), CommanderNetwork()
    borrowed = load_backbone(contract.backbone, backbone_folder())
    network.backbone.load_state_dict(
        {key.removeprefix("backbone."): torch.from_numpy(value) for key, value in borrowed.items()}
    )

    corpus = gather(job, _FILMING * seconds, network.backbone, network.whitenings, textures, frames)
    _learn_pairs(job, seconds, network, corpus)
    _learn_approaches(job, seconds, network, corpus)

    pictures = Studio(None).film(np.random.default_rng(job.seed)).pictures
    examples = [
        {
            "image": torch.from_numpy(picture),
            "snapshots": corpus.features[:SLOTS].float(),
            "state": torch.rand(SLOTS, STATE) - 0.5,
        }
        for picture in pictures[::20]
    ]
    return export(network, examples, OUTPUTS, contract, job.output, lambda path: load_model(path, Device.CPU), borrowed)


def _learn_pairs(job: Job, seconds: float, network: CommanderNetwork, corpus: Corpus) -> None:
    run = Run(job, "pairs", network.pair, _PAIRS * seconds, learning_rate=2.5e-3)
    pairs = Pairs(corpus, np.random.default_rng((job.seed, run.updates)))
    for _ in run.rounds():
        batch = pairs.batch(96)
        with mixed_precision():
            embedding = network.pair(batch.frames, batch.snapshots)
        logits, heading = network.pair.judge(embedding)
        run.update(
            distance=functional.cross_entropy(logits, batch.classes),
            heading=3 * ((heading - batch.heading).abs() * batch.overlap).mean(),
        )


def _learn_approaches(job: Job, seconds: float, network: CommanderNetwork, corpus: Corpus) -> None:
    run = Run(job, "approaches", network.recurrence, _APPROACHES * seconds, learning_rate=3e-3)
    approaches = Approaches(corpus, np.random.default_rng((job.seed, run.updates)))
    deadline = time.monotonic() + _JUDGING * seconds
    approaches.add(network.pair)
    while time.monotonic() < deadline:
        approaches.add(network.pair)
    for _ in run.rounds():
        seen, reached, weights = approaches.batch(96)
        logits, _ = network.recurrence(seen, torch.zeros(seen.shape[1], STATE))
        run.update(reached=functional.binary_cross_entropy_with_logits(logits, reached, weights))
