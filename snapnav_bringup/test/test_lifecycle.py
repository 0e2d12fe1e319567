from pathlib import Path

import pytest
import yaml
from rig import corridor, until

from snapnav_commander import matcher
from snapnav_commander.ros.node import CommanderNodeSettings
from snapnav_common.command import Cause
from snapnav_controller import policy
from snapnav_controller.ros.depth import DepthNodeSettings
from snapnav_controller.ros.node import ControllerNodeSettings
from snapnav_planner.ros.node import PlannerNodeSettings

NODES = ["commander", "controller"]


@pytest.mark.parametrize("node", NODES)
def test_an_invalid_transition_is_refused_and_the_node_stays_usable(make_rig, node):
    rig = make_rig(active=False)
    assert not any(rig.change(node, transition) for transition in (3, 99, "activate", "fly"))
    assert rig.state(node) == "unconfigured"
    assert rig.change(node, 1)


@pytest.mark.parametrize(("node", "other"), [("commander", policy.DRQN_MODEL), ("controller", matcher.DEFAULT_MODEL)])
def test_a_missing_or_wrong_model_fails_to_configure_with_the_reason(make_rig, node, other):
    rig = make_rig(active=False)
    for model, words in (
        ("nowhere.onnx", "cannot read the model nowhere.onnx"),
        (other, f"not a {node} model"),
        (__file__, "not an ONNX file"),
    ):
        assert rig.set(node, "model", str(model)).successful
        assert not rig.change(node, "configure")
        assert words in rig.nodes[node].failure
    assert rig.set(node, "model", "").successful
    assert rig.change(node, "configure")


def test_a_bad_value_at_start_up_is_named_and_can_be_mended(make_rig):
    rig = make_rig(active=False, max_speed=3.0)
    assert not rig.change("controller", "configure")
    assert "max_speed is 3.0" in rig.nodes["controller"].failure
    assert rig.set("controller", "max_speed", 0.2).successful
    assert rig.change("controller", "configure")


def test_a_goal_to_an_inactive_commander_ends_at_once_and_the_stack_drives_after_a_full_cycle(rig):
    assert all(rig.change(node, step) for step in ("deactivate", "cleanup") for node in NODES)
    assert rig.ending(rig.send())[0] is Cause.NOT_ACTIVE
    rig.activate()
    assert not rig.drive().ending.done()


def test_speed_clearance_and_patience_change_live_within_their_ranges(make_rig):
    rig = make_rig(corridor(width=1.0))
    goal = rig.drive()
    for name, value in (
        ("max_speed", 5.0),
        ("max_speed", "fast"),
        ("clearance", 0.0),
        ("patience", float("nan")),
        ("robot_radius", 0.1),
    ):
        result = rig.set("controller", name, value)
        assert not result.successful
        assert name in result.reason
    assert rig.set("controller", "max_speed", 0.08).successful
    until(lambda: rig.robot.velocities[-1][1].linear == pytest.approx(0.08))
    assert rig.set("controller", "patience", 1).successful
    assert rig.set("controller", "clearance", 0.5).successful
    assert rig.ending(goal)[0] is Cause.BLOCKED


@pytest.mark.parametrize(
    ("node", "settings"),
    [
        ("commander", CommanderNodeSettings),
        ("controller", ControllerNodeSettings),
        ("planner", PlannerNodeSettings),
        ("depth", DepthNodeSettings),
    ],
)
def test_the_parameter_file_lists_every_default(node, settings):
    listed = yaml.safe_load((Path(__file__).parents[1] / "config/snapnav.yaml").read_text())[f"/**/{node}"][
        "ros__parameters"
    ]
    assert listed == settings().model_dump(exclude={"autostart"})
