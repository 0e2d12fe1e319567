"""The default driver: it follows each leg as a line, round whatever the guard has seen near it."""

from snapnav_controller.pilot.pilot import Pilot

__all__ = ["Pilot"]
