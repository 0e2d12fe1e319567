"""The paper's controller (its figure 2): depth convolutions, command and action embeddings and a GRU, under Q-values or
under an actor and a critic."""

import torch
from torch import Tensor, nn

from snapnav_common.command import Command
from snapnav_common.motion import MAX_SPEED, MAX_TURN_RATE, PAPER_ACTIONS, Velocity

FRAMES = 3
STATE = 256
PAPER_CHANNELS = (4, 16, 32)
ADVANTAGE_SCALE = 0.02
"""One step moves the return by a few centimetres at most, so advantages are learned in units of this size."""


class Network(nn.Module):
    """What every method shares. A subclass gives a value to each of its `actions`."""

    actions: tuple[Velocity, ...]

    def __init__(self, channels: tuple[int, int, int], recurrent: bool, told: int = len(Command)) -> None:
        super().__init__()
        first, second, third = channels
        self.depth = nn.Sequential(
            nn.Conv2d(FRAMES, first, 4, 4), nn.ReLU(),
            nn.Conv2d(first, second, 3, 2, 1), nn.ReLU(),
            nn.Conv2d(second, third, 3, 2, 1), nn.ReLU(),
            nn.Flatten(), nn.Linear(third * 4 * 4, 128), nn.LayerNorm(128), nn.ReLU(),
        )  # fmt: skip
        self.command = nn.Linear(told, 64)
        self.velocity = nn.Linear(2, 64)
        self.memory = nn.GRUCell(128 + 64, STATE) if recurrent else nn.Linear(128 + 64, STATE)
        with torch.no_grad():
            # Start with a long memory: a junction has left the view twenty steps before the turn into it.
            if isinstance(self.memory, nn.GRUCell):
                self.memory.bias_hh[STATE : 2 * STATE] = torch.linspace(-1, 3, STATE)
            # Nearness is positive and varies little, so the first filters start centred and strong.
            filters = self.get_parameter("depth.0.weight")
            filters.copy_(8 * (filters - 0.7 * filters.mean(dim=(1, 2, 3), keepdim=True)))

    def listen(self, command: Tensor, route: Tensor) -> Tensor:
        """What `embed` takes for the command, from a Rollout's. A network with no commander reads the route here."""
        return command

    def embed(self, depth: Tensor, command: Tensor, velocity: Tensor) -> Tensor:
        """(batch, FRAMES, 64, 64), (batch, 4) and (batch, 2) to the GRU's input."""
        orders = self.command(2 * command) + self.velocity(velocity / velocity.new_tensor((MAX_SPEED, MAX_TURN_RATE)))
        return torch.cat((self.depth(depth).float(), orders.float()), dim=-1)

    def recall(self, embedded: Tensor, velocity: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """The GRU's output and the state to carry on. Standing leaves that as it is, so a wait cannot wear a command
        away."""
        output = self.memory(embedded, state) if isinstance(self.memory, nn.GRUCell) else self.memory(embedded).tanh()
        return output, torch.where(velocity.abs().sum(dim=-1, keepdim=True) > 0, output, state)

    def values(self, output: Tensor) -> Tensor:
        """(..., actions), of which the robot takes the highest."""
        raise NotImplementedError

    def forward(self, depth: Tensor, command: Tensor, velocity: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """One step of one robot, as ControllerContract describes it."""
        output, state = self.recall(self.embed(depth[None], command[None], velocity[None]), velocity[None], state[None])
        return self.values(output[0]), state[0]


class QNetwork(Network):
    def __init__(
        self,
        actions: tuple[Velocity, ...] = PAPER_ACTIONS,
        channels: tuple[int, int, int] = PAPER_CHANNELS,
        told: int = len(Command),
    ) -> None:
        super().__init__(channels, True, told)
        self.actions, self.head = actions, _head(STATE, 1 + len(actions))

    def values(self, output: Tensor) -> Tensor:
        """Q-values, as a state's value plus each action's advantage."""
        parts: Tensor = self.head(output)
        advantages = parts[..., 1:]
        return parts[..., :1] + ADVANTAGE_SCALE * (advantages - advantages.amax(dim=-1, keepdim=True))


class ActorCritic(Network):
    """An `effort` (..., 2) runs from -1 to 1 over the paper's range of each part of a velocity.

    A model file chooses among listed actions, so it gets a fine lattice, and takes the nearest to the actor's.
    """

    def __init__(self, recurrent: bool) -> None:
        super().__init__(PAPER_CHANNELS, recurrent)
        self.actor, self.worth, self.advantage = _head(STATE, 2), _head(STATE, 1), _head(STATE + 2, 1)
        self.lattice = nn.Buffer(torch.cartesian_prod(torch.linspace(-1, 1, 7), torch.linspace(-1, 1, 21)))
        self.actions = tuple(
            Velocity(*pair) for pair in self.velocity_of(self.lattice).double().round(decimals=4).tolist()
        )

    @staticmethod
    def velocity_of(effort: Tensor) -> Tensor:
        return (effort + effort.new_tensor((1, 0))) * effort.new_tensor((MAX_SPEED / 2, MAX_TURN_RATE))

    def criticise(self, output: Tensor, effort: Tensor) -> Tensor:
        """Q-values (...)."""
        advantage = self.advantage(torch.cat((output, 4 * effort), dim=-1))
        return (self.worth(output) + 5 * ADVANTAGE_SCALE * advantage)[..., 0]

    def values(self, output: Tensor) -> Tensor:
        return -(self.actor(output).tanh()[..., None, :] - self.lattice).square().sum(dim=-1)


def _head(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, outputs))
