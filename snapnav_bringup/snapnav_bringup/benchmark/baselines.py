"""Policies that do not look where they are going, to put the guard to the test."""

import random
from collections.abc import Callable

from snapnav_common.camera import Camera, Depth
from snapnav_common.command import Command
from snapnav_common.motion import PAPER_ACTIONS, Velocity
from snapnav_controller.policy_driver import Steering


class Forward:
    def reset(self) -> None:
        pass

    def step(self, depth: Depth, camera: Camera, command: Command, velocity: Velocity) -> Velocity:
        return PAPER_ACTIONS[0]


class Random:
    """Keeps each random action for up to two seconds: a new one at every step would average out to driving straight."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self.reset()

    def reset(self) -> None:
        self._rng, self._planned = random.Random(self._seed), list[Velocity]()

    def step(self, depth: Depth, camera: Camera, command: Command, velocity: Velocity) -> Velocity:
        self._planned = self._planned or [self._rng.choice(PAPER_ACTIONS)] * self._rng.randint(1, 10)
        return self._planned.pop()


BASELINES: dict[str, Callable[[int], Steering]] = {"random": Random, "forward": lambda _: Forward()}
"""Each takes a seed."""
