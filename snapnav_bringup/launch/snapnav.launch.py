"""The commander and the controller; the planner and a depth estimator if asked for; a robot's hazard adapter."""

from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from snapnav_bringup.robots import COLOUR, DEPTH, DEPTH_INFO, ROBOTS

CONFIG = Path(get_package_share_directory("snapnav_bringup"), "config")
TOPICS = {
    "color_topic": (COLOUR, "The colour image, without a transport's suffix."),
    "depth_topic": (DEPTH, "The depth image, without a transport's suffix."),
    "depth_info_topic": (DEPTH_INFO, "The depth camera's CameraInfo, if it is not camera_info beside the image."),
    "scan_topic": ("scan", "A lidar's LaserScan, for a node whose range_sensor is scan."),
    "odom_topic": ("odom", "The base's odometry."),
    "cmd_vel_topic": ("cmd_vel", "Where the base takes its velocity."),
}


def nodes(context: LaunchContext) -> list[Node]:
    def text(name: str) -> str:
        return LaunchConfiguration(name).perform(context)

    def flag(name: str) -> bool:
        return IfCondition(LaunchConfiguration(name)).evaluate(context)

    def node(package: str, executable: str, **options: Any) -> Node:
        # No node is given a name: in one process, it would rename both.
        namespace = text("namespace") or None
        return Node(package=package, executable=executable, namespace=namespace, output="screen", **options)

    robot = ROBOTS[text("robot")]
    files = [CONFIG / "snapnav.yaml", CONFIG / "robots" / f"{text('robot')}.yaml"]
    if text("params_file"):
        files.append(Path(text("params_file")).expanduser())
        if not files[-1].is_file():  # launch would only warn, and the robot would drive with another's dimensions
            raise FileNotFoundError(f"params_file {files[-1]} does not exist")
    overrides: dict[str, Any] = {"use_sim_time": flag("use_sim_time"), "autostart": flag("autostart")}
    if text("image_transport"):
        overrides["image_transport"] = text("image_transport")
    remappings = robot.remappings({topic: text(argument) for argument, (topic, _) in TOPICS.items()})

    separate = [("snapnav_commander", "commander"), ("snapnav_controller", "controller")]
    executables = [("snapnav_bringup", "stack")] if flag("use_composition") else separate
    # A long search must not hold up the controller's watchdog, so the planner is never composed with it.
    executables += [("snapnav_planner", "planner")] if flag("planner") else []
    started = [
        node(package, executable, parameters=[*files, overrides], remappings=remappings)
        for package, executable in executables
    ]
    if text("depth_model"):
        model = {"model": ParameterValue(text("depth_model"), value_type=str)}  # or launch would read it as YAML
        parameters = [*files, overrides, model]
        started.append(node("snapnav_controller", "depth", parameters=parameters, remappings=remappings))
    return [*started, node("snapnav_bringup", robot.adapter)] if robot.adapter else started


def generate_launch_description() -> LaunchDescription:
    arguments = (
        ("robot", "generic", "The profile: the robot's topics and dimensions.", list(ROBOTS)),
        ("namespace", "", "The robot's namespace.", None),
        ("params_file", "", "Parameters that differ from those of config/snapnav.yaml and the profile.", None),
        ("use_sim_time", "false", "Follow /clock.", None),
        ("autostart", "true", "Configure and activate the nodes. Turn it off to use a lifecycle manager.", None),
        ("use_composition", "false", "Run the commander and the controller in one process.", None),
        ("planner", "false", "Also run the planner, which drives to a position.", None),
        ("depth_model", "", "With no depth camera: the model that estimates depth from colour.", None),
        ("image_transport", "", "Of both cameras. Empty means the profile's.", ["", "raw", "compressed"]),
        *((name, "", f"{about} Empty means the profile's.", None) for name, (_, about) in TOPICS.items()),
    )
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=about, choices=choices)
        for name, default, about, choices in arguments
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])
