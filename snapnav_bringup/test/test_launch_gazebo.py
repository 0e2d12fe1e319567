import contextlib
import os
import secrets
import signal

import pytest
from ament_index_python.packages import get_packages_with_prefixes
from launched import Launched, need_launch
from rclpy.qos import qos_profile_sensor_data
from rig import until
from sensor_msgs.msg import Image

from snapnav_bringup.robots import COLOUR, DEPTH
from snapnav_bringup.ros.sandbox import Sandbox

need_launch()
for package in ("ros_gz_sim", "ros_gz_bridge", "ros_gz_interfaces"):
    if package not in get_packages_with_prefixes() and not os.environ.get("SNAPNAV_REQUIRE_ROS"):
        pytest.skip(f"{package} is not installed", allow_module_level=True)


def test_gazebo_feeds_active_nodes_and_leaves_nothing_behind(tmp_path):
    variables = {"GZ_PARTITION": secrets.token_hex(8), "TMPDIR": str(tmp_path)}
    with Sandbox() as sandbox:
        words = ("snapnav_bringup", "gazebo.launch.py", "gui:=false", f"namespace:={sandbox.namespace}")
        with contextlib.closing(Launched(sandbox, tmp_path, *words, **variables)) as launched:
            launched.wait_until_active()
            for node, topic in (("commander", COLOUR), ("controller", DEPTH)):
                assert launched.hears(node, topic) == "sensor_msgs/msg/Image"
                wait_for_new_frames(launched.client, topic)
            assert launched.says("gazebo_hazards", "bumper") == launched.hears("controller", "bumper")
            assert any(tmp_path.glob("snapnav-gazebo-*"))

            launched.process.send_signal(signal.SIGINT)
            assert launched.process.wait(30) == 0
            assert "process has died" not in launched.output
            assert not any(tmp_path.glob("snapnav-gazebo-*"))
            with pytest.raises(ProcessLookupError):
                os.killpg(launched.process.pid, 0)


def wait_for_new_frames(client, topic):
    frames = []
    client.node.create_subscription(Image, topic, frames.append, qos_profile_sensor_data)
    until(lambda: client.listen(0.05) or len({str(frame.header.stamp) for frame in frames}) >= 5, 60)
