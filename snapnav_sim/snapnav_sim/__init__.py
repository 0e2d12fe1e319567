"""Seeded worlds and a fast RGB-D simulator of a Turtlebot2."""
