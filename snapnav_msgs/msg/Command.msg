# What the commander tells the controller to do. It is also the commander's heartbeat.

uint8 STOP=0
uint8 FORWARD=1
uint8 LEFT=2
uint8 RIGHT=3

std_msgs/Header header
uint8 command

# Names the goal, so that the controller starts afresh when it changes. STOP with a goal means wait, and with 0 that
# the goal is over.
uint32 goal

# With LEFT or RIGHT: turn on the spot now, and not at the next junction.
bool on_the_spot

# With LEFT or RIGHT: metres ahead to the junction, negative once past it. Empty means 0.5 m past where the command ends.
# With FORWARD: metres ahead to the stopping place, once that is known.
float32[<=1] junction

# With LEFT or RIGHT: the size of the turn in radians. 0 means unknown.
float32 angle

# With FORWARD: something to steer by where there are no walls.
Sighting[<=1] sighting
