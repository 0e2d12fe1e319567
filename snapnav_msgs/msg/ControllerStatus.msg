# What the controller is doing about the commander's or the planner's goal. It is also the controller's heartbeat.

uint8 IDLE=0     # There is no goal.
uint8 DRIVING=1
uint8 WAITING=2  # Held up by an obstacle or a sensor. It goes on by itself.
uint8 PAUSED=3   # By a person. It goes on after `resume`.
uint8 FAILED=4   # It will not move again for this goal.

std_msgs/Header header

# The `goal` of the commands that this answers.
uint32 goal

uint8 state

# When FAILED, one of FollowGuidance's result codes.
uint16 error_code

# Why it is not driving.
string message

# It is WAITING for something in its way, and not for a sensor.
bool obstructed

# Set in the one status that follows a new emergency stop or hazard. It ends every goal sent so far, even one that the
# controller has not heard of yet, which would otherwise set off by itself.
bool new_alarm
