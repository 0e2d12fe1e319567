# A Kobuki under kobuki_node on ROS 2, with a Turtlebot2's plates and a camera in its mount. See docs/robots.md.

/**/controller:
  ros__parameters:
    require_bumper: true
    # turtlebot_description's mount, on top of the Kobuki's 10 mm of ground clearance.
    camera_height: 0.297
    camera_x: -0.087
