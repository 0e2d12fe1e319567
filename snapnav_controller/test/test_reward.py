"""The paper's controllers, which learn from reward alone."""

import pytest
import torch

from snapnav_controller.training.network import STATE, ActorCritic
from snapnav_controller.training.reward import Replay, losses
from snapnav_controller.training.rollout import Rollout


def rollout(robots=1, steps=4, **fields):
    yes = torch.ones(robots, steps, dtype=torch.bool)
    parts = (torch.rand(robots, steps, *shape) for shape in ((3, 64, 64), (4,), (2,)))
    choice, reward = torch.rand(robots, steps, 2), torch.rand(robots, steps)
    return Rollout(torch.zeros(robots, STATE), torch.empty(robots, 0), *parts, ~yes, yes, choice, reward, yes)._replace(
        **fields
    )


def test_an_actors_velocities_span_the_papers_range():
    linear, angular = torch.tensor(ActorCritic(recurrent=True).actions).T
    assert (linear.max(), angular.min(), angular.max()) == pytest.approx((0.3, -0.5236, 0.5236), abs=1e-4)


def test_returns_mix_later_returns_with_values_and_stop_at_a_crash():
    stretch = rollout(
        reward=torch.tensor([[0.1, -1, 0, 0]]),
        goes_on=torch.tensor([[True, False, True, True]]),
        live=torch.tensor([[True, True, False, True]]),
    )
    first = 0.1 + 0.95 * (0.8 * -1 + 0.2 * 2)
    assert stretch.returns(torch.tensor([[1.0, 2, 3, 4]]))[0].tolist() == pytest.approx([first, -1, 3, 4])


def test_the_replay_gives_only_what_was_added_and_drops_the_oldest():
    replay = Replay(rollout(2), rollouts=2)
    for number, expected in ((1, {1}), (2, {1, 2}), (3, {2, 3})):
        replay.add(rollout(2, reward=torch.full((2, 4), float(number))))
        assert set(replay.sample(60).reward.unique().tolist()) == expected


def test_the_actor_climbs_the_critic_and_leaves_it_as_it_is():
    torch.manual_seed(0)
    network, stretch = ActorCritic(recurrent=True), rollout(4)
    outputs = stretch.replay(network).detach()
    before = network.criticise(outputs, network.actor(outputs).tanh()).mean()
    losses(network, stretch)["actor"].backward()
    assert {name.split(".")[0] for name, part in network.named_parameters() if part.grad is not None} == {"actor"}
    torch.optim.SGD(network.actor.parameters(), lr=10).step()
    assert network.criticise(outputs, network.actor(outputs).tanh()).mean() > before


@pytest.mark.parametrize("recurrent", [True, False])
def test_only_rdpg_remembers(recurrent):
    network, stretch = ActorCritic(recurrent), rollout()
    other = stretch._replace(command=torch.cat((1 - stretch.command[:, :1], stretch.command[:, 1:]), 1))
    assert torch.equal(stretch.replay(network)[:, -1], other.replay(network)[:, -1]) != recurrent
