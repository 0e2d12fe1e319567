"""Gathering experience: many robots drive by a network, a stretch at a time."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from snapnav_common.camera import resample_depth
from snapnav_common.command import Command
from snapnav_common.training.precision import FAST, mixed_precision
from snapnav_common.training.run import Run
from snapnav_controller.policy import nearness
from snapnav_controller.training.network import FRAMES, STATE, Network
from snapnav_sim.environment import PAPER_VIEW, SnapNavVectorEnv

_DISCOUNT = 0.95
_TRACE = 0.8


class Rollout(NamedTuple):
    """Each is (robots, steps, ...), but for `state`, the GRU's (robots, STATE) before the first step, and `route`
    (robots, ...), which is empty unless the network reads that itself.

    `first` marks an episode's first step, `live` those that are not its last, and `goes_on` those whose action did not
    end it by a crash or an arrival. `choice` is what the fleet noted of each action.
    """

    state: Tensor
    route: Tensor
    depth: Tensor
    command: Tensor
    velocity: Tensor
    first: Tensor
    live: Tensor
    choice: Tensor
    reward: Tensor
    goes_on: Tensor

    def of(self, robots: slice | Tensor) -> "Rollout":
        return Rollout(*(tensor[robots] for tensor in self))

    def replay(self, network: Network) -> Tensor:
        """The network's outputs (robots, steps, STATE), with gradients."""
        with mixed_precision(self.state.device):
            command = network.listen(self.command, self.route)
            embedded = network.embed(*(tensor.flatten(0, 1) for tensor in (self.depth, command, self.velocity)))
        state, outputs = self.state, []
        steps = (tensor.unbind(1) for tensor in (embedded.unflatten(0, self.first.shape), self.velocity, self.first))
        for step, velocity, first in zip(*steps, strict=True):
            output, state = network.recall(step, velocity, state * ~first[:, None])
            outputs.append(output)
        return torch.stack(outputs, dim=1)

    def returns(self, values: Tensor) -> Tensor:
        """Peng's Q(lambda) targets (robots, steps), from each state's value. The last step has nothing after it, so its
        target is its own value."""
        returns = values.clone()
        for step in reversed(range(values.shape[1] - 1)):
            later = _TRACE * returns[:, step + 1] + (1 - _TRACE) * values[:, step + 1]
            target = self.reward[:, step] + _DISCOUNT * self.goes_on[:, step] * later
            returns[:, step] = torch.where(self.live[:, step], target, values[:, step])
        return returns


class Fleet:
    """A subclass chooses the actions. Each episode that ends is noted in the `run`."""

    def __init__(self, env: SnapNavVectorEnv, steps: int, run: Run, seed: int) -> None:
        seed += run.updates << 32  # a resumed run must not meet the same worlds again
        self._env, self._run, self._rng, robots = env, run, np.random.default_rng(seed), env.num_envs
        self._seen, _ = env.reset(seed=seed)
        self._frames = torch.zeros(robots, steps, FRAMES, 64, 64, dtype=FAST, device=run.device)
        self._state, self._route = run.put(torch.zeros(robots, STATE)), run.put(torch.empty(robots, 0))
        self._earned = np.zeros(robots)
        self._velocity = np.zeros((robots, 2))
        self._first, self._last = np.ones(robots, np.bool_), np.zeros(robots, np.bool_)
        self._swerve, self._swerve_steps = np.zeros((2, robots), np.int64)

    @torch.no_grad()
    def drive(self, network: Network, spent: float) -> Rollout:
        """`spent` is the share of the training that is over. The frames are overwritten by the next drive."""
        state, records, put = self._state, [], self._run.put
        for step in range(self._frames.shape[1]):
            first, live, command = put(self._first), put(~self._last), self._hear()
            if step == 0:
                route = self._route.clone()
            frame, frames = put(nearness(self._depth())).to(FAST)[:, None], self._frames[:, step]
            frames[:, :-1], frames[:, -1:] = self._frames[:, step - 1, 1:], frame
            frames[first] = frame[first]
            velocity = put(self._velocity).float() * ~first[:, None]
            with mixed_precision(self._run.device):
                embedded = network.embed(frames, network.listen(command[:, None], self._route)[:, 0], velocity)
            output, self._state = network.recall(embedded, velocity, self._state * ~first[:, None])
            self._velocity, choice = self._choose(output, spent)
            self._seen, reward, terminated, truncated, info = self._env.step(self._velocity)
            self._first, self._last = self._last, terminated | truncated
            self._earned = (self._earned + reward) * ~self._first
            for success, earned in zip(info["success"][self._last].tolist(), self._earned[self._last], strict=True):
                self._run.note(success=success, reward=float(earned))
            records.append((command, velocity, first, live, put(choice), put(reward).float(), put(~terminated)))
        columns = (torch.stack(column, dim=1) for column in zip(*records, strict=True))
        return Rollout(state, route, self._frames, *columns)

    def _depth(self) -> NDArray[np.float32]:
        if (camera := self._env.simulator.camera) == PAPER_VIEW:
            return self._seen["depth"]
        return np.stack([resample_depth(depth, camera, PAPER_VIEW) for depth in self._seen["depth"]])

    def _hear(self) -> Tensor:
        """This step's `command` for the Rollout."""
        return self._run.put(np.eye(len(Command), dtype=np.float32)[self._commands()])

    def _commands(self) -> NDArray[np.int64]:
        return self._seen["command"]

    def _choose(self, output: Tensor, spent: float) -> tuple[NDArray[np.float64], Tensor]:
        """The velocities (robots, 2), and the Rollout's `choice`."""
        raise NotImplementedError

    def _explore(self, action: NDArray[np.int64], actions: int, chance: float) -> NDArray[np.int64]:
        """Hold a random action for a few steps now and then: one step alone would change too little to learn from."""
        self._swerve_steps -= 1
        starts = self._rng.random(len(action)) < chance
        self._swerve[starts] = self._rng.integers(actions, size=starts.sum())
        self._swerve_steps[starts] = self._rng.integers(1, 7, size=starts.sum())
        return np.where(self._swerve_steps > 0, self._swerve, action)
