"""Scans from whichever range sensor the robot has."""

from snapnav_common.camera import Camera, Depth, Lidar
from snapnav_common.guard.lidar import LidarScanner, Sweep
from snapnav_common.guard.scan import Scan, Scanner
from snapnav_common.guard.settings import GuardSettings


class Sight:
    """`x` is how far ahead of the axle the last scan was taken."""

    def __init__(self, settings: GuardSettings) -> None:
        self._settings = settings
        self._scanner: Scanner | LidarScanner | None = None
        self._sensor: Camera | Lidar | None = None
        self.x = self.half_fov = 0.0

    def scan(self, depth: Depth, sensor: Camera | Lidar) -> Scan | Sweep:
        settings = self._settings
        if isinstance(sensor, Camera):
            sensor = sensor.resized(depth.shape[1], depth.shape[0])
        if self._scanner is None or sensor != self._sensor:
            if isinstance(sensor, Camera):
                self._scanner, self.x = Scanner(sensor, settings), settings.camera_x
            else:
                self._scanner, self.x = LidarScanner(sensor, settings), settings.lidar_x
            self._sensor, self.half_fov = sensor, self._scanner.half_fov
        return self._scanner.scan(depth)
