"""Training a controller network by the name of its method, and exporting it."""

import torch

from snapnav_common.command import Command
from snapnav_common.model import Device
from snapnav_common.training.export import export
from snapnav_common.training.run import Job, Run
from snapnav_controller.policy import OUTPUTS, ControllerContract, load_model
from snapnav_controller.training import guided, reward
from snapnav_controller.training.guided import guided_network, learn_guided
from snapnav_controller.training.network import FRAMES, STATE, ActorCritic, Network, QNetwork
from snapnav_controller.training.reward import ExploringFleet, learn_from_reward


def train(job: Job, method: str) -> float:
    """Train and export, and return the largest difference between the export and torch."""
    torch.manual_seed(job.seed)
    network: QNetwork | ActorCritic
    if method == "guided":
        network = guided_network()
        learn_guided(run := Run(job, "controller", network, job.minutes * 60, learning_rate=2e-3), network, job.seed)
    else:
        network = QNetwork() if method == "drqn" else ActorCritic(recurrent=method == "rdpg")
        run = Run(job, "controller", network, job.minutes * 60, learning_rate=1e-3)
        learn_from_reward(run, network, ExploringFleet(run, network, job.seed))
    return export_controller(job, run, network, (guided if method == "guided" else reward).STEPS_PER_UPDATE)


def export_controller(job: Job, run: Run, network: Network, steps_per_update: int) -> float:
    examples = [
        {
            "depth": torch.rand(FRAMES, 64, 64),
            "command": command,
            "velocity": torch.rand(2) / 4,
            "state": torch.rand(STATE) - 0.5,
        }
        for command in torch.eye(len(Command))
    ]
    curve = run.curve("updates", "success", "reward")
    curve["steps"] = [updates * steps_per_update for updates in curve.pop("updates")]
    contract = ControllerContract(actions=network.actions, training_command=job.command, curve=curve)
    return export(network, examples, OUTPUTS, contract, job.output, lambda path: load_model(path, Device.CPU))
