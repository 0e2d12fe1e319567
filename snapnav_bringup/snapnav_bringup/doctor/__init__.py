"""What is wrong with a live robot's set-up, and how to mend it."""
