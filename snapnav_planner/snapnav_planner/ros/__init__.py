"""The ROS layer."""
