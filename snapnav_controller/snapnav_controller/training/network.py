"""The paper's controller (its figure 2): depth convolutions, command and action embeddings, a GRU, and Q-values."""

import torch
from torch import Tensor, nn

from snapnav_common.command import Command
from snapnav_common.motion import MAX_SPEED, MAX_TURN_RATE, PAPER_ACTIONS, STILL

ACTIONS = (*PAPER_ACTIONS, STILL)
"""The paper's three all advance, which leaves a robot no way to wait for a person."""

FRAMES = 3
STATE = 256
ADVANTAGE_SCALE = 0.02
"""One step moves the return by a few centimetres at most, so advantages are learned in units of this size."""


class QNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.depth = nn.Sequential(
            nn.Conv2d(FRAMES, 16, 4, 4), nn.ReLU(),
            nn.Conv2d(16, 32, 3, 2, 1), nn.ReLU(),
            nn.Conv2d(32, 32, 3, 2, 1), nn.ReLU(),
            nn.Flatten(), nn.Linear(32 * 4 * 4, 128), nn.LayerNorm(128), nn.ReLU(),
        )  # fmt: skip
        self.command = nn.Linear(len(Command), 64)
        self.velocity = nn.Linear(2, 64)
        self.memory = nn.GRUCell(128 + 64, STATE)
        self.head = nn.Sequential(nn.Linear(STATE, 128), nn.ReLU(), nn.Linear(128, 1 + len(ACTIONS)))
        # Start with a long memory: a junction has left the view twenty steps before the turn into it.
        with torch.no_grad():
            self.memory.bias_hh[STATE : 2 * STATE] = torch.linspace(-1, 3, STATE)
            # Nearness is positive and varies little, so the first filters start centred and strong.
            filters = self.get_parameter("depth.0.weight")
            filters.copy_(8 * (filters - 0.7 * filters.mean(dim=(1, 2, 3), keepdim=True)))

    def embed(self, depth: Tensor, command: Tensor, velocity: Tensor) -> Tensor:
        """(batch, FRAMES, 64, 64), (batch, 4) and (batch, 2) to the GRU's input."""
        orders = self.command(2 * command) + self.velocity(velocity / velocity.new_tensor((MAX_SPEED, MAX_TURN_RATE)))
        return torch.cat((self.depth(depth).float(), orders.float()), dim=-1)

    def recall(self, embedded: Tensor, velocity: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """The GRU's output and the state to carry on. Standing leaves that as it is, so a wait cannot wear a command
        away."""
        output = self.memory(embedded, state)
        return output, torch.where(velocity.abs().sum(dim=-1, keepdim=True) > 0, output, state)

    def values(self, state: Tensor) -> Tensor:
        """Q-values (..., actions), as a state's value plus each action's advantage."""
        output: Tensor = self.head(state)
        advantages = output[..., 1:]
        return output[..., :1] + ADVANTAGE_SCALE * (advantages - advantages.amax(dim=-1, keepdim=True))

    def forward(self, depth: Tensor, command: Tensor, velocity: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """One step of one robot, as ControllerContract describes it."""
        output, state = self.recall(self.embed(depth[None], command[None], velocity[None]), velocity[None], state[None])
        return self.values(output[0]), state[0]
