"""Episodes in the simulator, by the benchmark's rules."""
