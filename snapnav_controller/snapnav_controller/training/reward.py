"""The paper's controllers, which learn from its reward alone: DDPG, RDPG and DRQN. They share this loop and replay."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from snapnav_common.command import Command
from snapnav_common.training.run import Run
from snapnav_controller.training.network import ActorCritic, QNetwork
from snapnav_controller.training.rollout import Fleet, Rollout
from snapnav_sim.environment import SnapNavVectorEnv

_ROBOTS, _STEPS = 128, 32
_ROLLOUTS_KEPT, _UPDATES_PER_ROLLOUT, _STRETCHES_PER_UPDATE = 6, 8, 24
STEPS_PER_UPDATE = _ROBOTS * _STEPS // _UPDATES_PER_ROLLOUT
_MARGIN = 0.08
"""The reward draws a robot to the inside of a corner, and the guard would stop it about this many metres from that."""

_WRONG_COMMANDS = 0.1
"""The share of the steps in which the oracle says to turn, and a random command is heard."""


class Replay:
    """The stretches of the last rollouts."""

    def __init__(self, example: Rollout, rollouts: int) -> None:
        self._kept = Rollout(*(tensor.new_empty(rollouts * len(tensor), *tensor.shape[1:]) for tensor in example))
        self._added = 0

    def add(self, rollout: Rollout) -> None:
        first = self._added % len(self._kept.state)
        for kept, new in zip(self._kept, rollout, strict=True):
            kept[first : first + len(new)] = new
        self._added += len(rollout.state)

    def sample(self, count: int) -> Rollout:
        return self._kept.of(torch.randint(min(self._added, len(self._kept.state)), (count,)))


def learn_from_reward(run: Run, network: QNetwork | ActorCritic, fleet: Fleet) -> None:
    replay = None
    for spent in run.rounds():
        rollout = fleet.drive(network, spent)
        replay = replay or Replay(rollout, _ROLLOUTS_KEPT)
        replay.add(rollout)
        for _ in range(_UPDATES_PER_ROLLOUT):
            run.update(**losses(network, replay.sample(_STRETCHES_PER_UPDATE)))


def losses(network: QNetwork | ActorCritic, rollout: Rollout) -> dict[str, Tensor]:
    """A stretch's last step only serves as a target."""
    outputs, others = rollout.replay(network), {}
    if isinstance(network, QNetwork):
        values = network.values(outputs)
        taken, best = values.gather(2, rollout.choice[..., None])[..., 0], values.detach().amax(dim=2)
    else:
        taken, intent = network.criticise(outputs, rollout.choice), network.actor(outputs.detach())
        effort = intent.detach().tanh().requires_grad_()
        best = network.criticise(outputs.detach(), effort)
        # The deterministic policy gradient, which must move the actor and not the critic.
        (uphill,) = torch.autograd.grad(best.sum(), effort)
        others["actor"] = (1e-4 * intent.square() - uphill * intent.tanh()).mean()
    errors = functional.smooth_l1_loss(taken, rollout.returns(best.detach()), reduction="none")
    return {"temporal_difference": errors[:, :-1][rollout.live[:, :-1]].mean(), **others}


class ExploringFleet(Fleet):
    """Its `choice` is a Q-network's action, or an actor's effort. The `options` are SnapNavVectorEnv's."""

    DARING = (1.0, 0.3, 0.1)
    """How much it explores at first, early on, and at the end."""

    def __init__(self, run: Run, network: QNetwork | ActorCritic, seed: int, **options: Any) -> None:
        super().__init__(SnapNavVectorEnv(_ROBOTS, actions=None, margin=_MARGIN, **options), _STEPS, run, seed)
        self._network, self._noise = network, np.zeros((_ROBOTS, 2))

    def _commands(self) -> NDArray[np.int64]:
        commands = super()._commands()
        wrong = (commands >= Command.LEFT) & (self._rng.random(_ROBOTS) < _WRONG_COMMANDS)
        return np.where(wrong, self._rng.integers(Command.FORWARD, len(Command), size=_ROBOTS), commands)

    def _choose(self, output: Tensor, spent: float) -> tuple[NDArray[np.float64], Tensor]:
        network, daring = self._network, float(np.interp(spent, (0, 0.15, 1), self.DARING))
        if isinstance(network, QNetwork):
            action = self._explore(
                network.values(output).argmax(dim=1).numpy(force=True), len(network.actions), 0.15 * daring
            )
            return np.array(network.actions)[action], torch.from_numpy(action)
        # Ornstein-Uhlenbeck noise.
        self._noise = 0.7 * self._noise + self._rng.normal(0, 0.4 * daring**0.5, self._noise.shape)
        effort = (network.actor(output).tanh() + self._run.put(self._noise).float()).clamp(-1, 1)
        return network.velocity_of(effort).double().numpy(force=True), effort
