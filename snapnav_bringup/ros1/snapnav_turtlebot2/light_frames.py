"""Fewer, smaller and compressed frames: what Wi-Fi can carry, and no less than the networks and the guard look at."""

import struct

import cv2
import numpy as np

COLOUR_FORMAT, DEPTH_FORMAT = "bgr8; jpeg compressed bgr8", "16UC1; compressedDepth png"

_COLOUR_WIDTH, _DEPTH_WIDTH = 320, 160
_JPEG_QUALITY, _PNG_LEVEL = 85, 3
_DEPTH_HEADER = struct.pack("<iff", 0, 0, 0)
"""compressed_depth_image_transport's, whose constants matter only to floating-point depth."""


class Throttle(object):
    """Keeps to a schedule. Waiting a period after each frame would turn 30 Hz into 10 when 15 is asked for."""

    def __init__(self, rate):
        # type: (float) -> None
        self._period, self._due = 1.0 / rate, -float("inf")

    def admits(self, now):
        # type: (float) -> bool
        late = (now - self._due) / self._period
        if -1 <= late < 0:  # any earlier, and the clock was set back
            return False
        # A new schedule falls between frames, so that their jitter does not decide which ones pass.
        self._due = self._due + self._period if 0 <= late < 1 else now + 0.75 * self._period
        return True


def pack_colour(bgr):
    # type: (np.ndarray) -> tuple[bytes, int]
    """The JPEG of a (height, width, 3) picture, and the factor by which it was shrunk."""
    height, width = bgr.shape[:2]
    binning = max(width // _COLOUR_WIDTH, 1)
    small = cv2.resize(bgr, (width // binning, height // binning), interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes(), binning


def pack_depth(depth):
    # type: (np.ndarray) -> tuple[bytes, int]
    """The compressedDepth of (height, width) whole millimetres or floating-point metres, and the shrinking factor."""
    binning = max(depth.shape[1] // _DEPTH_WIDTH, 1)
    # A mean across an edge would be a surface that does not exist.
    small = depth[binning // 2 :: binning, binning // 2 :: binning]
    if small.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            small = np.where((small > 0) & (small < 65), np.rint(small * 1000), 0)
    png = cv2.imencode(".png", small.astype(np.uint16), [cv2.IMWRITE_PNG_COMPRESSION, _PNG_LEVEL])[1]
    return _DEPTH_HEADER + png.tobytes(), binning
