<?xml version="1.0"?>
<package format="2">
  <name>snapnav_turtlebot2</name>
  <version>0.1.0</version>
  <description>The ROS 1 side of SnapNav on a Turtlebot2. It needs no build: put it on ROS_PACKAGE_PATH.</description>
  <maintainer email="maintainers@users.noreply.snapnav.example">Snapnav maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>cv_bridge</exec_depend>
  <exec_depend>kobuki_msgs</exec_depend>
  <exec_depend>rospy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>turtlebot_bringup</exec_depend>
</package>
