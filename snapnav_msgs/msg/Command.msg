# What the commander tells the controller to do. It is also the commander's heartbeat.

uint8 STOP=0
uint8 FORWARD=1
uint8 LEFT=2
uint8 RIGHT=3

std_msgs/Header header
uint8 command
