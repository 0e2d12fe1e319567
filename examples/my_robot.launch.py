"""SnapNav inside your own launch file, on your robot's topics: `ros2 launch my_robot.launch.py namespace:=rover`."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch.substitutions import PathJoinSubstitution
from launch_ros.substitutions import FindPackageShare


def generate_launch_description() -> LaunchDescription:
    snapnav = PathJoinSubstitution([FindPackageShare("snapnav_bringup"), "launch", "snapnav.launch.py"])
    arguments = {
        "color_topic": "front/color/image_raw",
        "depth_topic": "front/depth/image_rect_raw",
        "cmd_vel_topic": "base/cmd_vel",
        "params_file": str(Path(__file__).with_name("my_robot.yaml")),
    }
    # Your base's and your camera's drivers go in this list too.
    return LaunchDescription([IncludeLaunchDescription(snapnav, launch_arguments=arguments.items())])
