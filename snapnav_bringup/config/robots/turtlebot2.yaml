# A Turtlebot2 on ROS 1, behind ros1_bridge and ros1/snapnav_turtlebot2. See docs/turtlebot2.md.

/**/commander:
  ros__parameters:
    image_transport: compressed

/**/controller:
  ros__parameters:
    image_transport: compressed
    require_bumper: true
    # One control period, and up to 0.15 s of Wi-Fi each way.
    latency: 0.5
    # turtlebot_description's mount, on top of the Kobuki's 10 mm of ground clearance.
    camera_height: 0.297
    camera_x: -0.087

/**/planner:
  ros__parameters:
    image_transport: compressed

/**/depth:
  ros__parameters:
    image_transport: compressed
