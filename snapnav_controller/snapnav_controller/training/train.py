"""Training a controller network by the name of its method, and exporting it."""

import torch

from snapnav_common.command import Command
from snapnav_common.model import Device
from snapnav_common.training.export import export
from snapnav_common.training.run import Job, Run
from snapnav_controller.policy import OUTPUTS, ControllerContract, load_model
from snapnav_controller.training.guided import guided_network, learn_guided
from snapnav_controller.training.network import FRAMES, STATE, ActorCritic, QNetwork
from snapnav_controller.training.reward import learn_from_reward


def train(job: Job, method: str) -> float:
    """Train and export, and return the largest difference between the export and torch."""
    torch.manual_seed(job.seed)
    network: QNetwork | ActorCritic
    if method == "guided":
        network = guided_network()
        learn_guided(Run(job, "controller", network, job.minutes * 60, learning_rate=2e-3), network, job.seed)
    else:
        network = QNetwork() if method == "drqn" else ActorCritic(recurrent=method == "rdpg")
        learn_from_reward(Run(job, "controller", network, job.minutes * 60, learning_rate=1e-3), network, job.seed)

    examples = [
        {
            "depth": torch.rand(FRAMES, 64, 64),
            "command": command,
            "velocity": torch.rand(2) / 4,
            "state": torch.rand(STATE) - 0.5,
        }
        for command in torch.eye(len(Command))
    ]
    contract = ControllerContract(actions=network.actions, training_command=job.command)
    return export(network, examples, OUTPUTS, contract, job.output, lambda path: load_model(path, Device.CPU))
