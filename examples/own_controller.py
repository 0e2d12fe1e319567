"""Make a controller of your own from a torch module: `python own_controller.py mine.onnx`.

Then `snapnav bench --controller mine.onnx`, or give the file to the controller node as `model`. The guard still has the
last word.
"""

import sys
from pathlib import Path

import torch
from torch import Tensor

from snapnav_common.command import Command
from snapnav_common.motion import Velocity
from snapnav_common.training.export import export
from snapnav_controller.policy import OUTPUTS, ControllerContract, load_model

ACTIONS = (Velocity(0.3, 0.0), Velocity(0.15, 0.52), Velocity(0.15, -0.52))


class Reflex(torch.nn.Module):
    """Steers away from the nearer side, and leans to the side of the command. Yours would be trained."""

    def forward(self, depth: Tensor, command: Tensor, velocity: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        nearness = depth[-1, 24:32]  # the newest frame, just over the horizon
        nearness = nearness + (nearness == 0)  # what was not measured may be very near
        lean = 0.8 * state + 0.2 * (command[Command.LEFT] - command[Command.RIGHT])
        leftward = nearness[:, 32:].mean() - nearness[:, :32].mean() + 0.3 * lean - 0.1 * velocity[1]
        return torch.cat((torch.full_like(leftward, 0.1), leftward, -leftward)), lean


def main(output: str = "mine.onnx") -> None:
    example = {
        "depth": torch.rand(1, 64, 64),
        "command": torch.eye(len(Command))[Command.LEFT],
        "velocity": torch.zeros(2),
        "state": torch.zeros(1),
    }
    # This adds the contract to the file, loads that as a robot would, and holds it against torch.
    export(Reflex(), [example], OUTPUTS, ControllerContract(actions=ACTIONS), Path(output), load_model)


if __name__ == "__main__":
    main(*sys.argv[1:2])
