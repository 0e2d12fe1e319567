"""Training the controller in the simulator. This needs torch."""
