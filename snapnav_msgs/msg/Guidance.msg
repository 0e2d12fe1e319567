# A route, as the snapshots to act on.

string name

# In order. The last, and only it, is STOP.
Snapshot[] snapshots

# The view from the start: the robot turns on the spot until it sees this. Empty data means none.
sensor_msgs/CompressedImage start
