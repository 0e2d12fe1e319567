"""The same worlds and robot in Gazebo."""
