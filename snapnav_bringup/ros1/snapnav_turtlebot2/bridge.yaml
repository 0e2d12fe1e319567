# What ros1_bridge's parameter_bridge carries. It reads this from the ROS 1 master, once, as it starts.
# Each topic goes both ways, under the same name on both sides, so only what SnapNav needs is here: not /tf, and none of
# the camera driver's own topics. A queue of 1 drops an old message in favour of a new one.
topics:
  - {topic: /cmd_vel_mux/input/navi, type: geometry_msgs/msg/Twist, queue_size: 1}
  - {topic: /cmd_vel_mux/input/teleop, type: geometry_msgs/msg/Twist, queue_size: 10}
  - {topic: /odom, type: nav_msgs/msg/Odometry, queue_size: 1}
  - {topic: /snapnav/bumper, type: std_msgs/msg/Bool, queue_size: 10}
  - {topic: /snapnav/cliff, type: std_msgs/msg/Bool, queue_size: 10}
  - {topic: /snapnav/wheel_drop, type: std_msgs/msg/Bool, queue_size: 10}
  - {topic: /snapnav/color/image_raw/compressed, type: sensor_msgs/msg/CompressedImage, queue_size: 1}
  - {topic: /snapnav/color/camera_info, type: sensor_msgs/msg/CameraInfo, queue_size: 1}
  - {topic: /snapnav/depth/image_raw/compressedDepth, type: sensor_msgs/msg/CompressedImage, queue_size: 1}
  - {topic: /snapnav/depth/camera_info, type: sensor_msgs/msg/CameraInfo, queue_size: 1}
