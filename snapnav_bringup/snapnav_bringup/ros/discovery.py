"""Keeping a launched simulation away from real robots."""

from launch import Action
from launch.actions import DeclareLaunchArgument, SetEnvironmentVariable, UnsetEnvironmentVariable
from launch.conditions import IfCondition
from launch.substitutions import EqualsSubstitution, LaunchConfiguration


def limit_discovery() -> list[Action]:
    """For the start of a group. Named peers and a discovery server are reached whatever the range."""
    reach = LaunchConfiguration("discovery_range")
    local = IfCondition(EqualsSubstitution(reach, "LOCALHOST"))
    return [
        DeclareLaunchArgument(
            "discovery_range",
            default_value="LOCALHOST",
            choices=["LOCALHOST", "SUBNET"],
            description="SUBNET lets other computers watch, and a real robot there hear cmd_vel.",
        ),
        SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", reach),
        *(UnsetEnvironmentVariable(name, condition=local) for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER")),
    ]
