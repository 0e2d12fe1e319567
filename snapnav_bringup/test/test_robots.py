from pathlib import Path

import pytest
import yaml

from snapnav_bringup.hazards import ALARMS
from snapnav_bringup.robots import COLOUR, COLOUR_INFO, DEPTH, DEPTH_INFO, ROBOTS
from snapnav_commander.ros.node import CommanderNodeSettings
from snapnav_controller.ros.depth import DepthNodeSettings
from snapnav_controller.ros.node import ControllerNodeSettings
from snapnav_planner.ros.node import PlannerNodeSettings

PACKAGE = Path(__file__).parent.parent
SETTINGS = {
    "/**/commander": CommanderNodeSettings,
    "/**/controller": ControllerNodeSettings,
    "/**/depth": DepthNodeSettings,
    "/**/planner": PlannerNodeSettings,
}


def profile(robot):
    sections = yaml.safe_load((PACKAGE / "config/robots" / f"{robot}.yaml").read_text())
    return {heading: section["ros__parameters"] for heading, section in sections.items()}


def test_every_profile_has_both_topics_and_parameters():
    assert {path.stem for path in (PACKAGE / "config/robots").iterdir()} == ROBOTS.keys()


@pytest.mark.parametrize("robot", ROBOTS)
def test_a_profile_sets_only_real_parameters_within_their_ranges(robot):
    for heading, values in profile(robot).items():
        assert values.keys() <= SETTINGS[heading].model_fields.keys()
        assert SETTINGS[heading](**values).model_dump(include=set(values)) == values


@pytest.mark.parametrize("robot", sorted(ROBOTS.keys() - {"generic"}))
def test_a_real_robot_does_not_drive_without_its_safety_sensors(robot):
    assert profile(robot)["/**/controller"]["require_bumper"]
    assert ROBOTS[robot].adapter or set(ALARMS) <= ROBOTS[robot].topics.keys()


@pytest.mark.parametrize("robot", ROBOTS)
def test_a_profiles_topics_follow_the_namespace(robot):
    assert [topic for _, topic in ROBOTS[robot].remappings({}) if topic.startswith("/")] == []


def test_the_generic_robot_keeps_the_default_names():
    assert ROBOTS["generic"].remappings({COLOUR: "", "odom": ""}) == []


@pytest.mark.parametrize(
    ("image", "info"),
    [("/d435/depth/image_rect_raw", "/d435/depth/camera_info"), ("depth", "camera_info"), ("/depth", "/camera_info")],
)
def test_camera_info_is_looked_for_beside_the_chosen_image(image, info):
    topics = dict(ROBOTS["turtlebot4"].remappings({DEPTH: image, DEPTH_INFO: ""}))
    assert (topics[DEPTH], topics[DEPTH_INFO]) == (image, info)
    assert topics[COLOUR_INFO] == "oakd/rgb/preview/camera_info"


def test_a_chosen_camera_info_is_kept():
    assert dict(ROBOTS["generic"].remappings({DEPTH: "a/image", DEPTH_INFO: "b/info"}))[DEPTH_INFO] == "b/info"


def test_the_bridge_carries_just_what_the_turtlebot2_profile_uses_and_in_stock_types():
    bridged = yaml.safe_load((PACKAGE / "ros1/snapnav_turtlebot2/bridge.yaml").read_text())["topics"]
    suffixes = {COLOUR: "/compressed", DEPTH: "/compressedDepth"}
    used = {f"/{topic}{suffixes.get(name, '')}" for name, topic in ROBOTS["turtlebot2"].remappings({"odom": "odom"})}
    assert {entry["topic"] for entry in bridged} == used
    assert {entry["type"].split("/")[0] for entry in bridged} == {
        "geometry_msgs",
        "nav_msgs",
        "sensor_msgs",
        "std_msgs",
    }
