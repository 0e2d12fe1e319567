"""From range sensors and odometry to a way that the controller can follow."""
