"""The paper's commander: its equations against cases worked out by hand, and how its word becomes a command."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from snapnav_commander.attention import Attention, AttentionCommander
from snapnav_commander.commander import CommanderSettings, Observation
from snapnav_commander.encoded_route import EncodedRoute
from snapnav_commander.teaching.labelling import Segment
from snapnav_commander.training.paper.losses import command_loss, metric_loss, reinforce_loss
from snapnav_commander.training.paper.network import FEATURES, Attending, GuidanceReader, attention
from snapnav_commander.training.paper.train import _labels, _triplets
from snapnav_commander.training.paper.videos import thinned
from snapnav_common.command import Cause, Command
from snapnav_common.motion import Pose
from snapnav_common.route import Route, RouteError, Snapshot

STOP, FORWARD, LEFT, RIGHT = Command


def test_equation_2_prefers_the_nearer_snapshot_and_ignores_spare_slots():
    snapshots = torch.tensor([[[3.0, 4], [0, 4], [0, 0]]])
    commands = torch.tensor([[[0.0, 0, 1, 0], [1, 0, 0, 0], [0, 0, 0, 0]]])
    chances = attention(torch.zeros(1, 1, 2), snapshots, commands).exp()
    assert chances[0, 0].tolist() == pytest.approx([1 / (1 + math.e), math.e / (1 + math.e), 0], abs=1e-5)


@pytest.mark.parametrize(("attending", "used"), [(Attending.SUM, [1, 1, 0]), (Attending.NEAREST, [0, 1, 0])])
def test_hard_attention_reads_one_snapshot_and_allsum_reads_all(attending, used):
    torch.manual_seed(0)
    snapshots = (torch.tensor([[[0.9], [0.2], [0.1]]]) * torch.ones(FEATURES)).requires_grad_()
    commands = torch.tensor([[[0.0, 0, 1, 0], [1, 0, 0, 0], [0, 0, 0, 0]]])
    GuidanceReader(attending)(torch.zeros(1, 1, FEATURES), snapshots, commands)[0].sum().backward()
    assert snapshots.grad[0].any(dim=1).tolist() == used


def test_reinforce_draws_snapshots_by_their_attention_but_only_while_it_learns():
    torch.manual_seed(0)
    snapshots, reader = torch.zeros(1, 2, FEATURES), GuidanceReader(Attending.SAMPLED)
    snapshots[0, :, 0] = torch.tensor([1, 1 + math.log(3)])
    inputs = torch.zeros(1, 2000, FEATURES), snapshots, torch.eye(4)[None, :2]
    assert (reader(*inputs)[1].exp() > 0.5).float().mean() == pytest.approx(0.75, abs=0.03)
    assert reader.eval()(*inputs)[1].exp().min() == pytest.approx(0.75, abs=1e-3)


def test_equation_3_is_the_mean_surprise_of_a_drives_own_frames():
    chances = torch.tensor([[[0.5, 0.25, 0.125, 0.125], [0.25] * 4, [0.97, 0.01, 0.01, 0.01]]])
    loss = command_loss(chances.log(), torch.tensor([[0, 2, 3]]), torch.tensor([[True, True, False]]))
    assert loss.item() == pytest.approx((math.log(2) + math.log(4)) / 2)


def test_equation_4_weighs_each_choice_by_the_rewards_from_then_on():
    attended, rewards = torch.zeros(2, 3, requires_grad=True), torch.tensor([[1.0, 0, 1], [0, 1, 1]])
    reinforce_loss(attended, rewards, torch.tensor([[True] * 3, [True, True, False]]), discount=0.5).backward()
    returns = [[1 + 0.25, 0.5, 1], [0.5, 1, 0]]
    assert attended.grad.numpy() == pytest.approx(-np.array(returns) / 2)


def test_equation_5_is_a_hinge_on_the_mean_distances():
    positives = torch.tensor([[[3.0, 4], [0, 1]], [[0, 1], [1, 0]]])
    negatives = torch.tensor([[[0.0, 2], [3, 0]], [[0, 5], [6, 8]]])
    assert metric_loss(torch.zeros(2, 2), positives, negatives).item() == pytest.approx(
        ((3 + 1 - 2.5) + 0) / 2, abs=1e-4
    )


def test_twenty_frames_bear_a_command_and_negatives_come_from_other_segments():
    cut = [Segment(0, 40, 25, LEFT), Segment(50, 100, 85, STOP)]
    assert _labels(cut, 100).tolist() == [FORWARD] * 15 + [LEFT] * 20 + [FORWARD] * 40 + [STOP] * 20 + [FORWARD] * 5
    near, far = _triplets(torch.arange(100), cut, np.random.default_rng(0))
    for segment, positives, negatives in zip(cut, near.tolist(), far.tolist(), strict=True):
        assert set(positives) <= set(segment.labelled)
        assert set(negatives).isdisjoint(range(segment.begin, segment.end))


@pytest.mark.parametrize("count", [1, 4, 40, 72, 333])
def test_each_frame_is_stood_for_by_one_at_most_two_away(count):
    draws = [thinned(count, np.random.default_rng(seed)) for seed in range(30)]
    for shown, runs in draws:
        assert np.abs(shown[runs] - np.arange(count)).max() <= 2
        assert len(shown) == len(draws[0][0]) <= count / 5 + 2  # so that lessons can be stacked
    assert set(np.concatenate([shown for shown, _ in draws])) == set(range(count))


def commands_along(said, **settings):
    """The decision at each 5 cm, where a network says these commands on these frames."""
    route = Route("r", (Snapshot(b"", LEFT, ahead=2.0), Snapshot(b"", STOP, ahead=1.5)))
    network = SimpleNamespace(
        blank_state=lambda: 0,
        guidance=lambda encoded: (encoded.features, np.eye(4)[[LEFT, STOP]]),
        read=lambda frame, *_: (np.zeros(1), np.eye(4)[said.get(frame, FORWARD)], 0),
    )
    commander = AttentionCommander(network, EncodedRoute(route, np.zeros((2, 1)), None), CommanderSettings(**settings))
    return [commander.step(Observation(0.2 * step, step, Pose(0.05 * step, 0, 0))) for step in range(200)]


def test_a_command_is_timed_from_the_middle_of_the_frames_that_gave_it():
    decisions = commands_along(dict.fromkeys(range(10, 30), LEFT) | dict.fromkeys(range(90, 110), STOP))
    turning = [0.05 * step for step, decision in enumerate(decisions) if decision.command is LEFT]
    assert (turning[0], turning[-1]) == pytest.approx((1 + 2 - 1.5, 1 + 2 - 0.5), abs=0.06)
    stopped = next(step for step, decision in enumerate(decisions) if decision.ended is Cause.NONE)
    assert 0.05 * stopped == pytest.approx(5 + 1.5 - 0.1, abs=0.06)
    assert [decision.fired for decision in decisions if decision.fired is not None] == [0, 1]


def test_stray_words_and_commands_that_the_route_lacks_are_ignored_until_it_is_lost():
    decisions = commands_along(dict.fromkeys(range(0, 200, 8), STOP) | dict.fromkeys(range(33, 55), RIGHT), max_leg=9)
    assert {decision.command for decision in decisions[:180]} == {FORWARD}
    assert decisions[-1].ended is Cause.LOST


def test_a_route_with_more_snapshots_than_a_model_has_slots_is_refused():
    shapes = {"image": (6, 8, 3), "snapshots": (2, 1), "state": (1,)}
    network = Attention(SimpleNamespace(shape=shapes.get, run=lambda *_, **__: [np.zeros(1)]))
    snapshots = (Snapshot(b"", LEFT), Snapshot(b"", LEFT), Snapshot(b"", STOP))
    network.check(Route("fits", snapshots[1:]))
    with pytest.raises(RouteError, match="has 3 snapshots, and this model takes 2"):
        network.check(Route("long", snapshots))
