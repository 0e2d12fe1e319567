"""The pinhole camera and the lidar, and depth as another camera would have seen it."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from snapnav_common.errors import SnapNavError

Colour = NDArray[np.uint8]
"""(height, width, 3), in RGB order."""

Depth = NDArray[np.float32]
"""(height, width), in metres along the optical axis. Zero, NaN and infinity mean no measurement."""

KINECT_FOV_DEG = (57.0, 43.0)
KINECT_RANGE = (0.45, 8.0)


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels, as in sensor_msgs/CameraInfo: the first pixel's centre is (0, 0)."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    def __post_init__(self) -> None:
        if not (
            min(self.width, self.height, self.fx, self.fy) > 0 and math.isfinite(self.fx + self.fy + self.cx + self.cy)
        ):
            raise SnapNavError(f"the camera is not calibrated: {self}")

    @classmethod
    def from_fov(cls, width: int, height: int, fov_deg: tuple[float, float] = KINECT_FOV_DEG) -> "Camera":
        """A centred camera with this horizontal and vertical field of view."""
        tan_x, tan_y = (math.tan(math.radians(angle) / 2) for angle in fov_deg)
        return cls(width, height, width / 2 / tan_x, height / 2 / tan_y, (width - 1) / 2, (height - 1) / 2)

    @classmethod
    def with_square_pixels(cls, width: int, height: int, horizontal_fov_deg: float) -> "Camera":
        focal = width / 2 / math.tan(math.radians(horizontal_fov_deg) / 2)
        return cls(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)

    @property
    def fov_deg(self) -> float:
        """Horizontal."""
        return math.degrees(2 * math.atan(self.width / 2 / self.fx))

    def resized(self, width: int, height: int) -> "Camera":
        """The same lens behind a picture of another size."""
        x, y = width / self.width, height / self.height
        return Camera(width, height, self.fx * x, self.fy * y, (self.cx + 0.5) * x - 0.5, (self.cy + 0.5) * y - 0.5)

    def slopes(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """How far right each column (width,) and how far down each row (height,) looks, per metre of depth."""
        return (np.arange(self.width) - self.cx) / self.fx, (np.arange(self.height) - self.cy) / self.fy


@dataclass(frozen=True)
class Lidar:
    """A level 2D lidar, as in sensor_msgs/LaserScan. Its Depth is (beams,), along each beam."""

    beams: int
    first_angle: float
    spacing: float
    nearest: float
    farthest: float

    def __post_init__(self) -> None:
        spaced = self.beams >= 16 and 0 < abs(self.spacing) < 0.1 and math.isfinite(self.first_angle)
        if not (spaced and 0 <= self.nearest < self.farthest < math.inf):
            raise SnapNavError(f"its angles or range limits make no sense: {self}")


def pitch_for_floor(camera: Camera, height: float, nearest: float) -> float:
    """How far a camera at this height must look down for the floor to show from `nearest` metres ahead."""
    return math.atan2(height, nearest) - math.atan2(camera.height - 0.5 - camera.cy, camera.fy)


def resample_depth(depth: Depth, source: Camera, view: Camera) -> Depth:
    """`depth` as `view` would see it from the same spot, with 0 where nothing was measured.

    The nearest pixel is taken, because a mean across an edge is a surface that does not exist.
    """
    indices, covered = _nearest_pixels(source.resized(depth.shape[1], depth.shape[0]), view)
    sampled = depth.take(indices)
    return np.where(covered & np.isfinite(sampled) & (sampled > 0), sampled, np.float32(0))


@lru_cache(maxsize=8)
def _nearest_pixels(source: Camera, view: Camera) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    right, down = view.slopes()
    columns = np.rint(right * source.fx + source.cx).astype(np.intp)
    rows = np.rint(down * source.fy + source.cy).astype(np.intp)
    inside_columns, inside_rows = columns.clip(0, source.width - 1), rows.clip(0, source.height - 1)
    return inside_rows[:, None] * source.width + inside_columns, np.outer(
        rows == inside_rows, columns == inside_columns
    )
