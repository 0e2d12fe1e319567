"""A Turtlebot2 in SDF. Wheels, casters and the base's outline are as in Yujin Robot's kobuki_description."""

import math
from enum import StrEnum
from typing import NamedTuple
from xml.sax.saxutils import escape

from snapnav_common.camera import KINECT_FOV_DEG, KINECT_RANGE, Camera
from snapnav_common.motion import HEIGHT, MAX_ACCELERATION, MAX_TURN_ACCELERATION, RADIUS, Pose
from snapnav_sim.gazebo.shapes import inertial, upright
from snapnav_sim.simulator import Mount

WHEEL_RADIUS, WHEEL_SEPARATION = 0.035, 0.23
_WHEEL_WIDTH, _WHEEL_MASS = 0.0206, 0.1
_WHEEL_TORQUE = 0.2
"""This limits the acceleration in Classic, whose plugin's own limit starts each ramp from where the last one ended."""

_SOFT_CONTACT = "<contact><ode><kp>1e6</kp><kd>100</kd><min_depth>0.001</min_depth></ode></contact>"
"""On Classic's default, hard contacts the robot chatters, and creeps at 1 cm/s while it should stand."""

_CASTER_RADIUS, _CASTERS = 0.017, {"front": 0.115, "back": -0.135}
_MASS, _CENTRE_OF_MASS = 6.3, (0.01, 0.12)
_BASE = (0.015, 0.124)
"""The heights of the Kobuki's underside and top."""

_LIVE_RATE, _LIVE_CAMERA = 15, Camera.with_square_pixels(320, 240, KINECT_FOV_DEG[0])


class Gazebo(StrEnum):
    """Who runs a world: this package in lockstep, Gazebo with ros_gz, or Gazebo Classic with gazebo_ros_pkgs."""

    LOCKSTEP = "lockstep"
    GZ = "gz"
    CLASSIC = "classic"


class Turtlebot(NamedTuple):
    """`namespace` is that of the ROS topics of Classic's plugins."""

    camera: Camera = _LIVE_CAMERA
    mount: Mount = Mount()
    gazebo: Gazebo = Gazebo.GZ
    namespace: str = ""

    def sdf(self, pose: Pose) -> str:
        return f"""
<model name="turtlebot2">
  <pose>{pose.x} {pose.y} 0 0 0 {pose.yaw}</pose>
  <link name="base_link">
    {inertial(_MASS - 2 * _WHEEL_MASS, RADIUS, HEIGHT, "{} 0 {} 0 0 0".format(*_CENTRE_OF_MASS))}
    <collision name="body">{upright(RADIUS, _BASE[0], HEIGHT)}</collision>
    {"".join(_caster(name, x) for name, x in _CASTERS.items())}
    {self._looks()}
    <sensor name="bumper" type="contact">
      <always_on>true</always_on><update_rate>50</update_rate>
      <contact><collision>body</collision><topic>contacts</topic></contact>
      {self._classic_plugin("bumper", {"bumper_states": "contacts"}, "<frame_name>world</frame_name>")}
    </sensor>
    {self._kinect()}
  </link>
  {_wheel("left", 1)}{_wheel("right", -1)}{self._drive()}
</model>"""

    def _looks(self) -> str:
        """The base, and the plates and rods behind the camera, which never sees them."""
        if self.gazebo is Gazebo.LOCKSTEP:
            return ""
        rods = [(0.005, _BASE[1], HEIGHT, x, y) for x in (-0.1, 0.0) for y in (-0.13, 0.13)]
        parts = [(RADIUS, *_BASE), (0.16, 0.19, 0.196), (0.16, HEIGHT - 0.006, HEIGHT), *rods]
        dark = "<material><ambient>0.1 0.1 0.1 1</ambient><diffuse>0.1 0.1 0.1 1</diffuse></material>"
        return "".join(f'<visual name="part{n}">{upright(*part)}{dark}</visual>' for n, part in enumerate(parts))

    def _kinect(self) -> str:
        camera, (nearest, farthest) = self.camera, KINECT_RANGE
        if self.gazebo is Gazebo.LOCKSTEP:
            # The benchmark's own noise and range limits are put on afterwards. SDF counts from a pixel's corner.
            rate = 0
            optics = f"""<triggered>true</triggered><trigger_topic>shutter</trigger_topic>
        <lens><intrinsics>
          <fx>{camera.fx}</fx><fy>{camera.fy}</fy><cx>{camera.cx + 0.5}</cx><cy>{camera.cy + 0.5}</cy><s>0</s>
        </intrinsics></lens>"""
        else:
            rate, optics = _LIVE_RATE, "<noise><type>gaussian</type><mean>0</mean><stddev>0.003</stddev></noise>"
        if self.gazebo is Gazebo.GZ:
            optics += f"<depth_camera><clip><near>{nearest}</near><far>{farthest}</far></clip></depth_camera>"
        plugin = self._classic_plugin(
            "camera",
            {f"camera/{name}": f"camera/color/{name}" for name in ("image_raw", "camera_info")},
            "<camera_name>camera</camera_name><frame_name>camera_optical_frame</frame_name>"
            f"<cx>{camera.cx}</cx><cy>{camera.cy}</cy>"  # its default is a pixel off
            f"<min_depth>{nearest}</min_depth><max_depth>{farthest}</max_depth>",
        )
        return f"""
    <sensor name="kinect" type="{"depth" if self.gazebo is Gazebo.CLASSIC else "rgbd_camera"}">
      <pose>0 0 {self.mount.height} 0 {self.mount.pitch} 0</pose>
      <always_on>true</always_on><update_rate>{rate}</update_rate><topic>kinect</topic>
      <camera>
        <horizontal_fov>{2 * math.atan(camera.width / 2 / camera.fx)}</horizontal_fov>
        <image><width>{camera.width}</width><height>{camera.height}</height><format>R8G8B8</format></image>
        <clip><near>0.1</near><far>100</far></clip>
        {optics}
      </camera>
      {plugin}
    </sensor>"""

    def _drive(self) -> str:
        wheels = (
            "<left_joint>left_axle</left_joint><right_joint>right_axle</right_joint>"
            f"<wheel_separation>{WHEEL_SEPARATION}</wheel_separation>"
        )
        if self.gazebo is Gazebo.CLASSIC:
            settings = f"""{wheels}<wheel_diameter>{2 * WHEEL_RADIUS}</wheel_diameter>
    <max_wheel_torque>{_WHEEL_TORQUE}</max_wheel_torque>
    <update_rate>50</update_rate><odometry_source>0</odometry_source><publish_odom>true</publish_odom>
    <publish_odom_tf>true</publish_odom_tf><robot_base_frame>base_link</robot_base_frame>"""
            return self._classic_plugin("diff_drive", {}, settings)
        return f"""
  <plugin filename="gz-sim-diff-drive-system" name="gz::sim::systems::DiffDrive">
    {wheels}<wheel_radius>{WHEEL_RADIUS}</wheel_radius>
    <min_linear_acceleration>{-MAX_ACCELERATION}</min_linear_acceleration>
    <max_linear_acceleration>{MAX_ACCELERATION}</max_linear_acceleration>
    <min_angular_acceleration>{-MAX_TURN_ACCELERATION}</min_angular_acceleration>
    <max_angular_acceleration>{MAX_TURN_ACCELERATION}</max_angular_acceleration>
    <topic>cmd_vel</topic><odom_topic>odom</odom_topic>
    <frame_id>odom</frame_id><child_frame_id>base_link</child_frame_id>
  </plugin>"""

    def _classic_plugin(self, kind: str, remappings: dict[str, str], settings: str) -> str:
        """Empty in any other Gazebo."""
        if self.gazebo is not Gazebo.CLASSIC:
            return ""
        ros = f"<namespace>/{escape(self.namespace.strip('/'))}</namespace>"
        ros += "".join(f"<remapping>{old}:={new}</remapping>" for old, new in remappings.items())
        return f'<plugin name="gazebo_{kind}" filename="libgazebo_ros_{kind}.so"><ros>{ros}</ros>{settings}</plugin>'


def _wheel(name: str, side: int) -> str:
    """It touches the floor as a sphere, at one point: a cylinder's rims would scrub in a turn."""
    return f"""
  <link name="{name}_wheel">
    <pose>0 {side * WHEEL_SEPARATION / 2} {WHEEL_RADIUS} {-math.pi / 2} 0 0</pose>
    {inertial(_WHEEL_MASS, WHEEL_RADIUS, _WHEEL_WIDTH)}
    <collision name="tyre">{_sphere(WHEEL_RADIUS, friction=1)}</collision>
    <visual name="wheel">{upright(WHEEL_RADIUS, -_WHEEL_WIDTH / 2, _WHEEL_WIDTH / 2)}</visual>
  </link>
  <joint name="{name}_axle" type="revolute">
    <parent>base_link</parent><child>{name}_wheel</child><axis><xyz>0 0 1</xyz></axis>
  </joint>"""


def _caster(name: str, x: float) -> str:
    """A real Kobuki's wheels are sprung. Here the casters leave them half a millimetre, so that they always grip."""
    place = f"<pose>{x} 0 {_CASTER_RADIUS + 0.0005} 0 0 0</pose>"
    return f'<collision name="{name}_caster">{place}{_sphere(_CASTER_RADIUS, friction=0)}</collision>'


def _sphere(radius: float, friction: float) -> str:
    return (
        f"<geometry><sphere><radius>{radius}</radius></sphere></geometry>"
        f"<surface><friction><ode><mu>{friction}</mu><mu2>{friction}</mu2></ode></friction>{_SOFT_CONTACT}</surface>"
    )
