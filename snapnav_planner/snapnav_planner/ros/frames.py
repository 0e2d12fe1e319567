"""Poses between messages and the odometry's frame. No TF is used."""

import math
from typing import Any

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry

from snapnav_common.errors import SnapNavError
from snapnav_common.motion import Pose


class FrameError(SnapNavError):
    """A pose is in a frame that the planner does not know."""


def relative_to_robot(message: PoseStamped, odometry: Odometry) -> Pose:
    """Its yaw is NaN if the orientation is all zeros."""
    q: Any = message.pose.orientation
    pose, frame = Pose.of(message.pose), message.header.frame_id.lstrip("/")
    if not all(map(math.isfinite, pose)):
        raise SnapNavError("the pose is not finite")
    fixed, robot = odometry.header.frame_id.lstrip("/"), odometry.child_frame_id.lstrip("/")
    if frame in (fixed, ""):
        pose = pose.relative_to(Pose.of(odometry.pose.pose))
    elif frame not in (robot, "base_link"):
        raise FrameError(f"the pose is in the frame {frame!r}; give it in {fixed!r} or {robot or 'base_link'!r}")
    return pose if any((q.x, q.y, q.z, q.w)) else pose._replace(yaw=math.nan)
