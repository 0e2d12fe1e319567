"""Gathering experience: many robots drive by the network, and an expert who knows the course says what it would do."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from snapnav_common.command import Command
from snapnav_common.motion import CONTROL_PERIOD, MAX_ACCELERATION, MAX_TURN_ACCELERATION
from snapnav_common.training.precision import FAST, mixed_precision
from snapnav_controller.policy import nearness
from snapnav_controller.training.network import ACTIONS, FRAMES, STATE, QNetwork
from snapnav_sim.environment import SnapNavVectorEnv

_DISCOUNT = 0.95
_TRACE = 0.8
_ACTIONS = np.array(ACTIONS)


@dataclass
class Rollout:
    """Each is (robots, steps, ...), but for `state`, the GRU's (robots, STATE) before the first step.

    `first` marks an episode's first step and `live` those that are not its last. `expert` is a distribution over
    actions.
    """

    state: Tensor
    depth: Tensor
    command: Tensor
    velocity: Tensor
    first: Tensor
    live: Tensor
    action: Tensor
    expert: Tensor
    returns: Tensor


class Fleet:
    """`successes` gets one entry for each episode that ends."""

    def __init__(self, robots: int, steps: int, seed: int) -> None:
        self._env = SnapNavVectorEnv(robots, ("paper", "varied"), actions=None, randomise=True)
        self._rng = np.random.default_rng(seed)
        self._seen, _ = self._env.reset(seed=seed)
        self._frames = torch.zeros(robots, steps, FRAMES, 64, 64, dtype=FAST)
        self._state = torch.zeros(robots, STATE)
        self._velocity = np.zeros((robots, 2))
        self._first, self._last = np.ones(robots, np.bool_), np.zeros(robots, np.bool_)
        self._swerve, self._swerve_steps, self._slow_steps = np.zeros((3, robots), np.int64)
        self._slowness = np.ones((robots, 2))
        self.successes: list[bool] = []

    @torch.no_grad()
    def drive(self, network: QNetwork, expert_share: float) -> Rollout:
        state, records, outcomes = self._state, [], []
        for step in range(self._frames.shape[1]):
            first, live = torch.from_numpy(self._first), torch.from_numpy(~self._last)
            frame = torch.from_numpy(nearness(self._seen["depth"])).to(FAST)[:, None]
            frames = self._frames[:, step]
            frames[:, :-1], frames[:, -1:] = self._frames[:, step - 1, 1:], frame
            frames[first] = frame[first]
            command = torch.eye(len(Command))[self._seen["command"]]
            velocity = torch.from_numpy(self._velocity).float() * ~first[:, None]
            with mixed_precision():
                embedded = network.embed(frames, command, velocity)
            output, self._state = network.recall(embedded, velocity, self._state * ~first[:, None])
            values, expert = network.values(output), self._expert()
            guided = self._rng.random(len(expert)) < expert_share
            action = self._explore(np.where(guided, expert.argmax(axis=1), values.argmax(dim=1).numpy()))
            self._velocity = self._restrain(_ACTIONS[action])
            self._seen, reward, terminated, truncated, info = self._env.step(self._velocity)
            self._first, self._last = self._last, terminated | truncated
            self.successes += info["success"][self._last].tolist()
            records.append((command, velocity, first, live, torch.from_numpy(action), torch.from_numpy(expert)))
            outcomes.append((torch.from_numpy(reward).float(), torch.from_numpy(~terminated), values.amax(dim=1)))
        command, velocity, first, live, taken, advice = (
            torch.stack(column, dim=1) for column in zip(*records, strict=True)
        )
        rewards, goes_on, best = (torch.stack(column, dim=1) for column in zip(*outcomes, strict=True))
        return Rollout(
            state,
            self._frames,
            command,
            velocity,
            first,
            live,
            taken,
            advice,
            lambda_returns(rewards, goes_on, best, live),
        )

    def _expert(self) -> NDArray[np.float32]:
        """Prefer the action that best points the robot at the path ahead, or wait for a person."""
        simulator = self._env.simulator
        bearing = self._env.progress.bearings(simulator.poses) - simulator.velocities[:, 1] * CONTROL_PERIOD / 2
        error = np.abs(bearing[:, None] - 1.5 * CONTROL_PERIOD * _ACTIONS[:, 1])
        error[:, -1] = np.where(self._env.bystanders.in_the_way, -1, 10)
        weights = np.exp(-(error - error.min(axis=1, keepdims=True)) / 0.03)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)

    def _explore(self, action: NDArray[np.int64]) -> NDArray[np.int64]:
        """Hold a random action for a few steps now and then: one step alone would change too little to learn from."""
        self._swerve_steps -= 1
        starts = self._rng.random(len(action)) < 0.012
        self._swerve[starts] = self._rng.integers(len(_ACTIONS), size=starts.sum())
        self._swerve_steps[starts] = self._rng.integers(1, 7, size=starts.sum())
        return np.where(self._swerve_steps > 0, self._swerve, action)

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


def lambda_returns(rewards: Tensor, goes_on: Tensor, values: Tensor, live: Tensor) -> Tensor:
    """Peng's Q(lambda) targets (robots, steps). The last step has nothing after it, so its target is its own value."""
    returns = values.clone()
    for step in reversed(range(rewards.shape[1] - 1)):
        later = _TRACE * returns[:, step + 1] + (1 - _TRACE) * values[:, step + 1]
        target = rewards[:, step] + _DISCOUNT * goes_on[:, step] * later
        returns[:, step] = torch.where(live[:, step], target, values[:, step])
    return returns
