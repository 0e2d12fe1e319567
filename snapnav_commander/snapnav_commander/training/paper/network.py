"""The paper's commander (its figure 2)."""

from enum import Enum, auto
from itertools import pairwise

import torch
from torch import Tensor, nn

from snapnav_common.command import Command

WIDTH, HEIGHT = 128, 96
FEATURES = STATE = 256
_CHANNELS = (3, 16, 32, 64, 128, 256)
_EMBEDDING = 64
_FAR = 1e4


class Attending(Enum):
    SUM = auto()
    """All the guidance is added up."""

    NEAREST = auto()
    SAMPLED = auto()
    """While it learns, a snapshot is drawn by its attention. After that it is the nearest."""


class PictureEncoder(nn.Module):
    """(n, height, width, 3) of RGB, on any scale, to (n, FEATURES)."""

    def __init__(self, height: int = HEIGHT, width: int = WIDTH) -> None:
        super().__init__()
        blocks = [
            layer
            for before, after in pairwise(_CHANNELS)
            for layer in (nn.Conv2d(before, after, 3, 2, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU(True))
        ]
        places = -(-height // 32) * -(-width // 32)
        self.layers = nn.Sequential(*blocks, nn.Flatten(), nn.Linear(places * _CHANNELS[-1], FEATURES))

    def forward(self, pictures: Tensor) -> Tensor:
        values = (pictures if pictures.is_floating_point() else pictures.float()).permute(0, 3, 1, 2)
        features: Tensor = self.layers(values / (values[..., ::4, :].mean(dim=(1, 2, 3), keepdim=True) + 1))
        return features.float()


def distances(first: Tensor, second: Tensor) -> Tensor:
    """Euclidean, over the last axis, with a gradient at zero."""
    return ((first - second).square().sum(dim=-1) + 1e-6).sqrt()


def attention(frames: Tensor, snapshots: Tensor, commands: Tensor) -> Tensor:
    """The logarithm of equation 2's softmax, (drives, frames, slots), from the features (drives, frames or slots, n).

    A slot is spare where its `commands` (drives, slots, 4) are zero.
    """
    spare = 1 - commands.sum(dim=-1)
    return (-distances(frames[:, :, None], snapshots[:, None]) - _FAR * spare[:, None]).log_softmax(dim=-1)


class GuidanceReader(nn.Module):
    """Gives each frame's features beside those of the guidance that it attends to, (drives, frames, 2 * FEATURES), and
    the logarithm of the attention that this had, (drives, frames)."""

    def __init__(self, attending: Attending) -> None:
        super().__init__()
        self.attending, self.command = attending, nn.Linear(len(Command), _EMBEDDING, bias=False)
        self.dense = nn.Sequential(nn.Linear(FEATURES + _EMBEDDING, FEATURES), nn.ReLU())

    def forward(self, frames: Tensor, snapshots: Tensor, commands: Tensor) -> tuple[Tensor, Tensor]:
        chances = attention(frames, snapshots, commands)
        if self.attending is Attending.SUM:
            weights = commands.sum(dim=-1)[:, None].expand_as(chances)
        else:
            noise = (
                -torch.empty_like(chances).exponential_().log()
                if self.attending is Attending.SAMPLED and self.training
                else 0
            )
            weights = torch.zeros_like(chances).scatter(-1, (chances + noise).argmax(dim=-1, keepdim=True), 1)
        # The paper gives the snapshot's features as they are, and a comparison is then far slower to learn.
        unlike = (weights @ snapshots - frames).abs()
        guidance = self.dense(torch.cat((unlike, self.command(4 * weights @ commands)), dim=-1))
        return torch.cat((frames, guidance), dim=-1), (weights * chances).sum(dim=-1)


class PaperCommander(nn.Module):
    def __init__(self, attending: Attending) -> None:
        super().__init__()
        self.encoder, self.reader = PictureEncoder(), GuidanceReader(attending)
        self.memory, self.head = nn.GRU(2 * FEATURES, STATE, batch_first=True), nn.Linear(STATE, len(Command))

    def follow(
        self, frames: Tensor, snapshots: Tensor, commands: Tensor, state: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The commands' logits (drives, frames, 4), the logarithm of the attention, and the last state."""
        read, attended = self.reader(frames, snapshots, commands)
        outputs, state = self.memory(read, state)
        assert state is not None
        return self.head(outputs), attended, state

    def forward(self, image: Tensor, snapshots: Tensor, commands: Tensor, state: Tensor) -> tuple[Tensor, ...]:
        """One step, as AttentionContract describes it."""
        features = self.encoder(image[None])
        logits, _, state = self.follow(features[None], snapshots[None], commands[None], state[None, None])
        return features[0], logits[0, 0].softmax(dim=0), state[0, 0]
