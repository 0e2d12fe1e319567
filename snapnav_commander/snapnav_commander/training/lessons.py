"""What the commander learns from a corpus: pairs of pictures, and whole approaches to a snapshot."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from snapnav_commander.training.corpus import STEPS_PER_UNIT, Corpus
from snapnav_commander.training.encoder import COLUMNS, ROWS
from snapnav_commander.training.footage import ALONG, FRAME, FRAME_SPACING, ROLE, SNAPSHOT, YAW, X, Y
from snapnav_commander.training.network import DISTANCES, PairNetwork, evidence, likeness
from snapnav_common.training.precision import FAST, mixed_precision

_SITE_GAP = 1000.0
_WIDEST_HEADING = 0.75
_STEPS, _LEAD = 56, 0.05
_MOST_REPEATS = 15
_FOREIGN_SHARE, _FADED_SHARE = 0.12, 0.06

Indices = NDArray[np.int64]


class PairBatch(NamedTuple):
    """`classes` is a distribution over the distance classes.

    `bearings` (pairs, 2), the heading and the offset aside, count only where `overlap`.
    """

    frames: Tensor
    snapshots: Tensor
    classes: Tensor
    bearings: Tensor
    overlap: Tensor


class ApproachBatch(NamedTuple):
    """Each is (steps, approaches, ...). `past` is the true distance, and `live` is 0 once the frames have run out.

    `worth` is the reward for firing first at that step, and `silence` (1, approaches) that for not firing.
    """

    evidence: Tensor
    past: Tensor
    live: Tensor
    worth: Tensor
    silence: Tensor


class Pairs:
    def __init__(self, corpus: Corpus, rng: np.random.Generator) -> None:
        self._corpus, self._rng = corpus, rng
        self._keys = corpus.sites * _SITE_GAP + corpus.places[:, ALONG]
        frames = np.flatnonzero(corpus.places[:, ROLE] != SNAPSHOT)
        self._frames = frames[np.argsort(self._keys[frames])]
        self._frame_keys = self._keys[self._frames]
        self._site_starts = np.searchsorted(corpus.sites[self._frames], np.arange(corpus.sites[-1] + 2))

    def batch(self, size: int) -> PairBatch:
        """In fifths: two near the snapshot, one on the way to it, one of its rivals, and one from anywhere."""
        rng, corpus = self._rng, self._corpus
        picks, kind = corpus.choose(rng, size), rng.random(size)
        snapshots = corpus.snapshots[picks]
        first, end = self._site_starts[corpus.sites[snapshots]], self._site_starts[corpus.sites[snapshots] + 1]
        offset = np.where(kind < 0.42, rng.normal(0, 0.5, size), -rng.uniform(0.5, 4, size))
        nearest = np.searchsorted(self._frame_keys, self._keys[snapshots] + offset)
        chosen = np.where((kind < 0.6) & (first < nearest) & (nearest < end), nearest, rng.integers(first, end))
        rivals = corpus.rivals[picks, rng.integers(corpus.rivals.shape[1], size=size)]
        frames = np.select((kind < 0.74, kind < 0.94), (self._frames[chosen], rivals), rng.choice(self._frames, size))

        change = corpus.places[frames] - corpus.places[snapshots]
        distance, heading = change[:, ALONG], (change[:, YAW] + np.pi) % (2 * np.pi) - np.pi
        in_line = np.abs(distance) < np.hypot(change[:, X], change[:, Y]) + 0.3
        overlap = (corpus.sites[frames] == corpus.sites[snapshots]) & in_line & (np.abs(heading) < _WIDEST_HEADING)
        overlap &= distance < DISTANCES[-1] + 0.3
        place = np.where(overlap, np.interp(distance, DISTANCES, np.arange(len(DISTANCES))), len(DISTANCES))
        classes = np.maximum(0, 1 - np.abs(place[:, None] - np.arange(len(DISTANCES) + 1)))

        # Mirroring both grids of patches gives the correlations of a mirrored world.
        mirrored = rng.random() < 0.5
        aside = -((change[:, X] + 1j * change[:, Y]) * np.exp(-1j * corpus.places[frames, YAW])).imag
        bearings = np.column_stack((heading, aside)) * (-1 if mirrored else 1)
        labels = (torch.from_numpy(label).float() for label in (classes, bearings, overlap))
        return PairBatch(_features(corpus, frames, mirrored), _faded(corpus, snapshots, mirrored, rng), *labels)


class Approaches:
    """Repeats of a site, judged frame by frame against one snapshot each, to be replayed at any pace."""

    def __init__(self, corpus: Corpus, rng: np.random.Generator, device: torch.device) -> None:
        self._corpus, self._rng, self._device = corpus, rng, device
        self._frames = np.flatnonzero(corpus.places[:, ROLE] == FRAME)
        self._frame_sites = corpus.sites[self._frames]
        self._judged: list[tuple[NDArray[np.float16], NDArray[np.float64]]] = []

    @torch.no_grad()
    def add(self, network: PairNetwork) -> None:
        rng, corpus = self._rng, self._corpus
        snapshot = corpus.snapshots[corpus.choose(rng, 1)[0]]
        site = rng.choice(self._frame_sites) if rng.random() < _FOREIGN_SHARE else corpus.sites[snapshot]
        frames = self._frames[slice(*np.searchsorted(self._frame_sites, (site, site + 1)))]
        past = (
            corpus.places[frames, ALONG] - corpus.places[snapshot, ALONG] - _SITE_GAP * (site != corpus.sites[snapshot])
        )
        frames, past = frames[past < 1.6], past[past < 1.6]
        mirrored = rng.random() < 0.5
        features = _features(corpus, frames, mirrored).to(self._device)
        snapshots = _faded(corpus, np.array([snapshot]), mirrored, rng).to(self._device).expand_as(features)
        with mixed_precision(self._device):
            embedding = network(features, snapshots)
        logits, bearings, _ = network.judge(embedding)
        # Few approaches pass a place that fools the pair network, and those are the ones to learn from.
        fooled = network.match(logits).sigmoid().numpy(force=True)[past < -1].max(initial=0)
        judged = evidence(likeness(features, snapshots), logits, bearings).half().numpy(force=True)
        self._judged += [(judged, past)] * (1 + int(_MOST_REPEATS * fooled**2))

    def batch(self, size: int) -> ApproachBatch:
        columns = [self._approach() for _ in range(size)]
        return ApproachBatch(*(torch.from_numpy(np.stack(part, axis=1)).float() for part in zip(*columns, strict=True)))

    def _approach(self) -> tuple[NDArray[Any], ...]:
        rng = self._rng
        judged, past = self._judged[rng.integers(len(self._judged))]
        pace = np.exp(rng.uniform(np.log(0.3), np.log(1.5)) if rng.random() < 0.4 else rng.uniform(0, np.log(12)))
        steps = pace * rng.uniform(0.6, 1.4, _STEPS)
        if rng.random() < 0.2:  # the robot stands for a while
            steps[rng.integers(_STEPS) :][: rng.integers(5, 30)] = 0
        # Some approaches end short of the place, so that the time since the start is no clue.
        earliest = max(np.searchsorted(past, 0) - 1.3 * steps.sum(), 0) if past[-1] > 0 else 0
        start = earliest + rng.random() ** 2 * max(np.searchsorted(past, 0) - earliest - pace, 0)
        indices = (start + rng.uniform(0, pace) + np.cumsum(steps) - steps[0]).astype(int).clip(0)
        shown, live = np.minimum(indices, len(past) - 1), indices < len(past)
        # A frame late is better than a frame early: the distance says how late, and an early one may be a look-alike.
        step = pace * FRAME_SPACING
        tolerance = np.where(past[shown] < 0, 0.07 + 0.7 * step, 0.15 + 1.1 * step)
        on_time = _bell((past[shown] + _LEAD - step / 2) / (0.04 + 0.5 * step))
        worth = (0.7 * _bell(past[shown] / tolerance) + 0.3 * on_time) * live
        worth /= max(worth.max(), 0.6)  # however far apart the frames are, one of them is the best there is
        last = past[shown[live][-1]] if live.any() else -_SITE_GAP
        return (
            judged[shown],
            past[shown],
            live,
            worth,
            _bell(np.array([max(last + step, 0) / (0.1 + step)])),
        )


def _bell(errors: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.exp(-0.5 * errors**2)


def _features(corpus: Corpus, indices: Indices, mirrored: bool) -> Tensor:
    features = corpus.features.index_select(0, torch.from_numpy(indices))
    features = features.unflatten(1, (ROWS, COLUMNS)).flip(2).flatten(1, 2) if mirrored else features
    return features.to(FAST).div_(STEPS_PER_UNIT)


def _faded(corpus: Corpus, indices: Indices, mirrored: bool, rng: np.random.Generator) -> Tensor:
    """Some are mixed with any other picture: real pictures of one place agree less than rendered ones do."""
    features, chosen = _features(corpus, indices, mirrored), np.flatnonzero(rng.random(len(indices)) < _FADED_SHARE)
    others = _features(corpus, rng.integers(len(corpus.features), size=len(chosen)), not mirrored)
    angles = torch.from_numpy(rng.uniform(0.2, 0.9, (len(chosen), 1, 1))).to(FAST)
    features[chosen] = features[chosen] * angles.cos() + others * angles.sin()
    return features
