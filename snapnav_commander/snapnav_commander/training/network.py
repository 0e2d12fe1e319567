"""The commander's network. After the encoder it sees only how patches correlate, which holds little of what things look
like, and so carries over from rendered pictures to real ones."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from snapnav_commander.training.encoder import CHANNELS, COLUMNS, PATCHES, ROWS, Backbone, whiten, whitenings

DISTANCES = (-4.0, -2.5, -1.6, -1.1, -0.75, -0.5, -0.3, -0.15, 0.0, 0.15, 0.3, 0.5, 0.8, 1.3)
"""The classes of distance past a snapshot, in corridor widths. One more class stands for views that do not overlap."""

NEAR = 0.5
EMBEDDING = 64
STATE = 64
SLOTS = 2
_CHANNELS = 64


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
        self.by_displacement = nn.Parameter(torch.randn(3, (2 * ROWS - 1) * (2 * COLUMNS - 1), _CHANNELS) * 0.3)
        self.by_strength = nn.Linear(2, _CHANNELS)
        self.by_position = nn.Parameter(torch.randn(PATCHES, 1, _CHANNELS) * 0.3)
        self.patch = nn.Sequential(nn.LayerNorm(_CHANNELS), nn.ReLU(), nn.Linear(_CHANNELS, 48), nn.ReLU())
        self.field = nn.Sequential(
            nn.Conv2d(48, 64, 3, 2, 1), nn.ReLU(), nn.Flatten(), nn.Linear(64 * PATCHES // 4, 128)
        )
        self.both = nn.Sequential(
            nn.LayerNorm(256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, EMBEDDING)
        )
        self.head = nn.Linear(EMBEDDING, len(DISTANCES) + 2)

    def forward(self, frames: Tensor, snapshots: Tensor) -> Tensor:
        """Features (pairs, PATCHES, channels) of each to an embedding (pairs, EMBEDDING)."""
        parts = zip(frames.split(list(CHANNELS), -1), snapshots.split(list(CHANNELS), -1), strict=True)
        fine, coarse = (frame @ snapshot.mT for frame, snapshot in parts)
        weights = self.by_displacement[:, self.displacements]
        seen = self._read(fine, coarse, weights), self._read(fine.mT, coarse.mT, weights)
        embedding: Tensor = self.both(torch.cat(seen, dim=-1))
        return embedding.float()

    def _read(self, fine: Tensor, coarse: Tensor, weights: Tensor) -> Tensor:
        """Where the patches of one picture went in the other, from correlations (pairs, PATCHES, PATCHES)."""
        fine, coarse = fine.transpose(0, 1).contiguous(), coarse.transpose(0, 1).contiguous()
        sharp = (6 * fine + 12 * coarse).softmax(dim=-1)
        strength = torch.stack((fine.amax(dim=-1), coarse.amax(dim=-1)), dim=-1)
        patches = fine @ weights[0] + coarse @ weights[1] + sharp @ (3 * weights[2])
        patches = self.patch(patches + self.by_strength(6 * strength - 3) + self.by_position.to(patches.dtype))
        summary: Tensor = self.field(
            patches.unflatten(0, (ROWS, COLUMNS)).permute(2, 0, 1, 3).contiguous().permute(0, 3, 1, 2)
        )
        return summary

    def judge(self, embedding: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of the distance classes, and the heading."""
        output = self.head(embedding)
        return output[..., :-1], 0.2 * output[..., -1]


class Recurrence(nn.Module):
    """Adds up the evidence over time. A good match cannot say when the robot is there; how the match changes can."""

    def __init__(self) -> None:
        super().__init__()
        self.inputs = nn.Sequential(nn.Linear(EMBEDDING + len(DISTANCES) + 1, STATE), nn.LayerNorm(STATE), nn.ReLU())
        self.memory = nn.GRUCell(STATE, STATE)
        self.head = nn.Sequential(nn.Linear(STATE, 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, evidence: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """(steps, batch, ...) to the logit (steps, batch) that the place has been reached, and the last state."""
        states = []
        for step in self.inputs(evidence).unbind():
            state = self.memory(step, state)
            states.append(state)
        return self.head(torch.stack(states))[..., 0], state


def evidence(embedding: Tensor, logits: Tensor) -> Tensor:
    """What the recurrence is told about one pair."""
    return torch.cat((functional.layer_norm(embedding, (EMBEDDING,)), 8 * logits.softmax(dim=-1)), dim=-1)


class CommanderNetwork(nn.Module):
    """One frame against SLOTS snapshots, as CommanderContract describes it."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone, self.whitenings = Backbone(), whitenings()
        self.pair, self.recurrence = PairNetwork(), Recurrence()

    def forward(self, image: Tensor, snapshots: Tensor, state: Tensor) -> tuple[Tensor, ...]:
        features = whiten(self.backbone(image[None]), self.whitenings)
        embedding = self.pair(features.expand_as(snapshots), snapshots)
        logits, heading = self.pair.judge(embedding)
        reached, state = self.recurrence(evidence(embedding, logits)[None], state)
        match = logits.softmax(dim=-1)[:, :-1] @ (self.pair.distances.abs() <= NEAR).float()
        distance = logits[:, :-1].softmax(dim=-1) @ self.pair.distances
        return features[0], reached[0].sigmoid(), match, distance, heading, state
