"""The paper's SimOnly baseline: commander and controller as one Q-network, trained end to end from reward."""

import numpy as np
import torch
from torch import Tensor

from snapnav_bringup.benchmark.one_policy import SimOnlyContract, pack_route
from snapnav_bringup.training.taught_fleet import TaughtFleet
from snapnav_commander.matcher import fit
from snapnav_commander.training.paper.network import FEATURES, Attending, GuidanceReader, PictureEncoder
from snapnav_common.command import Command
from snapnav_common.model import Device, Model
from snapnav_common.motion import PAPER_ACTIONS, STILL
from snapnav_common.route import Route
from snapnav_common.training.export import export
from snapnav_common.training.run import Job, Run
from snapnav_controller.policy import OUTPUTS
from snapnav_controller.training.network import FRAMES, STATE, Network, QNetwork
from snapnav_controller.training.reward import learn_from_reward
from snapnav_controller.training.rollout import Rollout

_WIDTH, _HEIGHT = 64, 48
_SLOTS = 8
_EPISODES_PER_WORLD = 8


class SimOnlyNetwork(QNetwork):
    """Its `command` is the colour frame, and its `route` is as `pack_route` gives it."""

    def __init__(self) -> None:
        super().__init__((*PAPER_ACTIONS, STILL), told=2 * FEATURES)
        self.encoder, self.reader = PictureEncoder(_HEIGHT, _WIDTH), GuidanceReader(Attending.NEAREST)

    def listen(self, command: Tensor, route: Tensor) -> Tensor:
        marks = route[:, :, 0, 0, 3:].long()
        commands = (marks == 1 + torch.arange(len(Command), device=route.device)).float()
        pictures = torch.cat((command, route[..., :3]), dim=1)
        features = self.encoder(pictures.flatten(0, 1)).unflatten(0, pictures.shape[:2])
        read: Tensor = self.reader(*features.split((command.shape[1], _SLOTS), dim=1), commands)[0]
        return 0.1 * read  # or it drowns the depth at first


class _OneStep(torch.nn.Module):
    def __init__(self, network: SimOnlyNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(
        self, image: Tensor, route: Tensor, depth: Tensor, velocity: Tensor, state: Tensor
    ) -> tuple[Tensor, Tensor]:
        return self.network.forward(depth, self.network.listen(image[None, None], route[None])[0, 0], velocity, state)


def train(job: Job) -> float:
    """Train and export, and return the largest difference between the export and torch."""
    torch.manual_seed(job.seed)
    network = SimOnlyNetwork()
    run = Run(job, "simonly", network, 60 * job.minutes, learning_rate=1e-3)
    learn_from_reward(run, network, _SeeingFleet(run, network, job.seed))
    example = {
        "image": torch.randint(256, (_HEIGHT, _WIDTH, 3), dtype=torch.uint8),
        "route": torch.randint(len(Command), (_SLOTS, _HEIGHT, _WIDTH, 4), dtype=torch.uint8),
        "depth": torch.rand(FRAMES, 64, 64),
        "velocity": torch.rand(2) / 4,
        "state": torch.rand(STATE) - 0.5,
    }
    curve = run.curve("updates", "success", "reward")
    contract = SimOnlyContract(actions=network.actions, training_command=job.command, curve=curve)
    return export(
        _OneStep(network),
        [example],
        OUTPUTS,
        contract,
        job.output,
        lambda path: Model(path, SimOnlyContract, Device.CPU),
    )


class _SeeingFleet(TaughtFleet):
    def __init__(self, run: Run, network: SimOnlyNetwork, seed: int) -> None:
        super().__init__(run, network, seed, must_stop=True, repeats=_EPISODES_PER_WORLD)
        self._route = run.put(np.zeros((self._env.num_envs, _SLOTS, _HEIGHT, _WIDTH, 4), np.uint8))

    def drive(self, network: Network, spent: float) -> Rollout:
        """A stretch keeps one route, so an episode that begins within it is not learned from until the next."""
        rollout = super().drive(network, spent)
        return rollout._replace(live=rollout.live & (rollout.first.cumsum(dim=1) == rollout.first[:, :1]))

    def _take(self, robot: int, route: Route) -> None:
        self._route[robot] = self._run.put(pack_route(route, _SLOTS, _WIDTH, _HEIGHT))

    def _hear(self) -> Tensor:
        self._teach()
        return self._run.put(np.stack([fit(picture, _WIDTH, _HEIGHT) for picture in self._seen["colour"]]))
