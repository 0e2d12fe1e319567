"""A small U-Net that finds the floor, and gives each thing's depth from where it stands on that.

The camera is fixed on a robot, so the floor's own depth is known, and need not be learned from its looks.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH, HEIGHT = 160, 120
FARTHEST = 12.0
_CHANNELS = (24, 48, 64, 96)
_EDGE_COLUMNS, _EDGE_STEP = 7, 0.22
_SIDE_COLUMNS, _FOOT_IN_VIEW = 20, 1.05
"""A corner that is leaving the picture is a sliver, whose depth errs most, and the guard never sees that disproved.
So at each side only the floor is given, and what is too near for its foot to show."""


class DepthNetwork(nn.Module):
    """`floor` (HEIGHT, WIDTH) is the floor plane's inverse depth, which is negative above the horizon."""

    def __init__(self) -> None:
        super().__init__()
        steps = list(pairwise((4, *_CHANNELS)))
        self.down = nn.ModuleList(
            nn.Sequential(_block(before, after, stride=2), _Residual(after)) for before, after in steps
        )
        self.middle = nn.Sequential(*(_Residual(_CHANNELS[-1], dilation) for dilation in (2, 3, 1)))
        self.narrow = nn.ModuleList(nn.Conv2d(after, before, 1) for before, after in steps[:0:-1])
        self.up = nn.ModuleList(_Residual(before) for before, _ in steps[:0:-1])
        self.head = nn.Sequential(nn.Conv2d(_CHANNELS[0], 3 * 4, 3, padding=1), nn.PixelShuffle(2))
        self.floor = nn.Buffer(torch.zeros(HEIGHT, WIDTH))
        self.rows = nn.Buffer(torch.linspace(-2, 2, HEIGHT)[:, None].repeat(1, 1, 1, WIDTH), persistent=False)
        columns = torch.arange(WIDTH)
        self.sides = nn.Buffer(columns.minimum(columns.flip(0)) < _SIDE_COLUMNS, persistent=False)

    def logarithms(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each (n, HEIGHT, WIDTH): of the odds of being floor, of the depth, and of the error to expect in that."""
        values, skipped = torch.cat((pictures, self.rows.expand(len(pictures), -1, -1, -1)), dim=1), []
        for down in self.down:
            values = down(values)
            skipped.append(values)
        values = self.middle(skipped.pop())
        for narrow, up in zip(self.narrow, self.up, strict=True):
            skip = skipped.pop()
            values = up(skip + functional.interpolate(narrow(values), skip.shape[2:], mode="bilinear"))
        odds, correction, error = self.head(values).float().unbind(dim=1)
        floor = odds.sigmoid()
        rows_below = floor.flip(1).cumsum(dim=1).flip(1) - 0.5
        foot = self.floor[-1] + rows_below * (self.floor[-2] - self.floor[-1])
        return odds, 0.25 * correction - foot.clamp(min=1 / FARTHEST).log(), error

    def forward(self, pictures: Tensor) -> tuple[Tensor]:
        """In metres. The guard remembers the nearest of all that it is shown, so errors would close every opening
        unless each surface is put at the far end of its expected error."""
        odds, depth, error = self.logarithms(pictures)
        standing = _sharpened(_sharpened(torch.where(odds > 0, self._floor_depth.log(), depth) + error.exp())).exp()
        unsure = self.sides & (standing > _FOOT_IN_VIEW * self._floor_depth[-1])
        return (torch.where(odds > 0, self._floor_depth, standing.masked_fill(unsure, 0)),)

    @property
    def _floor_depth(self) -> Tensor:
        return 1 / self.floor.clamp(min=1 / FARTHEST)


def _sharpened(depth: Tensor) -> Tensor:
    """A network blurs an edge into a surface that is not there. Each log depth joins the side that it is more like."""
    far, near = (sign * functional.max_pool1d(sign * depth, _EDGE_COLUMNS, 1, _EDGE_COLUMNS // 2) for sign in (1, -1))
    return torch.where(far - near > _EDGE_STEP, torch.where(2 * depth < near + far, near, far), depth)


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
