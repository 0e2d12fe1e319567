# Every parameter, at its default. The launch files load this first, so your params_file needs only the lines that you
# change, under the same headings. The headings match any namespace.
# "Live" ones can be changed with `ros2 param set` while the robot drives; the others only while a node is unconfigured.

/**/commander:
  ros__parameters:
    # An ONNX file. Empty means the shipped one.
    model: ""
    # auto, cpu or cuda. auto takes CUDA where onnxruntime-gpu finds it.
    device: auto
    # raw, or compressed for camera/color/image_raw/compressed.
    image_transport: raw
    # The folder of the routes that a goal may name.
    routes_dir: ~/.snapnav/routes
    # The folder of the last goals' records, for `snapnav report`.
    runs_dir: ~/.snapnav/runs
    # 0 to 10000. The most that those take; 0 keeps none.
    runs_megabytes: 50
    # Live, 1 to 1000 m. How far to look for a snapshot that has no `leg` before the robot is lost.
    max_leg: 30.0
    # Live, 1 to 600 s. How long to wait for colour frames, or for a controller to appear.
    patience: 30.0

/**/controller:
  ros__parameters:
    # Empty means the pilot, which needs no model. drqn is the shipped network, and anything else an ONNX file.
    model: ""
    # For a network: auto, cpu or cuda.
    device: auto
    # raw, or compressed for camera/depth/image_raw/compressedDepth.
    image_transport: raw
    # depth, or scan to guard and drive by a level 2D lidar, which sees neither drops nor anything under its beams.
    range_sensor: depth
    # Publish TwistStamped in base_frame, as Jazzy's diff_drive_controller needs, in place of Twist.
    enable_stamped_cmd_vel: false
    base_frame: base_link
    # Only drive while `bumper` keeps coming, true or false, so that a dead relay of the safety sensors is noticed.
    require_bumper: false

    # Live, 0.05 to 0.7 m/s. The pilot cruises at this; drqn asks for 0.3 at most.
    max_speed: 0.3
    # Live, 0.1 to 1.5 rad/s.
    max_turn_rate: 0.5235987755982988
    # Live, 0.03 to 0.5 m. The gap kept between the footprint and any obstacle.
    clearance: 0.05
    # Live, 1 to 600 s. How long to wait for a blocked way to clear, or for a sensor to come back.
    patience: 30.0

    # m/s^2 and rad/s^2. The base must be able to brake this hard.
    max_acceleration: 1.0
    max_turn_acceleration: 2.0
    # Seconds from an odometry reading until the velocity worked out from it reaches the wheels.
    latency: 0.2

    # The robot's shape, in metres. These are a Turtlebot2's.
    robot_radius: 0.178
    # For a robot that is not round: a convex outline, as in Nav2, such as "[[0.2, 0.15], [-0.2, 0.15], ...]".
    footprint: ""
    # The robot drives under anything higher than this and than its camera.
    robot_height: 0.42

    # Where the depth camera is: metres above the floor, radians down, and metres ahead of the axle.
    # `snapnav doctor` measures the first two. If they are wrong, the floor looks like an obstacle or a drop.
    camera_height: 0.3
    camera_pitch: 0.0
    camera_x: 0.0
    # The nearest that the camera measures, in metres.
    min_depth: 0.45
    # Where a lidar is: metres ahead of the axle, and radians that its zero angle is turned to the left.
    lidar_x: 0.0
    lidar_yaw: 0.0

# The planner takes the robot's shape, its clearance and its sensors' mounts from the controller.
/**/planner:
  ros__parameters:
    # Empty means the shipped network. dstar is D* Lite alone, and anything else an ONNX file.
    model: ""
    # auto, cpu or cuda.
    device: auto
    # depth, or scan for a LaserScan. It need not be the controller's.
    range_sensor: depth
    # raw, or compressed for camera/depth/image_raw/compressedDepth.
    image_transport: raw
    # Correct the odometry by matching scans to what was seen before. Turn it off for a pose that does not drift.
    match_scans: true
    # The folder of the last goals' records, for `snapnav report`.
    runs_dir: ~/.snapnav/runs
    # 0 to 10000. The most that those take; 0 keeps none.
    runs_megabytes: 50
    # Live, 0.15 to 2 m. How near the goal the robot must stop.
    goal_tolerance: 0.25
    # Live, 0.1 to 3.2 rad. How nearly it must face as the goal does; 3.2 leaves its heading free.
    yaw_tolerance: 0.25
    # Live, 1 to 600 s. How long to wait for a way to open, or for a sensor to come back.
    patience: 30.0

# Only for a robot with no depth camera.
/**/depth:
  ros__parameters:
    # A metric depth model: an ONNX file, or OWNER/NAME[:FILE] on the model hub. There is no default.
    model: ""
    # auto, cpu or cuda.
    device: auto
    # raw, or compressed to read camera/color/image_raw/compressed and publish compressedDepth.
    image_transport: raw
    # What the model takes: imagenet, which is RGB less that set's mean and over its deviation, or unit, from 0 to 1.
    normalisation: imagenet
    # 56 to 2048 pixels, for a model that leaves its input's size open.
    input_height: 518
    # 1 to 64 cores.
    threads: 1
