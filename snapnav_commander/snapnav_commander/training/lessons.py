"""What the commander learns from a corpus: pairs of pictures, and whole approaches to a snapshot."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from snapnav_commander.training.corpus import Corpus
from snapnav_commander.training.encoder import COLUMNS, ROWS
from snapnav_commander.training.footage import ALONG, FRAME, FRAME_SPACING, ROLE, SNAPSHOT, YAW, X, Y
from snapnav_commander.training.network import DISTANCES, PairNetwork, evidence
from snapnav_common.training.precision import FAST, mixed_precision

_SITE_GAP = 1000.0
_WIDEST_HEADING = 0.75
_STEPS = 56
_FOREIGN_SHARE = 0.15

Indices = NDArray[np.int64]


class PairBatch(NamedTuple):
    """`classes` is a distribution over the distance classes; `heading` counts only where `overlap`."""

    frames: Tensor
    snapshots: Tensor
    classes: Tensor
    heading: Tensor
    overlap: Tensor


class Pairs:
    def __init__(self, corpus: Corpus, rng: np.random.Generator) -> None:
        self._corpus, self._rng = corpus, rng
        self._keys = corpus.sites * _SITE_GAP + corpus.places[:, ALONG]
        self._snapshots = np.flatnonzero(corpus.places[:, ROLE] == SNAPSHOT)
        frames = np.flatnonzero(corpus.places[:, ROLE] != SNAPSHOT)
        self._frames = frames[np.argsort(self._keys[frames])]
        self._frame_keys = self._keys[self._frames]
        self._site_starts = np.searchsorted(corpus.sites[self._frames], np.arange(corpus.sites[-1] + 2))

    def batch(self, size: int) -> PairBatch:
        """Half near the snapshot, a fifth on the way to it, a fifth from anywhere in its site, the rest from other
        sites."""
        rng, corpus = self._rng, self._corpus
        snapshots, kind = rng.choice(self._snapshots, size), rng.random(size)
        first, end = self._site_starts[corpus.sites[snapshots]], self._site_starts[corpus.sites[snapshots] + 1]
        offset = np.where(kind < 0.5, rng.normal(0, 0.5, size), -rng.uniform(0.5, 4, size))
        nearest = np.searchsorted(self._frame_keys, self._keys[snapshots] + offset)
        chosen = np.where((kind < 0.7) & (first < nearest) & (nearest < end), nearest, rng.integers(first, end))
        frames = np.where(kind < 0.9, self._frames[chosen], rng.choice(self._frames, size))

        change = corpus.places[frames] - corpus.places[snapshots]
        distance, heading = change[:, ALONG], (change[:, YAW] + np.pi) % (2 * np.pi) - np.pi
        in_line = np.abs(distance) < np.hypot(change[:, X], change[:, Y]) + 0.3
        overlap = (corpus.sites[frames] == corpus.sites[snapshots]) & in_line & (np.abs(heading) < _WIDEST_HEADING)
        overlap &= distance < DISTANCES[-1] + 0.3
        place = np.where(overlap, np.interp(distance, DISTANCES, np.arange(len(DISTANCES))), len(DISTANCES))
        classes = np.maximum(0, 1 - np.abs(place[:, None] - np.arange(len(DISTANCES) + 1)))

        # Mirroring both grids of patches gives the correlations of a mirrored world.
        mirrored = rng.random() < 0.5
        features = [_features(corpus, indices, mirrored) for indices in (frames, snapshots)]
        labels = (torch.from_numpy(label).float() for label in (classes, -heading if mirrored else heading, overlap))
        return PairBatch(features[0], features[1], *labels)


class Approaches:
    """Repeats of a site, judged frame by frame against one snapshot each, to be replayed at any pace."""

    def __init__(self, corpus: Corpus, rng: np.random.Generator) -> None:
        self._corpus, self._rng = corpus, rng
        self._snapshots = np.flatnonzero(corpus.places[:, ROLE] == SNAPSHOT)
        self._frames = np.flatnonzero(corpus.places[:, ROLE] == FRAME)
        self._frame_sites = corpus.sites[self._frames]
        self._judged: list[tuple[Tensor, NDArray[np.float64]]] = []

    @torch.no_grad()
    def add(self, network: PairNetwork) -> None:
        rng, corpus = self._rng, self._corpus
        snapshot = rng.choice(self._snapshots)
        site = rng.choice(self._frame_sites) if rng.random() < _FOREIGN_SHARE else corpus.sites[snapshot]
        frames = self._frames[slice(*np.searchsorted(self._frame_sites, (site, site + 1)))]
        past = (
            corpus.places[frames, ALONG] - corpus.places[snapshot, ALONG] - _SITE_GAP * (site != corpus.sites[snapshot])
        )
        frames, past = frames[past < 1.6], past[past < 1.6]
        mirrored = rng.random() < 0.5
        features = _features(corpus, frames, mirrored)
        with mixed_precision():
            embedding = network(features, _features(corpus, np.array([snapshot]), mirrored).expand_as(features))
        self._judged.append((evidence(embedding, network.judge(embedding)[0]).half(), past))

    def batch(self, size: int) -> tuple[Tensor, Tensor, Tensor]:
        """Evidence (steps, size, ...), whether the place has been reached (steps, size), and each step's weight."""
        rng = self._rng
        columns = []
        for choice in rng.integers(len(self._judged), size=size):
            judged, past = self._judged[choice]
            pace = np.exp(rng.uniform(np.log(0.4), np.log(1.5)) if rng.random() < 0.5 else rng.uniform(0, np.log(12)))
            steps = pace * rng.uniform(0.6, 1.4, _STEPS)
            if rng.random() < 0.2:  # the robot stands for a while
                steps[rng.integers(_STEPS) :][: rng.integers(5, 30)] = 0
            arrival = np.searchsorted(past, 0)
            start = max(arrival - rng.uniform(0.02, 1) ** 0.5 * (steps.sum() - 5 * pace), rng.uniform(0, pace))
            indices = (start + np.cumsum(steps) - steps[0]).astype(int)
            shown = np.minimum(indices, len(past) - 1)
            # The frame to fire on is the nearest one, which is before the place when frames are far apart.
            late = past[shown] + pace * FRAME_SPACING / 2
            reached = late >= 0
            weight = (
                np.minimum(np.abs(late) / 0.2 + 0.15, 1) * (indices < len(past)) * (np.cumsum(reached) <= 2 + 6 / pace)
            )
            # A coarse approach has few frames, and each is a larger share of what can go wrong.
            columns.append((judged[shown], torch.from_numpy(reached), torch.from_numpy(weight * max(pace, 1) ** 0.5)))
        seen, truth, weights = (torch.stack(column, dim=1).float() for column in zip(*columns, strict=True))
        return seen, truth, weights


def _features(corpus: Corpus, indices: Indices, mirrored: bool) -> Tensor:
    features = corpus.features.index_select(0, torch.from_numpy(indices)).to(FAST)
    return features.unflatten(1, (ROWS, COLUMNS)).flip(2).flatten(1, 2) if mirrored else features
