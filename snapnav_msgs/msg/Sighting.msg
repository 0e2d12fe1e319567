# Where the next snapshot seems to have been taken, relative to the robot. A picture gives lengths only roughly.

float32 x    # metres ahead
float32 y    # metres to the left
float32 yaw  # radians to the left

# The errors to expect.
float32 y_error
float32 yaw_error
