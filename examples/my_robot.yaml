# Only what differs from snapnav_bringup/config/snapnav.yaml. `snapnav doctor` measures the camera's height and pitch.
/**/controller:
  ros__parameters:
    robot_radius: 0.25
    camera_height: 0.45
    camera_pitch: 0.15
