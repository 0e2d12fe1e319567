# A picture of a place on a route, and what to do there.

sensor_msgs/CompressedImage image

# Command.LEFT, Command.RIGHT or Command.STOP.
uint8 command

# A name for people, such as "red door". Optional.
string label

# Metres from the picture to the junction or stopping place. Empty means the default: 1.0 for a turn, 0 for a stop.
float32[<=1] ahead

# Metres driven since the last snapshot: a hint, and a bound for being lost. 0 means unknown.
float32 leg

# The size of the turn in radians: a hint. 0 means unknown, which is taken as about a right angle.
float32 angle
