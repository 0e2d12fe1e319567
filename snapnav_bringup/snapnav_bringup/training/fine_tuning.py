"""The paper's fine-tuning: a DRQN goes on learning from reward, with a learned commander in the oracle's place."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from snapnav_bringup.training.taught_fleet import TaughtFleet
from snapnav_commander.commander import Observation
from snapnav_commander.commanders import AnyCommander, AnyEncoder, load_encoder, make_commander
from snapnav_commander.encoded_route import encode_route
from snapnav_common.command import Command
from snapnav_common.model import Device, ModelError
from snapnav_common.motion import CONTROL_PERIOD, Pose
from snapnav_common.route import Route
from snapnav_common.training.export import weights_of
from snapnav_common.training.run import Job, Run
from snapnav_controller.policy import load_model
from snapnav_controller.training.network import QNetwork
from snapnav_controller.training.reward import STEPS_PER_UPDATE, learn_from_reward
from snapnav_controller.training.train import export_controller


def fine_tune(job: Job, controller: Path, commander: Path) -> float:
    """Train and export, and return the largest difference between the export and torch."""
    torch.manual_seed(job.seed)
    network, encoder = _drqn_of(controller), load_encoder(commander, Device.CPU)
    run = Run(job, "controller", network, 60 * job.minutes, learning_rate=2e-4)
    learn_from_reward(run, network, _CommandedFleet(run, network, job.seed, encoder))
    return export_controller(job, run, network, STEPS_PER_UPDATE)


def _drqn_of(path: Path) -> QNetwork:
    network, stored = QNetwork(load_model(path).contract.actions), weights_of(path)
    if any(name not in stored or stored[name].shape != own.shape for name, own in network.state_dict().items()):
        raise ModelError(f"{path} was not made by `train controller --method drqn`")
    network.load_state_dict(stored, strict=False)
    return network


class _CommandedFleet(TaughtFleet):
    """The simulator ends an episode at the goal, as in the paper, so a commander's stop goes unheard."""

    DARING = (0.1, 0.1, 0.1)

    def __init__(self, run: Run, network: QNetwork, seed: int, encoder: AnyEncoder) -> None:
        super().__init__(run, network, seed, repeats=2)
        self._encoder, self._time = encoder, 0.0
        self._commanders: dict[int, AnyCommander] = {}

    def _take(self, robot: int, route: Route) -> None:
        self._commanders[robot] = make_commander(
            self._encoder, encode_route(self._encoder, Route(route.name, route.snapshots))
        )

    def _commands(self) -> NDArray[np.int64]:
        self._teach()
        self._time += CONTROL_PERIOD
        commands = []
        for robot, odometry in enumerate(self._env.simulator.sensed_odometry.tolist()):
            if self._first[robot]:
                self._commanders[robot].reset()
            seen = Observation(self._time, self._seen["colour"][robot], Pose(*odometry))
            commands.append(self._commanders[robot].step(seen).command or Command.FORWARD)
        return np.array(commands)
