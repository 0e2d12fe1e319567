"""The image encoder that snapshots and frames share: frozen ResNet-18 patches, whitened."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from snapnav_commander.training.view import WIDTH

COLUMNS, ROWS = 10, 8
PATCHES = COLUMNS * ROWS
CHANNELS = (64, 64)
"""How many numbers of a patch's descriptor come from layer1 and layer2, and from layer3. Each part has unit length."""

_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1)
        self.downsample = nn.Conv2d(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(self.conv2(self.conv1(x).relu_()) + self.downsample(x))


class Backbone(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 7, 2, 3)
        self.layer1 = nn.Sequential(_Block(64, 64), _Block(64, 64))
        self.layer2 = nn.Sequential(_Block(64, 128), _Block(128, 128))
        self.layer3 = nn.Sequential(_Block(128, 256), _Block(256, 256))
        self.requires_grad_(False)

    def forward(self, images: Tensor) -> list[Tensor]:
        """RGB bytes (batch, HEIGHT, WIDTH, 3) to fine and coarse descriptors (batch, PATCHES, channels)."""
        x = images.flatten(2).float()  # whole rows, because sums along an axis of 3 are slow
        gain = 0.5 / (x.mean(dim=(1, 2), keepdim=True) + 12)  # undoes most of a change in exposure
        mean, spread = x.new_tensor((_IMAGENET_MEAN, _IMAGENET_STD)).repeat(1, WIDTH)
        x = (x * (gain / spread) - mean / spread).unflatten(2, (WIDTH, 3)).permute(0, 3, 1, 2)
        first = self.layer1(functional.max_pool2d(self.conv1(x).relu_(), 3, 2, 1))
        second = self.layer2(first)
        third = self.layer3[0](second)
        coarse = third, self.layer3[1](third)
        fine = _halve(_halve(first)), _halve(second)
        return [
            torch.cat([functional.normalize(level.flatten(2).mT.float(), dim=-1) for level in levels], dim=-1)
            for levels in (fine, coarse)
        ]


def _halve(x: Tensor) -> Tensor:
    return functional.avg_pool2d(x, 3, 2, 1, count_include_pad=False)


class Whitening(nn.Module):
    """Removes each position's mean, which zero padding makes look like a match, and evens out the main components."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.mean = nn.Parameter(torch.zeros(PATCHES, inputs), requires_grad=False)
        self.axes = nn.Parameter(torch.zeros(inputs, outputs), requires_grad=False)

    def fit(self, descriptors: Tensor) -> None:
        self.mean.copy_(descriptors.mean(dim=0))
        variances, axes = torch.linalg.eigh((descriptors - self.mean).flatten(0, 1).T.cov())
        kept = self.axes.shape[1]
        self.axes.copy_(axes[:, -kept:] * variances[-kept:] ** -0.4)

    def forward(self, descriptors: Tensor) -> Tensor:
        return functional.normalize((descriptors - self.mean) @ self.axes, dim=-1)


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.backbone = Backbone()
        self.fine, self.coarse = Whitening(64 + 128, CHANNELS[0]), Whitening(2 * 256, CHANNELS[1])

    def fit(self, images: Tensor) -> None:
        levels = zip(*(self.backbone(batch) for batch in images.split(16)), strict=True)
        for whitening, level in zip((self.fine, self.coarse), levels, strict=True):
            whitening.fit(torch.cat(level))

    def forward(self, image: Tensor) -> tuple[Tensor]:
        """One picture (HEIGHT, WIDTH, 3) to its features (PATCHES, sum(CHANNELS))."""
        fine, coarse = self.backbone(image[None])
        return (torch.cat((self.fine(fine[0]), self.coarse(coarse[0])), dim=-1),)
