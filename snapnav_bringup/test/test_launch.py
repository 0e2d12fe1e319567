import contextlib
import re
import signal
from pathlib import Path

import pytest
from launched import Launched, need_launch
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rig import until
from rosgraph_msgs.msg import Clock

from snapnav_bringup.ros.sandbox import Sandbox

need_launch()

IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
CAMERA_INFO, BOOL = "sensor_msgs/msg/CameraInfo", "std_msgs/msg/Bool"
TWIST, TWIST_STAMPED = "geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"


@pytest.fixture
def sandbox():
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def launch(sandbox, tmp_path):
    """Launch one of the package's files in the sandbox's namespace, or a file of the test's own as it is."""
    with contextlib.ExitStack() as stack:

        def start(file, variables=(), **arguments):
            own = isinstance(file, Path)
            arguments = arguments if own else {"namespace": sandbox.namespace, **arguments}
            words = [f"{name}:={value}" for name, value in arguments.items()]
            source = [file] if own else ["snapnav_bringup", f"{file}.launch.py"]
            launched = Launched(sandbox, tmp_path, *source, *words, **dict(variables))
            return stack.enter_context(contextlib.closing(launched))

        yield start


def processes(launched):
    return set(re.findall(r"\[(\w+)-\d+\]: process started", launched.output))


@pytest.mark.parametrize(("composed", "expected"), [(False, {"commander", "controller"}), (True, {"stack"})])
def test_both_nodes_come_up_active_on_the_default_names_and_end_cleanly(launch, composed, expected):
    launched = launch("snapnav", use_composition=composed)
    launched.wait_until_active()
    assert processes(launched) == expected
    assert launched.hears("commander", "camera/color/image_raw") == IMAGE
    assert launched.hears("controller", "camera/depth/image_raw") == IMAGE
    assert launched.says("controller", "cmd_vel") == TWIST
    assert launched.parameters("controller", "use_sim_time", "require_bumper") == [False, False]
    launched.process.send_signal(signal.SIGINT)
    launched.process.wait(30)
    assert launched.output.count("process has finished cleanly") == len(expected)


def test_the_planner_gets_its_own_process_and_the_profiles_topics(launch):
    launched = launch("snapnav", robot="turtlebot2", planner=True, use_composition=True)
    assert launched.hears("planner", "snapnav/depth/image_raw/compressedDepth") == COMPRESSED
    assert launched.says("planner", "way") == launched.hears("controller", "way")
    assert processes(launched) == {"stack", "planner"}


def test_a_depth_model_starts_the_depth_node_on_the_profiles_topics(launch):
    launched = launch("snapnav", robot="turtlebot4", depth_model="rendered")
    assert launched.hears("depth", "oakd/rgb/preview/image_raw") == IMAGE
    assert launched.says("depth", "oakd/stereo/image_raw") == launched.hears("controller", "oakd/stereo/image_raw")


def test_without_autostart_the_nodes_wait_for_their_transitions(launch):
    launched = launch("snapnav", autostart=False, use_sim_time=True)
    for node in ("commander", "controller"):
        assert launched.parameters(node, "use_sim_time") == [True]
        assert launched.state(node) == "unconfigured"
    configure = Transition(id=Transition.TRANSITION_CONFIGURE)
    assert launched.client.call(ChangeState, "controller/change_state", transition=configure).success
    assert (launched.state("commander"), launched.state("controller")) == ("unconfigured", "inactive")


@pytest.mark.parametrize("composed", [False, True])
@pytest.mark.parametrize("heading", ["/**/controller", "/**", "{namespace}/controller"])
def test_a_params_file_overrides_the_profile_which_overrides_the_defaults(launch, sandbox, tmp_path, heading, composed):
    file = tmp_path / "mine.yaml"
    file.write_text(heading.format(namespace=sandbox.namespace) + ":\n  ros__parameters:\n    camera_height: 0.5\n")
    launched = launch("snapnav", robot="turtlebot2", params_file=file, use_composition=composed, autostart=False)
    assert launched.parameters("controller", "camera_height", "camera_x", "max_speed") == [0.5, -0.087, 0.3]


@pytest.mark.parametrize("file", ["snapnav", "simulation"])
def test_a_missing_params_file_starts_nothing(launch, tmp_path, file):
    assert "absent.yaml does not exist" in launch(file, params_file=tmp_path / "absent.yaml").refusal()


def test_an_unknown_robot_is_refused_with_the_known_ones(launch):
    assert "turtlebot4" in launch("snapnav", robot="roomba").refusal()


def test_camera_and_base_topics_given_as_arguments_replace_the_profiles(launch):
    topics = {"color_topic": "d435/color/image", "depth_topic": "d435/depth/image_rect_raw"}
    topics |= {"odom_topic": "wheels/odom", "cmd_vel_topic": "mux/auto"}
    launched = launch("snapnav", robot="turtlebot2", image_transport="raw", **topics)
    assert launched.hears("commander", "d435/color/image") == IMAGE
    assert launched.hears("controller", "d435/depth/image_rect_raw") == IMAGE
    assert launched.hears("controller", "d435/depth/camera_info") == CAMERA_INFO
    assert launched.hears("controller", "wheels/odom") == launched.hears("commander", "wheels/odom")
    assert launched.says("controller", "mux/auto") == TWIST


@pytest.mark.parametrize(("file", "third"), [("snapnav", "controller"), ("simulation", "simulator")])
def test_a_users_launch_file_can_include_it_under_a_pushed_namespace(launch, sandbox, tmp_path, file, third):
    (mine := tmp_path / "mine.launch.py").write_text(
        f"""
from launch import LaunchDescription
from launch.actions import GroupAction, IncludeLaunchDescription
from launch.substitutions import PathJoinSubstitution
from launch_ros.actions import PushROSNamespace
from launch_ros.substitutions import FindPackageShare

def generate_launch_description():
    file = PathJoinSubstitution([FindPackageShare("snapnav_bringup"), "launch", "{file}.launch.py"])
    included = IncludeLaunchDescription(file, launch_arguments={{"depth_info_topic": "lens"}}.items())
    return LaunchDescription([GroupAction([PushROSNamespace("{sandbox.namespace}"), included])])
"""
    )
    launched = launch(mine)
    launched.wait_until_active()
    assert launched.hears("controller", "lens") == CAMERA_INFO
    assert launched.parameters(third, "enable_stamped_cmd_vel") == [False]


def test_the_simulation_feeds_the_nodes_on_its_own_clock_and_sets_its_own_discovery_range(launch):
    launched = launch("simulation", {"ROS_AUTOMATIC_DISCOVERY_RANGE": "OFF"}, seed=3, suite="paper", real_time_factor=2)
    launched.wait_until_active()
    assert launched.parameters("simulator", "seed", "real_time_factor") == [3, 2.0]
    assert launched.parameters("controller", "use_sim_time") == [True]
    for topic in ("camera/depth/image_raw", "camera/depth/camera_info", "odom", "bumper"):
        assert launched.says("simulator", topic) == launched.hears("controller", topic)
    ticks = []
    launched.client.node.create_subscription(Clock, "/clock", ticks.append, 1)
    until(lambda: launched.client.listen(0.05) or ticks)


def test_the_simulation_refuses_a_real_robots_profile(launch):
    assert "generic" in launch("simulation", robot="kobuki").refusal()


def test_the_turtlebot2_launch_uses_the_bridged_topics(launch):
    launched = launch("turtlebot2", bridge=False)
    assert launched.hears("commander", "snapnav/color/image_raw/compressed") == COMPRESSED
    assert launched.hears("controller", "snapnav/depth/image_raw/compressedDepth") == COMPRESSED
    assert launched.hears("controller", "snapnav/depth/camera_info") == CAMERA_INFO
    assert launched.hears("controller", "snapnav/bumper") == BOOL
    assert launched.hears("controller", "cmd_vel_mux/input/teleop") == TWIST
    assert launched.says("controller", "cmd_vel_mux/input/navi") == TWIST


@pytest.mark.parametrize(("arguments", "advice"), [({}, "ROS_DOMAIN_ID"), ({"namespace": "/"}, "ROS_MASTER_URI")])
def test_a_bridge_that_could_not_work_is_refused_with_advice(launch, arguments, advice):
    assert advice in launch("turtlebot2", {"ROS_MASTER_URI": ""}, **arguments).refusal()


@pytest.mark.parametrize(
    ("robot", "messages", "adapter", "source", "cmd_vel", "twist"),
    [
        ("kobuki", "kobuki_ros_interfaces", "kobuki_hazards", "sensors/core", "commands/velocity", TWIST),
        ("turtlebot4", "irobot_create_msgs", "create3_hazards", "hazard_detection", "cmd_vel", TWIST_STAMPED),
    ],
)
def test_a_profile_starts_its_adapter_and_speaks_its_bases_velocity(
    launch, robot, messages, adapter, source, cmd_vel, twist
):
    pytest.importorskip(messages)
    launched = launch("snapnav", robot=robot, use_composition=True)
    assert launched.says("controller", cmd_vel) == twist
    assert launched.hears(adapter, source).startswith(messages)
    assert launched.says(adapter, "cliff") == launched.hears("controller", "cliff") == BOOL
    assert launched.parameters("controller", "require_bumper") == [True]


@pytest.mark.parametrize(("reach", "kept"), [("LOCALHOST", False), ("SUBNET", True)])
def test_a_local_simulation_forgets_the_shells_peers(monkeypatch, reach, kept):
    from launch import LaunchContext

    from snapnav_bringup.ros.discovery import limit_discovery

    names = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER")
    monkeypatch.setattr("os.environ", dict.fromkeys(names, "127.0.0.1"))
    context = LaunchContext()
    context.launch_configurations["discovery_range"] = reach
    for action in limit_discovery():
        action.visit(context)
    assert [name in context.environment for name in names] == [kept, kept]
