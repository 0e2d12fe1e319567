"""ros1_bridge and SnapNav, for a Turtlebot2 on ROS 1. It also takes the arguments of snapnav.launch.py."""

from pathlib import Path

from ament_index_python.packages import PackageNotFoundError, get_package_prefix
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, IncludeLaunchDescription, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration


def bridge(context: LaunchContext) -> list[ExecuteProcess]:
    if any(context.launch_configurations.get(name, "").strip("/") for name in ("namespace", "ros_namespace")):
        raise ValueError("the bridge has no namespace: give each Turtlebot2 a ROS_DOMAIN_ID of its own")
    if not context.environment.get("ROS_MASTER_URI"):
        raise ValueError("set ROS_MASTER_URI to the Turtlebot2's, as in docs/turtlebot2.md")
    try:
        program = Path(get_package_prefix("ros1_bridge"), "lib", "ros1_bridge", "parameter_bridge")
    except PackageNotFoundError:
        raise FileNotFoundError("source ros1_bridge (docs/turtlebot2.md), or give bridge:=false") from None
    # Not a Node, whose --ros-args the bridge aborts on. Under any other name it would also echo its own messages.
    return [ExecuteProcess(cmd=[str(program)], output="screen")]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("bridge", default_value="true", description="Run ros1_bridge on this computer."),
            OpaqueFunction(function=bridge, condition=IfCondition(LaunchConfiguration("bridge"))),
            IncludeLaunchDescription(
                str(Path(__file__).with_name("snapnav.launch.py")), launch_arguments={"robot": "turtlebot2"}.items()
            ),
        ]
    )
