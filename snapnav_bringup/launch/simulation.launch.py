"""The commander, the controller and a simulated Turtlebot2. It also takes the arguments of snapnav.launch.py."""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from snapnav_bringup.ros.discovery import limit_discovery


def simulator(context: LaunchContext) -> list[Node]:
    def text(name: str) -> str:
        return LaunchConfiguration(name).perform(context)

    world = {
        "suite": text("suite"),
        **({"map": ParameterValue(text("map"), value_type=str)} if text("map") else {}),
        "seed": int(text("seed")),
        "real_time_factor": float(text("real_time_factor")),
        "publish_clock": IfCondition(LaunchConfiguration("use_sim_time")).evaluate(context),
    }
    parameters = [Path(text("params_file")).expanduser(), world] if text("params_file") else [world]
    return [
        Node(
            package="snapnav_sim",
            executable="simulator",
            namespace=text("namespace") or None,
            parameters=parameters,
            output="screen",
        )
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("use_sim_time", default_value="true", description="Publish and follow /clock."),
            DeclareLaunchArgument("suite", default_value="paper", description="The kind of world."),
            DeclareLaunchArgument("seed", default_value="0", description="Which world."),
            DeclareLaunchArgument(
                "map", default_value="", description="For the building suite: a map_server YAML file."
            ),
            DeclareLaunchArgument(
                "real_time_factor", default_value="1.0", description="Simulated seconds per real one."
            ),
            DeclareLaunchArgument(
                "robot", default_value="generic", choices=["generic"], description="The simulator has these topics."
            ),
            GroupAction(
                [
                    *limit_discovery(),
                    IncludeLaunchDescription(str(Path(__file__).with_name("snapnav.launch.py"))),
                    OpaqueFunction(function=simulator),
                ]
            ),
        ]
    )
