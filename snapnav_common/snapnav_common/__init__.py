"""What the commander, the controller and the simulator share."""
