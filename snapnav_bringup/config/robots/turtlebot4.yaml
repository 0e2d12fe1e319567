# A TurtleBot 4 Standard on Jazzy. As shipped it publishes neither depth nor hazards: docs/robots.md turns them on, and
# gives the Lite's dimensions.

/**/controller:
  ros__parameters:
    enable_stamped_cmd_vel: true
    require_bumper: true
    # The Create 3's wheel_accel_limit.
    max_acceleration: 0.9
    # From turtlebot4_navigation and turtlebot4_description.
    robot_radius: 0.175
    robot_height: 0.36
    camera_height: 0.244
    camera_x: -0.06
    # A 75 mm baseline and 95 disparities reach 0.35 m when the stereo pair runs at 400P.
    min_depth: 0.4
