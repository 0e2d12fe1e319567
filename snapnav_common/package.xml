<?xml version="1.0"?>
<package format="3">
  <name>snapnav_common</name>
  <version>0.1.0</version>
  <description>What SnapNav's packages share: commands, routes, images, ONNX sessions and the guard</description>
  <maintainer email="maintainers@users.noreply.snapnav.example">Snapnav maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- From PyPI, as Ubuntu 24.04 lacks them: onnx, onnxruntime, pi-heif, pydantic 2, rosbags and rosbags-image. -->
  <exec_depend>bond</exec_depend>
  <exec_depend>cv_bridge</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-natsort</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>snapnav_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
