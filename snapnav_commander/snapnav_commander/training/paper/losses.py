"""The paper's three learning signals. `live` (drives, frames) marks the frames that are not padding."""

import torch
from torch import Tensor
from torch.nn import functional

from snapnav_commander.training.paper.network import distances

_MARGIN = 1.0


def command_loss(logits: Tensor, labels: Tensor, live: Tensor) -> Tensor:
    """Equation 3, as the mean over the drives."""
    surprise = functional.cross_entropy(logits.movedim(-1, 1), labels, reduction="none")
    return ((surprise * live).sum(dim=1) / live.sum(dim=1)).mean()


def reinforce_loss(attended: Tensor, rewards: Tensor, live: Tensor, discount: float) -> Tensor:
    """Its gradient is minus equation 4's. `attended` is the logarithm of the chance of each snapshot that was drawn."""
    steps = torch.arange(live.shape[1], device=live.device)
    worth = (discount ** (steps[:, None] - steps).clamp(min=0)).tril()
    returns = (rewards.detach() * live) @ worth
    return -(attended * returns * live).sum(dim=1).mean()


def metric_loss(anchors: Tensor, positives: Tensor, negatives: Tensor) -> Tensor:
    """Equation 5, as the mean over the `anchors` (triplets, n). The others are (triplets, k, n)."""
    near, far = (distances(anchors[:, None], others).mean(dim=1) for others in (positives, negatives))
    return (near + _MARGIN - far).relu().mean()
