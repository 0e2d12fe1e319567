"""Training the recurrent Q-network on the paper's reward, guided by an expert on the states that the network itself
reaches."""

import torch
from torch import Tensor
from torch.nn import functional

from snapnav_common.command import Command
from snapnav_common.model import Device
from snapnav_common.training.export import export
from snapnav_common.training.precision import mixed_precision
from snapnav_common.training.run import Job, Run
from snapnav_controller.policy import OUTPUTS, ControllerContract, load_model
from snapnav_controller.training.network import ACTIONS, ADVANTAGE_SCALE, FRAMES, STATE, QNetwork
from snapnav_controller.training.rollout import Fleet, Rollout

_ROBOTS = 192
_STEPS = 40
_ROBOTS_PER_UPDATE = 24


def train(job: Job) -> float:
    """Train and export, and return the largest difference between the export and torch."""
    torch.manual_seed(job.seed)
    network = QNetwork()
    run = Run(job, "controller", network, job.minutes * 60, learning_rate=2e-3)
    fleet = Fleet(_ROBOTS, _STEPS, job.seed + (run.updates << 32))  # a resumed run must not meet the same worlds again
    for spent in run.rounds():
        rollout = fleet.drive(network, expert_share=max(0.0, 1 - 10 * spent))
        for first in range(0, _ROBOTS, _ROBOTS_PER_UPDATE):
            run.update(**_losses(network, rollout, slice(first, first + _ROBOTS_PER_UPDATE)))
        while fleet.successes:
            run.note(success=fleet.successes.pop())

    examples = [
        {
            "depth": torch.rand(FRAMES, 64, 64),
            "command": command,
            "velocity": torch.rand(2) / 4,
            "state": torch.rand(STATE) - 0.5,
        }
        for command in torch.eye(len(Command))
    ]
    contract = ControllerContract(actions=ACTIONS, training_command=job.command)
    return export(network, examples, OUTPUTS, contract, job.output, lambda path: load_model(path, Device.CPU))


def _losses(network: QNetwork, rollout: Rollout, robots: slice) -> dict[str, Tensor]:
    inputs = (tensor[robots].flatten(0, 1) for tensor in (rollout.depth, rollout.command, rollout.velocity))
    with mixed_precision():
        embedded = network.embed(*inputs).unflatten(0, (-1, _STEPS))
    state, outputs = rollout.state[robots], []
    steps = (tensor.unbind(1) for tensor in (embedded, rollout.velocity[robots], rollout.first[robots]))
    for step, velocity, first in zip(*steps, strict=True):
        output, state = network.recall(step, velocity, state * ~first[:, None])
        outputs.append(output)
    live = rollout.live[robots]
    values = network.values(torch.stack(outputs, dim=1))[live]
    taken = values.gather(1, rollout.action[robots][live][:, None])[:, 0]
    return {
        "temporal_difference": functional.smooth_l1_loss(taken, rollout.returns[robots][live]),
        "expert": functional.cross_entropy(values / ADVANTAGE_SCALE, rollout.expert[robots][live]),
    }
