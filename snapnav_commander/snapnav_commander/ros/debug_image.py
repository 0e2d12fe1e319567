"""`~/debug_image`: the camera, the attended snapshot and the guard, side by side."""

import contextlib
import math
from typing import Any

import cv2
import numpy as np
from sensor_msgs.msg import Image
from visualization_msgs.msg import Marker, MarkerArray

from snapnav_commander import display
from snapnav_commander.commander import Decision
from snapnav_common.camera import Colour
from snapnav_common.images import ImageError, to_colour
from snapnav_common.motion import CONTROL_PERIOD
from snapnav_common.ros.conversions import from_pixels
from snapnav_common.ros.node import NEWEST_ONLY, ManagedNode
from snapnav_common.route import Route

_PIXELS_PER_METRE, _BEHIND = 70, 0.6
_MARKERS_LAST_S = 1.0


class DebugImage:
    """While nobody listens it draws nothing, and does not ask the controller for its markers."""

    def __init__(self, node: ManagedNode[Any]) -> None:
        self._node, self._topic = node, node.create_publisher(Image, "~/debug_image", 1)
        self._asking: Any = None
        self._markers: list[Marker] = []
        self._marked_at = self._shown_at = -math.inf

    def show(self, frame: Any, route: Route | None, decision: Decision | None, trouble: str) -> None:
        """`frame` is the camera's last message."""
        now = self._node.keeper.now
        if not self._topic.get_subscription_count():
            return self.rest()
        if self._asking is None:
            self._asking = self._node.create_subscription(MarkerArray, "controller/markers", self._hear, NEWEST_ONLY)
        if now < self._shown_at + 0.9 * CONTROL_PERIOD:
            return None
        self._shown_at, colour = now, None
        with contextlib.suppress(ImageError):  # the trouble names it
            colour = None if frame is None else to_colour(frame)
        guard = _from_above(self._markers if now < self._marked_at + _MARKERS_LAST_S else [])
        panels = np.hstack((display.camera_panel(colour, decision), display.snapshot_panel(route, decision), guard))
        said = (display.distance_of(decision), decision.message) if decision else ("", trouble)
        return self._topic.publish(self._node.stamped(from_pixels(display.captioned(panels, *said), "rgb8")))

    def rest(self) -> None:
        if self._asking is not None:
            self._node.destroy_subscription(self._asking)
            self._asking = None

    def _hear(self, message: MarkerArray) -> None:
        self._markers, self._marked_at = message.markers, self._node.keeper.now


def _from_above(markers: list[Marker]) -> Colour:
    """The robot faces up. The markers' points are relative to it."""
    picture, robot = display.blank(), np.array((display.WIDTH / 2, display.HEIGHT - _BEHIND * _PIXELS_PER_METRE))
    for marker in markers:
        leftward_and_ahead = np.array([(point.y, point.x) for point in marker.points]).reshape(-1, 2)
        pixels = np.rint(robot - _PIXELS_PER_METRE * leftward_and_ahead).astype(np.int32)
        colour = [255 * part for part in (marker.color.r, marker.color.g, marker.color.b)]
        if marker.type == Marker.LINE_STRIP:
            cv2.polylines(picture, [pixels], False, colour, 2, cv2.LINE_AA)
        else:
            for pixel in pixels.tolist():
                cv2.circle(picture, pixel, round(_PIXELS_PER_METRE * marker.scale.x / 2), colour, -1)
    return display.titled(picture, "the guard, from above", "" if markers else "not heard")
