"""Training the commander: film and encode drives, learn to judge a pair of pictures, then learn when to fire."""

import time
from collections import OrderedDict
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from snapnav_commander.backbone import load_backbone
from snapnav_commander.matcher import OUTPUTS, CommanderContract, backbone_folder, load_model
from snapnav_commander.training.corpus import Corpus, gather
from snapnav_commander.training.drives import RecordedDrives
from snapnav_commander.training.footage import Footage, Studio
from snapnav_commander.training.lessons import ApproachBatch, Approaches, PairBatch, Pairs
from snapnav_commander.training.network import DISTANCES, RECORD, SLOTS, STATE, CommanderNetwork, Recurrence
from snapnav_commander.training.real_pass import RealPass, straight_passes
from snapnav_common.model import Device
from snapnav_common.training.export import export
from snapnav_common.training.precision import mixed_precision
from snapnav_common.training.run import Job, Run

_FILMING, _PAIRS, _JUDGING, _APPROACHES = 21.5 / 75, 47.5 / 75, 3 / 75, 3 / 75
"""Shares of the time."""

_CALIBRATION_PICTURES = 64
_SAFE_MISS = 0.55
"""The reward for missing a snapshot, against 1 for firing in its place and 0 anywhere else. A miss is often
recovered from, and a wrong turn seldom."""


class Recipe(NamedTuple):
    """`real_share` of the footage is cut from real passes, half of the rest comes from any `drives`, and `pace`
    scales the learning rates."""

    real_share: float = 0.08
    pace: float = 1.0
    fit_whitening: bool = True
    drives: RecordedDrives | None = None


def train(job: Job, textures: Path | None = None, frames: Path | None = None, drives: Path | None = None) -> float:
    """Train from nothing and export, and return the largest difference between the export and torch."""
    torch.manual_seed(job.seed)
    recipe = Recipe(drives=RecordedDrives(drives) if drives else None)
    return learn(job, job.minutes * 60, CommanderNetwork(), recipe, straight_passes(frames) if frames else [], textures)


def learn(
    job: Job, seconds: float, network: CommanderNetwork, recipe: Recipe, passes: list[RealPass], textures: Path | None
) -> float:
    contract, studio = CommanderContract(training_command=job.command), Studio(textures)
    borrowed = load_backbone(contract.backbone, backbone_folder())
    network.load_state_dict({key: torch.from_numpy(value) for key, value in borrowed.items()}, strict=False)

    def shoot(rng: np.random.Generator) -> Footage:
        if passes and rng.random() < recipe.real_share:
            return passes[rng.integers(len(passes))].cut(rng)
        return recipe.drives.cut(rng) if recipe.drives and rng.random() < 0.5 else studio.film(rng)

    def save(module: nn.Module, examples: list[dict[str, Tensor]], outputs: tuple[str, ...], path: Path) -> float:
        return export(module, examples, outputs, contract, path, partial(load_model, device=Device.CPU), borrowed)

    rng = np.random.default_rng(job.seed)
    sample = np.concatenate([shoot(rng).pictures[::12] for _ in range(int(np.clip(seconds / 20, 2, 150)))])
    if recipe.fit_whitening:
        network.encoder.fit(torch.from_numpy(sample))
    images = [{"image": torch.from_numpy(picture)} for picture in sample[:: 1 + len(sample) // _CALIBRATION_PICTURES]]
    # Footage is encoded as the robot will encode it, in 8 bits, which is also the quickest way.
    save(nn.Sequential(OrderedDict(encoder=network.encoder)), images, OUTPUTS[:1], job.folder / "encoder.onnx")
    encoder = load_model(job.folder / "encoder.onnx")
    corpus = gather(job, _FILMING * seconds, shoot, lambda picture: encoder.run(OUTPUTS[:1], image=picture)[0])
    _learn_pairs(Run(job, "pairs", network.pair, _PAIRS * seconds, 2.5e-3 * recipe.pace), job.seed, network, corpus)
    run = Run(job, "approaches", network.recurrence, _APPROACHES * seconds, 3e-3 * recipe.pace)
    if not run.finished:
        _learn_approaches(run, job.seed, _JUDGING * seconds, network, corpus)

    snapshots = torch.stack([network.encoder(example["image"])[0] for example in images[:SLOTS]])
    examples = [{**image, "snapshots": snapshots, "state": torch.rand(SLOTS, STATE + RECORD)} for image in images]
    return save(network, examples, OUTPUTS, job.output)


def _learn_pairs(run: Run, seed: int, network: CommanderNetwork, corpus: Corpus) -> None:
    pairs = Pairs(corpus, np.random.default_rng((seed, run.updates)))
    for _ in run.rounds():
        batch = PairBatch(*map(run.put, pairs.batch(96)))
        with mixed_precision(run.device):
            embedding = network.pair(batch.frames, batch.snapshots)
        logits, bearings, errors = network.pair.judge(embedding)
        surprise = (bearings - batch.bearings).abs() / errors + errors.log()  # of a Laplace distribution
        run.update(
            distance=functional.cross_entropy(logits, batch.classes),
            bearings=0.3 * (surprise.sum(dim=1) * batch.overlap).mean(),
        )


def _learn_approaches(run: Run, seed: int, judging_seconds: float, network: CommanderNetwork, corpus: Corpus) -> None:
    approaches = Approaches(corpus, np.random.default_rng((seed, run.updates)), run.device)
    deadline = time.monotonic() + judging_seconds
    approaches.add(network.pair)
    while time.monotonic() < deadline:
        approaches.add(network.pair)
    for _ in run.rounds():
        run.update(**stopping_losses(network.recurrence, ApproachBatch(*map(run.put, approaches.batch(96)))))


def stopping_losses(recurrence: Recurrence, batch: ApproachBatch) -> dict[str, Tensor]:
    """Only the first firing counts, so each step's output is the chance of firing then, if it has not yet."""
    logits, distance, _ = recurrence(batch.evidence, batch.evidence.new_zeros(batch.evidence.shape[1], STATE))
    waited = (functional.logsigmoid(-logits) * batch.live).cumsum(dim=0)
    first = (waited + logits * batch.live).exp()
    reward = (first * batch.worth).sum(dim=0) + waited[-1].exp() * (batch.silence[0] + _SAFE_MISS).clamp(max=1)
    near = batch.live * (batch.past > DISTANCES[0])
    return {
        "firing": -(reward + 0.02).log().mean(),
        "distance": 2 * ((distance - batch.past).abs() * near / (1 + batch.past.abs())).mean(),
    }
