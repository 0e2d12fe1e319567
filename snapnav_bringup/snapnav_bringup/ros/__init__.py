"""The ROS layer: the only part of this package that imports rclpy."""
