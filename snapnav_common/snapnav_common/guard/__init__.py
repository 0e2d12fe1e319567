"""Plain geometry between a network's wishes and the wheels."""

from snapnav_common.guard.guard import Guard, Hold, Verdict
from snapnav_common.guard.settings import GuardSettings

__all__ = ["Guard", "GuardSettings", "Hold", "Verdict"]
