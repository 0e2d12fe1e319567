# Any differential base on SnapNav's own topic names. The dimensions stay those of config/snapnav.yaml, a Turtlebot2's:
# give yours in a params_file.

/**/controller:
  ros__parameters:
    # Turn this on if something repeats `bumper` at 5 Hz or more, and the robot should not drive without it.
    require_bumper: false
