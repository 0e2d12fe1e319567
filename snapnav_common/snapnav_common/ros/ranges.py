"""A node's range sensor, a depth camera or a lidar: its newest reading, and whether that can be driven on."""

import math
import zlib
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from sensor_msgs.msg import CameraInfo, LaserScan

from snapnav_common.camera import Camera, Depth, Lidar
from snapnav_common.errors import SnapNavError
from snapnav_common.freshness import FrameInput
from snapnav_common.images import ImageError, to_depth
from snapnav_common.ros.conversions import seconds, to_camera
from snapnav_common.ros.node import ManagedNode, NodeSettings

_SMALLEST_SIDE = 16


class RangeSettings(NodeSettings):
    range_sensor: Literal["depth", "scan"] = "depth"
    """scan reads a level 2D lidar's LaserScan in place of the depth camera."""


class Ranges:
    """Make it in `configure`. `on_reading` is called when one has come, and `on_fault` when one proves useless."""

    def __init__(
        self, node: ManagedNode[Any], on_reading: Callable[[], None], on_fault: Callable[[], object] = lambda: None
    ) -> None:
        self._node, self._on_reading, self._on_fault = node, on_reading, on_fault
        self._message: Any = None
        self._checksum, self._undecodable, self._empty = 0, False, False
        self._camera: Camera | None = None
        self.came_at, self.no_camera = -math.inf, ""
        if node.settings.range_sensor == "scan":
            topic = node.listen(LaserScan, "scan", lambda message: self._hear(message, message.ranges))
        else:
            self.no_camera = f"nothing has come on {node.listen(CameraInfo, 'camera/depth/camera_info', self._on_info)}"
            topic = node.listen_to_camera(
                "camera/depth/image_raw", "compressedDepth", lambda message: self._hear(message, message.data)
            )
        self.input = FrameInput(topic, node.keeper)
        node.inputs.insert(0, self.input)

    @property
    def ready(self) -> bool:
        """Whether a new reading waits, and both it and the odometry are sound."""
        return self._message is not None and not (
            self.no_camera or self.input.problem() or self._node.odometry.problem()
        )

    def take(self) -> tuple[Depth, Camera | Lidar] | None:
        """The reading that is `ready`, unless it proves useless."""
        message, self._message = self._message, None
        try:
            depth, lidar = _decode(message)
        except SnapNavError as error:
            self._reject(message, error)
            return None
        sensor = lidar or self._camera
        assert sensor is not None
        return depth, sensor

    def _on_info(self, message: CameraInfo) -> None:
        try:
            self._camera, self.no_camera = to_camera(message), ""
        except SnapNavError as error:
            self._camera, self.no_camera = None, str(error)

    def _hear(self, message: Any, data: Any) -> None:
        if not self._node.active:
            return
        previous, self._checksum = self._checksum, zlib.crc32(data)
        try:
            # A sensor with nothing that it can measure repeats itself, rightly. After a bad reading, each is tried.
            repeated = self._checksum == previous
            if self._undecodable or not (repeated and self._empty):
                self._empty = (repeated or self._undecodable) and _is_empty(*_decode(message))
        except SnapNavError as error:
            self._reject(message, error)
            return
        self._undecodable = False
        if self.input.accept_frame(seconds(message), None if self._empty else self._checksum, self._node.odometry.pose):
            self._message, self.came_at = message, self._node.keeper.now
            self._on_reading()

    def _reject(self, message: Any, error: SnapNavError) -> None:
        self._undecodable = True
        self.input.accept(seconds(message))
        self.input.reject(f"cannot be used: {error}")
        self._on_fault()


def _decode(message: Any) -> tuple[Depth, Lidar | None]:
    if isinstance(message, LaserScan):
        limits = message.range_min, message.range_max
        lidar = Lidar(len(message.ranges), message.angle_min, message.angle_increment, *limits)
        return np.asarray(message.ranges, np.float32), lidar
    depth = to_depth(message)
    if min(depth.shape) < _SMALLEST_SIDE:
        raise ImageError(f"it is only {depth.shape[1]}x{depth.shape[0]} pixels")
    return depth, None


def _is_empty(depth: Depth, lidar: Lidar | None) -> bool:
    return not ((depth > 0) & (depth < (lidar.farthest if lidar else math.inf))).any()
