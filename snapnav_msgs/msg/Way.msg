# What the planner tells the controller to do. It is also the planner's heartbeat.

std_msgs/Header header

# Names the goal, as in Command. 0 means that the goal is over.
uint32 goal

# The next few metres, relative to the robot. Empty means stand still.
geometry_msgs/Point32[<=64] points

# 1 turns on the spot to the left, and -1 to the right.
int8 spin
