"""The planning networks. Each maps grids (batch, 3, rows, columns), of any size, to scores (batch, 8, rows, columns)
and values (batch, rows, columns)."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from snapnav_planner.grid import MOVES
from snapnav_planner.network import UNREACHED

_NEIGHBOURHOOD = tuple((down, right) for down in (-1, 0, 1) for right in (-1, 0, 1))


def _shifted(values: Tensor, moves: tuple[tuple[int, int], ...], outside: float) -> Tensor:
    """(moves, batch, rows, columns): the value of the cell that each move leads to."""
    padded = F.pad(values, (1, 1, 1, 1), value=outside)
    return torch.stack([padded[:, 1 + down : down - 1 or None, 1 + right : right - 1 or None] for down, right in moves])


class ReportVIN(nn.Module):
    """The report's figure 2 and section 4.2. It cannot tell an unseen cell from an obstacle."""

    def __init__(self) -> None:
        super().__init__()
        self.hidden, self.reward = nn.Linear(2 * 9, 150), nn.Linear(150, 1, bias=False)
        self.from_reward, self.from_value = (nn.Parameter(0.1 * torch.randn(10, 9)) for _ in range(2))
        self.policy = nn.Linear(10, len(MOVES), bias=False)

    def forward(self, grid: Tensor) -> tuple[Tensor, Tensor]:
        # The 3 x 3 convolutions are written as products, which a CPU runs far faster with so few channels.
        patches = torch.cat([_shifted(plane, _NEIGHBOURHOOD, 0) for plane in (grid[:, 0], 10 * grid[:, 2])])
        reward = self.reward(self.hidden(patches.movedim(0, -1)).relu_())[..., 0]
        q = first = torch.tensordot(self.from_reward, _shifted(reward, _NEIGHBOURHOOD, 0), 1)
        for _ in range(20):
            q = first + torch.tensordot(self.from_value, _shifted(q.amax(0), _NEIGHBOURHOOD, 0), 1)
        return self.policy(q.movedim(0, -1)).movedim(-1, 1), q.amax(0)


class GatedVIN(nn.Module):
    """Convolutions give each move's cost and each cell's gate, and values spread from the goal through them.

    The gate sets how soft the maximum over moves is: where cells are unseen, several ways on are worth more than one.
    Every move costs more than that can add, so the best move always climbs, and cannot loop once values have settled.
    """

    def __init__(self, channels: int = 24) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            nn.Conv2d(4, channels, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(channels, channels, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(channels, channels, 3, padding=1),
            nn.ReLU(),
        )
        self.head = nn.Conv2d(channels, len(MOVES) + 1, 1)
        self.shortcut = nn.Conv2d(4, len(MOVES), 3, padding=1)
        self.sharpness = nn.Parameter(torch.zeros(()))

    def forward(self, grid: Tensor, state: Tensor, iterations: int = 16) -> tuple[Tensor, Tensor]:
        cells = torch.cat((grid, 1 - grid[:, :1] - grid[:, 1:2]), 1)  # the fourth channel is the unseen
        features = self.head(self.trunk(cells))
        gate = 0.05 + 0.95 * features[:, -1].sigmoid()
        dearness = (features[:, :-1] + self.shortcut(cells)).movedim(1, 0).contiguous()
        costs = 0.2 + math.log(len(MOVES)) * gate + 300 * (dearness - 5).sigmoid()
        at_goal = grid[:, 2] > 0
        values = state.masked_fill(at_goal, 0)
        for _ in range(iterations):
            q = _shifted(values, MOVES, UNREACHED) - costs
            best = q.detach().amax(0)
            values = (best + gate * ((q - best) / gate).clamp(min=-30).exp().sum(0).log()).masked_fill(at_goal, 0)
        return q.movedim(0, 1), values


class Reactive(nn.Module):
    """For DQN and policy gradients: no planning, only the cells round the agent and where the goal lies from it."""

    REACH = 4

    def __init__(self, width: int = 192) -> None:
        super().__init__()
        self.near = nn.Conv2d(3, width, 2 * self.REACH + 1)
        self.far = nn.Linear(7, width)
        self.rest = nn.Sequential(nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, len(MOVES) + 1))

    def forward(self, grid: Tensor) -> tuple[Tensor, Tensor]:
        goal = grid[:, 2]
        places = torch.stack((torch.ones_like(goal).cumsum(1), torch.ones_like(goal).cumsum(2)), -1)
        offsets = (places * goal[..., None]).sum((1, 2), keepdim=True) - places
        scores, values = self._decide(self.near(F.pad(grid, (self.REACH,) * 4)).movedim(1, -1), offsets)
        return scores.movedim(-1, 1), values

    def at(self, views: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
        """The same for one cell each, from its `views` (batch, 3, 9, 9) and the goal's `offsets` (batch, 2)."""
        return self._decide(F.linear(views.flatten(1), self.near.weight.flatten(1), self.near.bias), offsets)

    def _decide(self, near: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
        steps = offsets.abs().amax(-1, keepdim=True).clamp(min=1)
        far = torch.cat((offsets / steps, offsets.clamp(-2, 2) / 2, offsets / 10, steps / 10), -1)
        outputs = self.rest(near + self.far(far))
        return outputs[..., :-1], outputs[..., -1]
