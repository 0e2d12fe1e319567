"""Training a Q-network on the paper's reward, guided by an expert on the states that the network itself reaches."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from snapnav_common.motion import CONTROL_PERIOD, MAX_ACCELERATION, MAX_TURN_ACCELERATION, PAPER_ACTIONS, STILL
from snapnav_common.training.run import Run
from snapnav_controller.training.network import ADVANTAGE_SCALE, QNetwork
from snapnav_controller.training.rollout import Fleet
from snapnav_sim.environment import SnapNavVectorEnv

_ACTIONS = (*PAPER_ACTIONS, STILL)
"""The paper's three all advance, which leaves a robot no way to wait for a person."""

_VELOCITIES = np.array(_ACTIONS)
_ROBOTS, _STEPS, _ROBOTS_PER_UPDATE = 192, 40, 24
STEPS_PER_UPDATE = _ROBOTS_PER_UPDATE * _STEPS


def guided_network() -> QNetwork:
    return QNetwork(_ACTIONS, channels=(16, 32, 32))


def learn_guided(run: Run, network: QNetwork, seed: int) -> None:
    fleet = _GuidedFleet(run, network, seed)
    for spent in run.rounds():
        rollout = fleet.drive(network, spent)
        for first in range(0, _ROBOTS, _ROBOTS_PER_UPDATE):
            part = rollout.of(slice(first, first + _ROBOTS_PER_UPDATE))
            values, choice = network.values(part.replay(network))[part.live], part.choice[part.live]
            taken, returns = values.gather(1, choice[:, :1].long())[:, 0], part.returns(part.choice[..., 1])
            run.update(
                temporal_difference=functional.smooth_l1_loss(taken, returns[part.live]),
                expert=functional.cross_entropy(values / ADVANTAGE_SCALE, choice[:, 2:]),
            )


class _GuidedFleet(Fleet):
    """Its `choice` holds the action, the state's value, and the expert's distribution over actions."""

    def __init__(self, run: Run, network: QNetwork, seed: int) -> None:
        super().__init__(
            SnapNavVectorEnv(_ROBOTS, ("paper", "varied"), actions=None, randomise=True), _STEPS, run, seed
        )
        self._network, self._slow_steps, self._slowness = network, np.zeros(_ROBOTS, np.int64), np.ones((_ROBOTS, 2))

    def _choose(self, output: Tensor, spent: float) -> tuple[NDArray[np.float64], Tensor]:
        values, expert = self._network.values(output).numpy(force=True), self._expert()
        guided = self._rng.random(len(expert)) < 1 - 10 * spent
        action = self._explore(np.where(guided, expert.argmax(axis=1), values.argmax(axis=1)), len(_ACTIONS), 0.012)
        choice = np.column_stack((action, values.max(axis=1), expert))
        return self._restrain(_VELOCITIES[action]), torch.from_numpy(choice).float()

    def _expert(self) -> NDArray[np.float32]:
        """Prefer the action that best points the robot at the path ahead, or wait for a person."""
        simulator = self._env.simulator
        bearing = self._env.progress.bearings(simulator.poses) - simulator.velocities[:, 1] * CONTROL_PERIOD / 2
        error = np.abs(bearing[:, None] - 1.5 * CONTROL_PERIOD * _VELOCITIES[:, 1])
        error[:, -1] = np.where(self._env.bystanders.in_the_way, -1, 10)
        weights = np.exp(-(error - error.min(axis=1, keepdims=True)) / 0.03)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)

    def _restrain(self, velocity: NDArray[np.float64]) -> NDArray[np.float64]:
        """What a guard and a speed limit do to the network's wishes: ramp it, slow it at times, and stop it short of
        things."""
        self._slow_steps -= 1
        starts = self._rng.random(len(velocity)) < 0.006
        self._slow_steps[starts] = self._rng.integers(2, 30, size=starts.sum())
        self._slowness[starts] = self._rng.uniform((0.2, 0.5), (1.0, 1.5), (starts.sum(), 2)).clip(0, 1)
        velocity = np.where(self._slow_steps[:, None] > 0, velocity * self._slowness, velocity)
        change = CONTROL_PERIOD * np.array((MAX_ACCELERATION, MAX_TURN_ACCELERATION))
        velocity = velocity.clip(self._velocity - change, self._velocity + change)
        here, ahead = self._env.simulator.clearances(), self._env.simulator.clearances(ahead=0.15)
        velocity[(ahead < 0.05) & (ahead < here), 0] = 0
        return velocity
