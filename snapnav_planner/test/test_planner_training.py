import numpy as np
import pytest
import torch
import torch.nn.functional as F

from snapnav_common.training.run import Job
from snapnav_planner.grid import MOVES
from snapnav_planner.grids.maps import draw_tasks
from snapnav_planner.grids.task import Task, Walk
from snapnav_planner.network import UNREACHED, Plan, encode, load_model, plan
from snapnav_planner.training.imitation import regrets_of
from snapnav_planner.training.networks import GatedVIN, Reactive, ReportVIN
from snapnav_planner.training.train import train

(TASK,) = draw_tasks(16, 4)
GRID = torch.from_numpy(encode(Walk(TASK).known, TASK.goal))[None]


@pytest.mark.parametrize("method", ["vin", "vin-report", "dqn", "pg"])
def test_each_method_exports_a_model_that_matches_torch_and_takes_another_size(tmp_path, method):
    (job := Job(0.02, tmp_path / "new.onnx", tmp_path / "new.run", command="the command")).claim()
    assert train(job, method, size=8) < 1e-3
    model = load_model(job.output)
    assert plan(model, Walk(TASK).known[:, :13], (3, 3)).scores.shape == (8, 16, 13)
    assert (model.contract.training_command, len(model.contract.curve) > 1) == ("the command", True)


def test_the_reports_network_is_the_convolutions_that_it_describes():
    network = ReportVIN()
    hidden = F.conv2d(
        GRID[:, ::2] * torch.tensor([1, 10.0])[:, None, None],
        network.hidden.weight.view(150, 2, 3, 3),
        network.hidden.bias,
        padding=1,
    )
    reward = F.conv2d(hidden.relu(), network.reward.weight[..., None, None])
    kernels = torch.stack((network.from_reward, network.from_value), 1).view(10, 2, 3, 3)
    value = torch.zeros_like(reward)
    for _ in range(1 + 20):
        q = F.conv2d(torch.cat((reward, value), 1), kernels, padding=1)
        value = q.amax(1, keepdim=True)
    torch.testing.assert_close(
        network(GRID)[0], F.conv2d(q, network.policy.weight[..., None, None]), atol=1e-4, rtol=1e-4
    )


def test_even_an_untrained_gated_network_cannot_loop():
    with torch.no_grad():
        scores, values = GatedVIN()(GRID, torch.full((1, 16, 16), UNREACHED), iterations=100)
    untrained, open_ground = Plan(scores[0].numpy(), values[0].numpy()), np.zeros((16, 16), np.int8)
    assert all(untrained.path(open_ground, start, TASK.goal) for start in np.ndindex(16, 16))


def test_a_baseline_decides_the_same_for_one_cell_as_for_all():
    network, (row, column) = Reactive(), TASK.start
    view = F.pad(GRID, (4,) * 4)[..., row : row + 9, column : column + 9]
    offset = torch.tensor([TASK.goal]) - torch.tensor([TASK.start])
    torch.testing.assert_close(network.at(view, offset.float())[0], network(GRID)[0][..., row, column])


def test_regret_is_the_steps_that_a_move_loses():
    free = np.pad(np.ones((3, 4), bool), 1)
    free[1:3, 3] = False
    regrets = dict(zip(MOVES, regrets_of(Task(free, (2, 2), (1, 4)))[2, 2].tolist(), strict=True))
    assert (regrets[1, 1], regrets[1, 0], regrets[-1, 0], regrets[0, 1]) == (0, 1, 2, 12)
