"""The report's baselines, which learn from reward alone: a deep Q-network and policy gradients."""

import copy
import math
from collections.abc import Sequence
from itertools import cycle

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from snapnav_common.training.run import Run
from snapnav_planner.grid import MOVES
from snapnav_planner.grids.maps import training_tasks
from snapnav_planner.grids.task import Walk
from snapnav_planner.network import encode
from snapnav_planner.training.networks import Reactive

_AGENTS, _DISCOUNT = 128, 0.95
_ARRIVING, _CRASHING, _STEPPING, _NEARING = 1.0, -1.0, -0.05, 0.05
"""Rewards. The last is for each step's worth of distance gained: without it the goal of a large map is never found."""

_MEMORY, _REPLAYED, _TARGET_EVERY = 2000 * _AGENTS, 512, 200
_ROLLOUT, _LAMBDA, _ENTROPY_WORTH = 8, 0.8, 0.02


class _Agents:
    def __init__(self, run: Run, sizes: Sequence[int], seed: int) -> None:
        self._run, self._streams = run, cycle([training_tasks(size, seed + run.updates) for size in sizes])
        self._walks = [Walk(next(next(self._streams))) for _ in range(_AGENTS)]

    def observe(self) -> tuple[Tensor, Tensor]:
        """The arguments of `Reactive.at`."""
        reach, side = Reactive.REACH, 2 * Reactive.REACH + 1
        views = np.zeros((_AGENTS, 3, side, side), np.float32)
        for view, walk in zip(views, self._walks, strict=True):
            top, left = walk.cell[0] - reach, walk.cell[1] - reach
            part = encode(walk.known, walk.task.goal)[:, max(top, 0) : top + side, max(left, 0) : left + side]
            view[:, max(-top, 0) :, max(-left, 0) :][:, : part.shape[1], : part.shape[2]] = part
        offsets = np.array([walk.task.goal for walk in self._walks]) - [walk.cell for walk in self._walks]
        return self._run.put(views), self._run.put(offsets).float()

    def move(self, moves: Tensor) -> tuple[Tensor, Tensor]:
        """The rewards, and by how much what follows counts."""
        results = []
        for index, (walk, move) in enumerate(zip(self._walks, moves.tolist(), strict=True)):
            walk.move(move)
            gained = math.dist(walk.path[-2], walk.task.goal) - math.dist(walk.cell, walk.task.goal)
            reward = _CRASHING if walk.crashed else _ARRIVING if walk.arrived else _STEPPING + _NEARING * gained
            results.append((reward, 0.0 if walk.over else _DISCOUNT))
            if walk.over:
                self._run.note(success=walk.arrived)
                self._walks[index] = Walk(next(next(self._streams)))
        rewards, discounts = self._run.put(torch.tensor(results)).T
        return rewards, discounts


def dqn(run: Run, network: Reactive, sizes: Sequence[int], seed: int) -> None:
    """Section 3.3, with double Q-learning. The state after the one at i in the memory is at i + _AGENTS."""
    agents, target = _Agents(run, sizes, seed), copy.deepcopy(network)
    with run.device:
        views = torch.empty(_MEMORY, *agents.observe()[0].shape[1:], dtype=torch.bool)
        offsets, moves = torch.empty(_MEMORY, 2), torch.empty(_MEMORY, dtype=torch.int64)
        rewards, discounts = torch.empty(2, _MEMORY)
    for step, share in enumerate(run.rounds()):
        newest, seen = step * _AGENTS, agents.observe()
        slots = slice(newest % _MEMORY, newest % _MEMORY + _AGENTS)
        with torch.no_grad():
            exploring = torch.rand(_AGENTS) < max(0.02, 1 - 10 * share)
            best = network.at(*seen)[0].argmax(1).cpu()
            moves[slots] = torch.randint(len(MOVES), (_AGENTS,)).where(exploring, best)
        views[slots], offsets[slots] = seen
        rewards[slots], discounts[slots] = agents.move(moves[slots])
        if step % _TARGET_EVERY == 0:
            target.load_state_dict(network.state_dict())
        if step == 0:
            continue
        then = torch.randint(max(0, newest + _AGENTS - _MEMORY), newest, (_REPLAYED,)) % _MEMORY
        after = views[(then + _AGENTS) % _MEMORY].float(), offsets[(then + _AGENTS) % _MEMORY]
        with torch.no_grad():
            onward = target.at(*after)[0].gather(1, network.at(*after)[0].argmax(1, keepdim=True))[:, 0]
        q, value = network.at(views[then].float(), offsets[then])
        run.update(
            loss=F.mse_loss(q.gather(1, moves[then, None])[:, 0], rewards[then] + discounts[then] * onward),
            value=0.1 * F.mse_loss(value, q.detach().amax(1)),  # only so that it has a value map to show
        )


def policy_gradient(run: Run, network: Reactive, sizes: Sequence[int], seed: int) -> None:
    """Section 3.2, with a learned value as the baseline and generalised advantages."""
    agents = _Agents(run, sizes, seed)
    seen = agents.observe()
    for share in run.rounds():
        steps = []
        for _ in range(_ROLLOUT):
            scores, value = network.at(*seen)
            policy = torch.distributions.Categorical(logits=scores, validate_args=False)
            moves = policy.sample()
            steps.append((policy.log_prob(moves), policy.entropy(), value, *agents.move(moves)))
            seen = agents.observe()
        chances, entropies, values, rewards, discounts = map(torch.stack, zip(*steps, strict=True))
        with torch.no_grad():
            onward = torch.cat((values[1:], network.at(*seen)[1][None]))
            advantages = rewards + discounts * onward - values
            for step in reversed(range(_ROLLOUT - 1)):
                advantages[step] += _LAMBDA * discounts[step] * advantages[step + 1]
        run.update(
            policy=-(chances * advantages).mean() - _ENTROPY_WORTH * (1 - share) * entropies.mean(),
            loss=F.mse_loss(values, (values + advantages).detach()),
        )
