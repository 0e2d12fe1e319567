<?xml version="1.0"?>
<package format="3">
  <name>snapnav_commander</name>
  <version>0.1.0</version>
  <description>SnapNav's commander: turns snapshots and the colour image into commands</description>
  <maintainer email="maintainers@users.noreply.snapnav.example">Snapnav maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- From PyPI, as Ubuntu 24.04 lacks them: huggingface_hub and safetensors. -->
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>snapnav_common</exec_depend>
  <exec_depend>snapnav_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>snapnav_sim</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
