"""The commander, the controller and a Turtlebot2 in Gazebo. It also takes the arguments of snapnav.launch.py."""

import atexit
import os
import shlex
import shutil
import tempfile
from functools import partial
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    SetEnvironmentVariable,
)
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.utilities import prefix_namespace

from snapnav_bringup.robots import COLOUR, COLOUR_INFO, DEPTH
from snapnav_bringup.ros.discovery import limit_discovery
from snapnav_sim.gazebo.sdf import export_world
from snapnav_sim.gazebo.turtlebot import Gazebo, Turtlebot
from snapnav_sim.suites import suite_named
from snapnav_sim.textures import Textures
from snapnav_sim.world import Split

BRIDGED = (
    "/clock@rosgraph_msgs/msg/Clock[gz.msgs.Clock",
    "cmd_vel@geometry_msgs/msg/Twist]gz.msgs.Twist",
    "odom@nav_msgs/msg/Odometry[gz.msgs.Odometry",
    "contacts@ros_gz_interfaces/msg/Contacts[gz.msgs.Contacts",
    "kinect/image@sensor_msgs/msg/Image[gz.msgs.Image",
    "kinect/camera_info@sensor_msgs/msg/CameraInfo[gz.msgs.CameraInfo",
)
BRIDGES = {"gz_bridge": BRIDGED, "gz_depth_bridge": ("kinect/depth_image@sensor_msgs/msg/Image[gz.msgs.Image",)}
"""Colour and depth together overflow the 512 KiB of shared memory that Fast DDS gives a process, and lose frames."""
RENAMED = [("kinect/image", COLOUR), ("kinect/depth_image", DEPTH), ("kinect/camera_info", COLOUR_INFO)]
OFF_THE_NETWORK = dict.fromkeys(("GZ_IP", "IGN_IP", "GAZEBO_IP"), "127.0.0.1") | {"GAZEBO_MODEL_DATABASE_URI": ""}


def include(package: str, file: str, **arguments: str) -> Action:
    """In a scope of its own, as its arguments' names may be ours too."""
    path = Path(get_package_share_directory(package), "launch", file)
    return GroupAction([IncludeLaunchDescription(str(path), launch_arguments=arguments.items())])


def gazebo(context: LaunchContext) -> list[Action]:
    def text(name: str) -> str:
        return LaunchConfiguration(name).perform(context)

    kind, namespace = Gazebo(text("gazebo")), text("namespace") or None
    suite = suite_named(text("suite"), Path(text("map")).expanduser() if text("map") else None)
    scenario, folder = suite(int(text("seed")), Split.BENCH), Path(tempfile.mkdtemp(prefix="snapnav-gazebo-"))
    atexit.register(shutil.rmtree, folder)
    robot = Turtlebot(
        gazebo=kind, namespace=prefix_namespace(context.launch_configurations.get("ros_namespace"), namespace) or ""
    )
    world = str(export_world(folder, scenario.world, scenario.start, robot, Textures()))
    bumper = Node(package="snapnav_bringup", executable=f"{kind}_hazards", namespace=namespace, output="screen")

    if kind is Gazebo.CLASSIC:
        # Its clock ticks at 10 Hz otherwise, which is too coarse to tell a stale input by.
        (clock := folder / "clock.yaml").write_text("gazebo: {ros__parameters: {publish_rate: 100.0}}")
        return [
            include("gazebo_ros", "gazebo.launch.py", world=world, params_file=str(clock), server_required="true"),
            bumper,
        ]
    headless = [] if IfCondition(LaunchConfiguration("gui")).evaluate(context) else ["-s", "--headless-rendering"]
    bridge = partial(Node, package="ros_gz_bridge", executable="parameter_bridge", remappings=RENAMED)
    # ros_gz_sim starts Gazebo through a shell, which without exec would take launch's signals and leave it running.
    arguments = {"gz_args": shlex.join(["-r", *headless, world]), "on_exit_shutdown": "true", "launch-prefix": "exec"}
    return [
        include("ros_gz_sim", "gz_sim.launch.py", **arguments),
        *(bridge(name=name, namespace=namespace, arguments=topics) for name, topics in BRIDGES.items()),
        bumper,
    ]


def generate_launch_description() -> LaunchDescription:
    arguments = (
        ("gazebo", "gz", "gz is Gazebo with ros_gz, and classic is Gazebo 11 with gazebo_ros_pkgs.", ["gz", "classic"]),
        ("gui", "true", "Show Gazebo's window.", None),
        ("suite", "paper", "The kind of world.", None),
        ("seed", "0", "Which world.", None),
        ("map", "", "For the building suite: a map_server YAML file.", None),
        ("namespace", "", "The robot's namespace.", None),
        ("robot", "generic", "Gazebo's robot has these topics.", ["generic"]),
    )
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=about, choices=choices)
        for name, default, about, choices in arguments
    ]
    # Two launches would otherwise share Gazebo's topics, whatever their ROS domains and namespaces.
    variables = {**OFF_THE_NETWORK, "GZ_PARTITION": os.environ.get("GZ_PARTITION", f"snapnav_{os.getpid()}")}
    started = [
        *(SetEnvironmentVariable(name, value) for name, value in variables.items()),
        *limit_discovery(),
        OpaqueFunction(function=gazebo),
        include("snapnav_bringup", "snapnav.launch.py", use_sim_time="true", depth_info_topic=COLOUR_INFO),
    ]
    return LaunchDescription([*declared, GroupAction(started)])
