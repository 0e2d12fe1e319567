"""The paper's dense teach-and-repeat baseline, after Kumar et al.'s path follower, and supervised.

It remembers every frame and motion of the demonstration, and attends softly to those round a pointer that it moves on.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from snapnav_bringup.benchmark.one_policy import DENSE_OUTPUTS, DenseContract, motions
from snapnav_commander.training.paper.network import FEATURES, HEIGHT, STATE, WIDTH, PictureEncoder
from snapnav_commander.training.paper.videos import Video, disguised, film, thinned
from snapnav_common.model import Device, Model
from snapnav_common.training.export import export
from snapnav_common.training.precision import mixed_precision
from snapnav_common.training.run import Job, Run
from snapnav_sim.progress import bearings_along

_SLOTS = 2048
_STRETCHES_PER_UPDATE = {"cpu": 4, "cuda": 24}
_STEPS, _BEHIND, _REMEMBERED = 40, 10, 72
"""A lesson is so many steps of a repeat. The demonstration is shown from so many frames before it, for so many."""

_WANDERS = ((0.05, 0.1), (0.1, 0.35))
"""The repeat strays, so that the way back is learned."""


class DenseNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = PictureEncoder()
        self.recalled = nn.Sequential(nn.Linear(FEATURES + 2, FEATURES), nn.ReLU())
        self.memory, self.head = nn.GRUCell(2 * FEATURES + 2, STATE), nn.Linear(STATE, 2)

    def encode(self, pictures: Tensor) -> Tensor:
        features: Tensor = self.encoder(pictures)
        return 0.2 * features  # or they soon grow until they saturate the GRU

    def step(self, frame: Tensor, taught: Tensor, pointer: Tensor, state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For a batch: the bearing to steer by, the next pointer and the next state."""
        weights = (-(pointer[:, None] - torch.arange(taught.shape[1], device=taught.device)).abs()).softmax(dim=1)
        near = (weights[:, None] @ taught)[:, 0]
        recalled = self.recalled(near - functional.pad(frame, (0, 2)))
        state = self.memory(torch.cat((frame, recalled, near[:, FEATURES:]), dim=1), state)
        bearing, pace = self.head(state).unbind(dim=1)
        return bearing, pointer + 1 + pace.tanh(), state

    def forward(self, image: Tensor, taught: Tensor, pointer: Tensor, state: Tensor) -> tuple[Tensor, ...]:
        """One step, as DenseContract describes it."""
        features = self.encode(image[None])
        bearing, pointer, state = self.step(features, taught[None], pointer, state[None])
        return features[0], bearing, pointer, state[0]


def train(job: Job) -> float:
    """Train and export, and return the largest difference between the export and torch."""
    torch.manual_seed(job.seed)
    network = DenseNetwork()
    run = Run(job, "dense", network, 60 * job.minutes, learning_rate=1e-3)
    if not run.finished:
        worlds, rng = film(job, _WANDERS), np.random.default_rng((job.seed, run.updates))
        for _ in run.rounds():
            chosen = rng.integers(len(worlds), size=_STRETCHES_PER_UPDATE[run.device.type])
            lessons = [_lesson(worlds[index][0], worlds[index][1], rng) for index in chosen]
            run.update(**_losses(network, *(run.put(torch.stack(part)) for part in zip(*lessons, strict=True))))
    example = {
        "image": torch.randint(256, (HEIGHT, WIDTH, 3), dtype=torch.uint8),
        "taught": torch.rand(_SLOTS, FEATURES + 2) - 0.5,
        "pointer": torch.tensor([20.5]),
        "state": torch.rand(STATE) - 0.5,
    }
    contract = DenseContract(training_command=job.command, curve=run.curve("updates", "bearing", "pointer"))
    return export(
        network, [example], DENSE_OUTPUTS, contract, job.output, lambda path: Model(path, DenseContract, Device.CPU)
    )


def _lesson(taught: Video, repeat: Video, rng: np.random.Generator) -> tuple[Tensor, ...]:
    """Some pictures; which of them stands for each frame of the demonstration and then of the repeat; the former's
    motions; and for each step of the latter, and one more, the right bearing and pointer."""
    first, mirrored = int(rng.integers(len(repeat.pictures) - _STEPS)), rng.random() < 0.5
    steps = slice(first, first + _STEPS + 1)
    pointers = np.searchsorted(taught.drive.along, repeat.drive.along[steps])
    shown = (pointers[0] - _BEHIND + np.arange(_REMEMBERED)).clip(0, len(taught.pictures) - 1)
    (of_taught, taught_runs), (of_repeat, repeat_runs) = thinned(_REMEMBERED, rng), thinned(_STEPS, rng)
    pictures = torch.cat((taught.pictures[shown[of_taught]], repeat.pictures[first + of_repeat]))
    runs = torch.from_numpy(np.concatenate((taught_runs, len(of_taught) + repeat_runs)))
    side = -1 if mirrored else 1
    bearings = side * bearings_along(repeat.scenario.course, repeat.drive.poses[steps], repeat.drive.along[steps])
    parts = (motions(taught.drive.odometry)[shown] * (1, side), bearings, pointers - pointers[0] + _BEHIND)
    return disguised(pictures, mirrored, rng), runs, *(torch.from_numpy(part).float() for part in parts)


def _losses(
    network: DenseNetwork, pictures: Tensor, runs: Tensor, moved: Tensor, bearings: Tensor, pointers: Tensor
) -> dict[str, Tensor]:
    with mixed_precision(pictures.device):
        features = network.encode(pictures.flatten(0, 1)).unflatten(0, pictures.shape[:2])
    features = features.take_along_dim(runs[..., None], dim=1)
    taught = torch.cat((features[:, :_REMEMBERED], moved), dim=2)
    pointer, state, steps = (
        pointers[:, 0] + 3 * torch.randn_like(pointers[:, 0]),
        taught.new_zeros(len(taught), STATE),
        [],
    )
    for frame in features[:, _REMEMBERED:].unbind(dim=1):
        bearing, pointer, state = network.step(frame, taught, pointer, state)
        steps.append((bearing, pointer))
    steered, pointed = (torch.stack(part, dim=1) for part in zip(*steps, strict=True))
    return {
        "bearing": functional.l1_loss(steered, bearings[:, :-1]),
        "pointer": 0.05 * functional.l1_loss(pointed, pointers[:, 1:]),
    }
