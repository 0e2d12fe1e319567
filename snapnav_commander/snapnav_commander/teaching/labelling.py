"""The paper's self-supervised labels (its section V-A), for a drive that nobody has labelled."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from snapnav_commander.teaching.turns import distances, find_turns
from snapnav_common.command import Command

NEAREST = 20
_FEWEST = NEAREST // 4
_LONGEST_SEGMENT = 8.0
"""A straight longer than this many metres is cut up, or a drive with few turns would give few snapshots."""


class Segment(NamedTuple):
    """The frames from `begin` up to `end` show one straight. `command` is random, so that no network can guess it."""

    begin: int
    end: int
    snapshot: int
    command: Command

    @property
    def labelled(self) -> range:
        """The frames nearest the snapshot, which carry its command. All others are FORWARD."""
        return range(self.snapshot - NEAREST // 2, self.snapshot + NEAREST // 2)


def label(poses: NDArray[np.float64], rng: np.random.Generator, spread: int = _FEWEST) -> list[Segment]:
    """Cut a path (frames, 3) at its turns, and put a snapshot near the end of each part that is long enough: on one of
    `spread` frames."""
    turns, driven = find_turns(poses), distances(poses)
    segments = []
    for first, last in zip(
        (0, *(turn.end for turn in turns)), (*(turn.begin for turn in turns), len(poses) - 1), strict=True
    ):
        parts = max(1, math.ceil((driven[last] - driven[first]) / _LONGEST_SEGMENT))
        for begin, end in pairwise(np.linspace(first, last + 1, parts + 1).astype(int).tolist()):
            # Far enough back for all its labelled frames to be on the straight, and not to face a wall up close.
            latest = end - NEAREST // 2
            snapshot = latest - int(rng.integers(np.clip(latest - begin - _FEWEST, _FEWEST, spread)))
            if snapshot >= begin + _FEWEST:
                command = Command(int(rng.choice((Command.LEFT, Command.RIGHT))))
                segments.append(Segment(begin, end, snapshot, command))
    return [*segments[:-1], *(segment._replace(command=Command.STOP) for segment in segments[-1:])]
