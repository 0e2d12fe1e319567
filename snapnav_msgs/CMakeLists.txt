cmake_minimum_required(VERSION 3.20)
project(snapnav_msgs)

find_package(ament_cmake REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  action/FollowGuidance.action
  action/GoTo.action
  msg/Command.msg
  msg/ControllerStatus.msg
  msg/Guidance.msg
  msg/Sighting.msg
  msg/Snapshot.msg
  msg/Way.msg
  DEPENDENCIES geometry_msgs sensor_msgs std_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
