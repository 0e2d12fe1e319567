"""A small U-Net that gives each pixel's depth, and the error to expect of that."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH, HEIGHT = 160, 120
_CHANNELS = (24, 48, 64, 96)
_MOST_ERROR = 0.1
"""A pixel that is expected to be off by more than this share is given as unmeasured, as at a depth camera's edges."""


class DepthNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        steps = list(pairwise((4, *_CHANNELS)))
        self.down = nn.ModuleList(
            nn.Sequential(_block(before, after, stride=2), _Residual(after)) for before, after in steps
        )
        self.middle = nn.Sequential(*(_Residual(_CHANNELS[-1], dilation) for dilation in (2, 3, 1)))
        self.narrow = nn.ModuleList(nn.Conv2d(after, before, 1) for before, after in steps[:0:-1])
        self.up = nn.ModuleList(_Residual(before) for before, _ in steps[:0:-1])
        self.head = nn.Sequential(nn.Conv2d(_CHANNELS[0], 2 * 4, 3, padding=1), nn.PixelShuffle(2))
        # How far off the floor is follows from the row alone.
        self.rows = nn.Buffer(torch.linspace(-2, 2, HEIGHT)[:, None].repeat(1, 1, 1, WIDTH), persistent=False)

    def logarithms(self, pictures: Tensor) -> Tensor:
        """(n, 2, HEIGHT, WIDTH): of the depth, and of the expected error in that logarithm."""
        values, skipped = torch.cat((pictures, self.rows.expand(len(pictures), -1, -1, -1)), dim=1), []
        for down in self.down:
            values = down(values)
            skipped.append(values)
        values = self.middle(skipped.pop())
        for narrow, up in zip(self.narrow, self.up, strict=True):
            skip = skipped.pop()
            values = up(skip + functional.interpolate(narrow(values), skip.shape[2:], mode="bilinear"))
        result: Tensor = self.head(values)
        return result.float()

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """The depth as DepthContract describes it, and the expected error as a share of it."""
        depth, error = self.logarithms(pictures).exp().unbind(dim=1)
        return depth * (error < _MOST_ERROR), error


class _Residual(nn.Module):
    def __init__(self, channels: int, dilation: int = 1) -> None:
        super().__init__()
        self.block = _block(channels, channels, dilation=dilation)

    def forward(self, values: Tensor) -> Tensor:
        result: Tensor = values + self.block(values)
        return result


def _block(before: int, after: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(before, after, 3, stride, dilation, dilation, bias=False), nn.BatchNorm2d(after), nn.ReLU()
    )
