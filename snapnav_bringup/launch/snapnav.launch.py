"""The commander and the controller."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

CONFIG = Path(get_package_share_directory("snapnav_bringup"), "config")


def nodes(context: LaunchContext) -> list[Node]:
    def text(name: str) -> str:
        return LaunchConfiguration(name).perform(context)

    def flag(name: str) -> bool:
        return IfCondition(LaunchConfiguration(name)).evaluate(context)

    files = [CONFIG / "snapnav.yaml"]
    if text("params_file"):
        files.append(Path(text("params_file")).expanduser())
        if not files[-1].is_file():  # launch would only warn, and the robot would drive with another's dimensions
            raise FileNotFoundError(f"params_file {files[-1]} does not exist")
    parameters = [*files, {"use_sim_time": flag("use_sim_time"), "autostart": flag("autostart")}]
    separate = [("snapnav_commander", "commander"), ("snapnav_controller", "controller")]
    # No node is given a name: in one process, it would rename both.
    return [
        Node(
            package=package,
            executable=executable,
            namespace=text("namespace") or None,
            parameters=parameters,
            output="screen",
        )
        for package, executable in ([("snapnav_bringup", "stack")] if flag("use_composition") else separate)
    ]


def generate_launch_description() -> LaunchDescription:
    arguments = (
        ("namespace", "", "The robot's namespace."),
        ("params_file", "", "Parameters that differ from those of config/snapnav.yaml."),
        ("use_sim_time", "false", "Follow /clock."),
        ("autostart", "true", "Configure and activate the nodes. Turn it off to use a lifecycle manager."),
        ("use_composition", "false", "Run both nodes in one process."),
    )
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=about) for name, default, about in arguments
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])
