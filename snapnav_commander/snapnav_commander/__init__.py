"""Snapshots and a colour frame in, a command out; and teaching routes."""
