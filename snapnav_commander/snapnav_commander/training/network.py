"""The commander's network. After the encoder it sees only how patches correlate, which holds little of what things look
like, and so carries over from rendered pictures to real ones."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from snapnav_commander.training.encoder import CHANNELS, COLUMNS, PATCHES, ROWS, Encoder

DISTANCES = (-4.0, -2.5, -1.6, -1.1, -0.75, -0.5, -0.3, -0.15, 0.0, 0.15, 0.3, 0.5, 0.8, 1.3)
"""The classes of distance past a snapshot, in corridor widths. One more class stands for views that do not overlap."""

NEAR = 0.5
EMBEDDING = 64
STATE, RECORD = 64, 5
SLOTS = 2
_CHANNELS = 64
_CONTRAST_WEIGHT, _LIKENESS_WEIGHT, _STANDS_OUT, _EAGERNESS, _LONGEST_MEAN = 24.0, 5.0, 5.2, 3.0, 60
"""Chosen on real routes, from the middle of the range that does well there."""


class PairNetwork(nn.Module):
    """Judges one frame against one snapshot."""

    displacements: Tensor
    distances: Tensor

    def __init__(self) -> None:
        super().__init__()
        row, column = torch.arange(PATCHES) // COLUMNS, torch.arange(PATCHES) % COLUMNS
        down, right = row - row[:, None] + ROWS - 1, column - column[:, None] + COLUMNS - 1
        self.register_buffer("displacements", down * (2 * COLUMNS - 1) + right, persistent=False)
        self.register_buffer("distances", torch.tensor(DISTANCES), persistent=False)
        # A correlation's weight depends on how far the patch moved, not on where it is: one table serves all patches.
        self.by_displacement = nn.Parameter(torch.randn(4, (2 * ROWS - 1) * (2 * COLUMNS - 1), _CHANNELS) * 0.3)
        self.by_strength = nn.Linear(4, _CHANNELS)
        self.by_position = nn.Parameter(torch.randn(PATCHES, 1, _CHANNELS) * 0.3)
        self.patch = nn.Sequential(nn.LayerNorm(_CHANNELS), nn.ReLU(), nn.Linear(_CHANNELS, 48), nn.ReLU())
        self.field = nn.Sequential(
            nn.Conv2d(48, 48, 3, 1, 1), nn.ReLU(),
            nn.Conv2d(48, 64, 3, 2, 1), nn.ReLU(),
            nn.Flatten(), nn.Linear(64 * PATCHES // 4, 128),
        )  # fmt: skip
        self.both = nn.Sequential(
            nn.LayerNorm(256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, EMBEDDING)
        )
        self.head = nn.Linear(EMBEDDING, len(DISTANCES) + 5)

    def forward(self, frames: Tensor, snapshots: Tensor) -> Tensor:
        """Features (pairs, PATCHES, channels) of each to an embedding (pairs, EMBEDDING)."""
        parts = zip(frames.split(list(CHANNELS), -1), snapshots.split(list(CHANNELS), -1), strict=True)
        fine, coarse = (frame @ snapshot.mT for frame, snapshot in parts)
        scores = 6 * fine + 10 * coarse
        mutual = (scores.softmax(dim=-1) * scores.softmax(dim=-2)).sqrt()  # high where two patches choose each other
        # Each picture is also read against itself: that is what a perfect match would give, with all that it repeats.
        there = fine, coarse, mutual, frames @ frames.mT
        back = fine.mT, coarse.mT, mutual.mT, snapshots @ snapshots.mT
        volumes = (
            torch.cat((one.transpose(0, 1), other.transpose(0, 1)), dim=1)
            for one, other in zip(there, back, strict=True)
        )
        embedding: Tensor = self.both(torch.cat(self._read(*volumes).chunk(2), dim=-1))
        return embedding.float()

    def _read(self, fine: Tensor, coarse: Tensor, mutual: Tensor, own: Tensor) -> Tensor:
        """Where the patches of one picture went in the other, from correlations (PATCHES, pictures, PATCHES)."""
        table = self.by_displacement
        tables = table[0], table[1], 3 * table[2], 0.2 * table[3] - (table[0] + table[1]) / 4
        weights = (part[self.displacements] for part in tables)
        patches = sum(volume @ part for volume, part in zip((fine, coarse, mutual, own), weights, strict=True))
        strength = torch.stack((fine.amax(-1), coarse.amax(-1), mutual.sum(-1), 3 * coarse.mean(-1) + 0.3), dim=-1)
        read = self.patch(patches + self.by_strength(6 * strength - 3) + self.by_position.to(fine.dtype))
        summary: Tensor = self.field(
            read.unflatten(0, (ROWS, COLUMNS)).permute(2, 0, 1, 3).contiguous().permute(0, 3, 1, 2)
        )
        return summary

    def judge(self, embedding: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Logits of the distance classes; the heading and the offset aside (..., 2); and their expected errors."""
        output = self.head(embedding)
        return output[..., :-4], 0.2 * output[..., -4:-2], 0.01 + 0.15 * functional.softplus(output[..., -2:])

    def match(self, logits: Tensor) -> Tensor:
        """The logit of being NEAR."""
        near = functional.pad((self.distances.abs() <= NEAR).float(), (0, 1))
        return (logits - 1e4 * (1 - near)).logsumexp(dim=-1) - (logits - 1e4 * near).logsumexp(dim=-1)


class Recurrence(nn.Module):
    """Adds up the evidence over time. A good match cannot say when the robot is there; how the match changes can."""

    def __init__(self) -> None:
        super().__init__()
        self.inputs = nn.Sequential(nn.Linear(2 * (len(DISTANCES) + 1) + 6, STATE), nn.LayerNorm(STATE), nn.ReLU())
        self.memory = nn.GRUCell(STATE, STATE)
        self.head = nn.Sequential(nn.Linear(STATE, 32), nn.ReLU(), nn.Linear(32, 2))

    def forward(self, evidence: Tensor, state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """(steps, batch, ...) to the logit of firing and the distance past the place, each (steps, batch), and the last
        state."""
        states = []
        for step in self.inputs(evidence).unbind():
            state = self.memory(step, state)
            states.append(state)
        output = self.head(torch.stack(states))
        return 2 * output[..., 0], output[..., 1], state


def likeness(frames: Tensor, snapshots: Tensor) -> Tensor:
    """How alike two pictures plainly are (pairs, 4): each patch at its best match, both ways; in place; anywhere."""
    correlations = (frames @ snapshots.mT).float()
    best = correlations.amax(dim=-1).mean(dim=-1), correlations.amax(dim=-2).mean(dim=-1)
    in_place = (frames * snapshots).float().sum(dim=-1).mean(dim=-1)
    return torch.stack((*best, in_place, 3 * correlations.mean(dim=(1, 2))), dim=-1)


def evidence(alike: Tensor, logits: Tensor, bearings: Tensor) -> Tensor:
    """What the recurrence is told about each pair."""
    doubts = logits.log_softmax(dim=-1).clamp(min=-12) / 4 + 1.5  # these still differ where probabilities are near 0
    return torch.cat((4 * logits.softmax(dim=-1).sqrt(), doubts, 4 * (alike - 1), 2 * bearings.abs()), dim=-1)


def stands_out(match: Tensor, alike: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    """A logit (slots,) of whether one of the last frames matched well and was more alike than those before it.

    Real corridors repeat their doors and windows more faithfully than rendered ones, so this is not learned. `match` is
    a logit too. `state` has the count of frames, their mean likeness, and the last scores.
    """
    now, count = alike[:, :2].mean(dim=-1), (state[:, 0] + 1).clamp(max=_LONGEST_MEAN)
    mean = state[:, 1] + (now - state[:, 1]) / count
    score = match.clamp(-11.5, 11.5) + _CONTRAST_WEIGHT * (now - mean) + _LIKENESS_WEIGHT * (now - 1.3)
    scores = torch.cat((score[:, None], state[:, 2:]), dim=-1)
    return scores.amax(dim=-1) - _STANDS_OUT, torch.cat((count[:, None], mean[:, None], scores[:, :-1]), dim=-1)


class CommanderNetwork(nn.Module):
    """One frame against SLOTS snapshots, as CommanderContract describes it. The state is (SLOTS, STATE + RECORD)."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.pair, self.recurrence = Encoder(), PairNetwork(), Recurrence()

    def forward(self, image: Tensor, snapshots: Tensor, state: Tensor) -> tuple[Tensor, ...]:
        (features,) = self.encoder(image)
        frames = features.expand_as(snapshots)
        alike, (logits, bearings, errors) = likeness(frames, snapshots), self.pair.judge(self.pair(frames, snapshots))
        match, overlap = self.pair.match(logits), 1 - logits.softmax(dim=-1)[:, -1]
        due, distance, memory = self.recurrence(evidence(alike, logits, bearings)[None], state[:, :STATE])
        distinct, record = stands_out(match, alike, state[:, STATE:])
        reached, state = torch.minimum(due[0] + _EAGERNESS, distinct).sigmoid(), torch.cat((memory, record), dim=-1)
        return features, reached, match.sigmoid(), overlap, distance[0], *bearings.unbind(-1), errors, state
