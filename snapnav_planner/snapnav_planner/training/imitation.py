"""Training the value iteration networks to do what a planner that sees the whole map would."""

from collections.abc import Sequence
from itertools import cycle, pairwise

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray

from snapnav_common.training.run import Run
from snapnav_planner.grid import MOVES, UNSEEN, move_between
from snapnav_planner.grids.maps import MAPS_PER_SIZE, Example, data_set, training_tasks
from snapnav_planner.grids.task import Task, Walk
from snapnav_planner.network import UNREACHED, encode
from snapnav_planner.training.networks import GatedVIN, ReportVIN

_CELLS_PER_BATCH = 8192
_CRASH = 12
"""The regret of a move into an obstacle, in steps."""

_SQUARE, _VIEW = np.ones((3, 3), np.uint8), np.ones((5, 5), np.uint8)


def copy_paths(run: Run, network: ReportVIN, sizes: Sequence[int], seed: int, minutes: float) -> None:
    """The report's way: the moves of the data set's A* paths, each with what had been seen by then."""
    maps = min(MAPS_PER_SIZE, int(MAPS_PER_SIZE * minutes))  # a trial run does not wait for all
    lessons = [_lessons(list(data_set(size, seed, maps))) for size in sizes]
    rng = np.random.default_rng((seed, run.updates))
    for _, (grids, cells, moves) in zip(run.rounds(), cycle(lessons)):
        batch = rng.integers(len(moves), size=32)
        size = round((8 * grids.shape[1] / 3) ** 0.5)
        grid = run.put(np.unpackbits(grids[batch], axis=1).reshape(-1, 3, size, size)).float()
        scores, labels = network(grid)[0][torch.arange(len(batch)), :, *cells[batch].T], run.put(moves[batch])
        run.update(loss=F.cross_entropy(scores, labels))
        run.note(error=(scores.argmax(1) != labels).float().mean().item())


def dagger(run: Run, network: GatedVIN, sizes: Sequence[int], seed: int) -> None:
    """The network walks new maps by itself, and is told how many steps each move would lose.

    That is known for every cell, so all cells with their whole view seen are lessons, and the agent's own the chief.
    """
    crowds = [_Crowd(size, seed + run.updates) for size in sizes]
    for _, crowd in zip(run.rounds(), cycle(crowds)):
        *lesson, at = crowd.lesson()
        grid, regrets, taught = map(run.put, lesson)
        q, _ = network(grid, torch.full_like(grid[:, 0], UNREACHED), 3 * grid.shape[-1] // 2)
        scores = q.movedim(1, -1) * network.sharpness.exp()
        copied, lost = _losses(scores[at], regrets[at])
        around = _losses(scores[taught], regrets[taught])
        run.update(loss=0.3 * copied + lost, around=around[0] + 3 * around[1])
        moves = scores[at].argmax(1)
        run.note(error=(regrets[at].gather(1, moves[:, None]) > 0).float().mean().item())
        crowd.move(moves.tolist())


def regrets_of(task: Task) -> NDArray[np.float32]:
    """(rows, columns, 8): how many more steps to the goal each move takes than the best. With no way, all are
    _CRASH."""
    free, steps = task.free.view(np.uint8), np.zeros(task.free.shape, np.float32)
    reached = np.zeros_like(free)
    reached[task.goal] = 1
    while ((wider := np.minimum(cv2.dilate(reached, _SQUARE), free)) != reached).any():
        steps += 1 - reached
        reached = wider
    padded, (rows, columns) = np.pad(np.where(reached, steps, np.inf), 1, constant_values=np.inf), free.shape
    after = np.stack([padded[1 + down :, 1 + right :][:rows, :columns] for down, right in MOVES], -1)
    return np.where(reached[..., None], np.minimum(after + 1 - steps[..., None], _CRASH), np.float32(_CRASH))


def _losses(scores: torch.Tensor, regrets: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """How unlikely the best moves are, all together; and the expected regret."""
    chances = scores.log_softmax(1)
    surprise = -chances.masked_fill(regrets > 0, -torch.inf).logsumexp(1)
    # A sound move is at times wrong by bad luck, and that must not make the network timid.
    return surprise.log1p().mean(), (chances.exp() * regrets).sum(1).mean()


class _Crowd:
    """Agents on maps of one size."""

    def __init__(self, size: int, seed: int) -> None:
        self._tasks = training_tasks(size, seed)
        self._agents = [self._set_off() for _ in range(_CELLS_PER_BATCH // size**2 + 6)]

    def lesson(self) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor, tuple[torch.Tensor, ...]]:
        """The grids, their regrets, the cells worth teaching, and an index of the agents' own."""
        walks, regrets = zip(*self._agents, strict=True)
        grid = torch.from_numpy(np.stack([encode(walk.known, walk.task.goal) for walk in walks]))
        seen = np.stack([cv2.erode((walk.known != UNSEEN).view(np.uint8), _VIEW) for walk in walks])
        all_regrets = torch.from_numpy(np.stack(regrets))
        at = torch.tensor([(index, *walk.cell) for index, walk in enumerate(walks)]).unbind(1)
        return grid, all_regrets, torch.from_numpy(seen > 0) & (all_regrets.amin(-1) == 0), at

    def move(self, moves: list[int]) -> None:
        for index, ((walk, _), move) in enumerate(zip(self._agents, moves, strict=True)):
            walk.move(move)
            if walk.over:
                self._agents[index] = self._set_off()

    def _set_off(self) -> tuple[Walk, NDArray[np.float32]]:
        task = next(self._tasks)
        return Walk(task), regrets_of(task)


def _lessons(examples: list[Example]) -> tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.int64]]:
    """For each step of each path: the grid as packed bits, the cell and the move."""
    grids, cells, moves = [], [], []
    for free, paths in examples:
        for path in paths:
            walk = Walk(Task(free, path[0], path[-1]))
            for here, there in pairwise(path):
                grids.append(np.packbits(encode(walk.known, path[-1]) > 0))
                cells.append(here)
                moves.append(move_between(here, there))
                walk.move(moves[-1])
    return np.stack(grids), np.array(cells), np.array(moves)
