"""Pictures from sensor_msgs' Image and CompressedImage, whether rclpy or a bag reader made the message."""

import struct
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from snapnav_common.camera import Colour, Depth
from snapnav_common.errors import SnapNavError

# OpenCV names a Bayer pattern by its second row, and ROS by its first.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2RGB,
    "bggr": cv2.COLOR_BayerRG2RGB,
    "gbrg": cv2.COLOR_BayerGR2RGB,
    "grbg": cv2.COLOR_BayerGB2RGB,
}
_COLOUR: dict[str, tuple[str, int | None]] = {
    **{
        f"{name}{bits}": (f"{bits}UC{channels}", conversion)
        for bits in (8, 16)
        for name, channels, conversion in (
            ("rgb", 3, None),
            ("bgr", 3, cv2.COLOR_BGR2RGB),
            ("rgba", 4, cv2.COLOR_RGBA2RGB),
            ("bgra", 4, cv2.COLOR_BGRA2RGB),
            ("mono", 1, cv2.COLOR_GRAY2RGB),
            *((f"bayer_{pattern}", 1, conversion) for pattern, conversion in _BAYER.items()),
        )
    },
    **dict.fromkeys(("yuv422", "uyvy"), ("8UC2", cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), ("8UC2", cv2.COLOR_YUV2RGB_YUY2)),
}
"""Each encoding's layout, and its conversion to RGB."""

_DEPTH = {"16UC1": "16UC1", "mono16": "16UC1", "32FC1": "32FC1"}
_DEPTH_HEADER = struct.Struct("<iff")
"""compressed_depth_image_transport puts a format number and two quantisation constants before the PNG."""

Pixels = NDArray[Any]


class ImageError(SnapNavError):
    """A message does not hold a usable picture."""


def to_colour(message: Any) -> Colour:
    if hasattr(message, "format"):
        encoding, _, packing = message.format.partition(";")
        pixels = _decompress(message.data)
        if pixels.ndim == 2:
            conversion = (
                _COLOUR[encoding][1] if encoding.startswith("bayer") and encoding in _COLOUR else cv2.COLOR_GRAY2RGB
            )
        else:
            conversion = cv2.COLOR_RGBA2RGB if "compressed rgb" in packing else cv2.COLOR_BGRA2RGB
    elif message.encoding in _COLOUR:
        layout, conversion = _COLOUR[message.encoding]
        pixels = _unpack(message, layout)
    else:
        raise ImageError(f"the colour encoding {message.encoding!r} is not one of {', '.join(_COLOUR)}")
    if pixels.dtype == np.uint16:
        pixels = (pixels >> 8).astype(np.uint8)
    try:
        return np.asarray(pixels if conversion is None else cv2.cvtColor(pixels, conversion), np.uint8)
    except cv2.error:
        raise ImageError(f"a picture of shape {pixels.shape} does not fit its encoding") from None


def to_depth(message: Any) -> Depth:
    """Metres, and 0 wherever the camera measured nothing (REP 117 and 118)."""
    if hasattr(message, "format"):
        pixels = _decompress_depth(message.format, bytes(message.data))
    elif message.encoding in _DEPTH:
        pixels = _unpack(message, _DEPTH[message.encoding])
    else:
        raise ImageError(f"the depth encoding {message.encoding!r} is not 16UC1 or 32FC1")
    if pixels.dtype == np.uint16:  # some cameras mark what is too far with the largest number
        return np.multiply(pixels * (pixels != 0xFFFF), np.float32(0.001), dtype=np.float32)
    return np.where((pixels > 0) & (pixels < np.inf), pixels, np.float32(0))


def _decompress(data: Any) -> Pixels:
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise ImageError("the compressed picture is damaged")
    return pixels


def _decompress_depth(form: str, data: bytes) -> Pixels:
    if "rvl" in form:
        raise ImageError("depth is compressed as RVL: set the publisher's compressedDepth format to png")
    has_header = "compressedDepth" in form
    pixels = _decompress(data[_DEPTH_HEADER.size * has_header :])
    if pixels.dtype != np.uint16 or pixels.ndim != 2:
        raise ImageError(f"{form!r} does not hold 16-bit depth: use the compressedDepth transport")
    if not (has_header and form.startswith("32FC1")):
        return pixels
    _, scale, shift = _DEPTH_HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        return np.where(pixels > 0, np.float32(scale) / (pixels.astype(np.float32) - np.float32(shift)), np.float32(0))


def _unpack(message: Any, layout: str) -> Pixels:
    """Both libraries misread some padded rows, and cv_bridge fails to swap bytes under NumPy 2, so they are given
    neither."""
    size, channels = int(layout[:-3]) // 8, int(layout[-1])
    height, width, data = message.height, message.width, np.frombuffer(message.data, np.uint8)
    row = width * channels * size
    if not 0 < row <= message.step or not 0 < message.step * height <= len(data):
        raise ImageError(
            f"{len(data)} bytes in rows of {message.step} are not a {width}x{height} {message.encoding} picture"
        )
    data = np.ascontiguousarray(data[: message.step * height].reshape(height, -1)[:, :row]).ravel()
    if message.is_bigendian:
        data = data.view(f"u{size}").byteswap().view(np.uint8)
    return _library()(
        SimpleNamespace(height=height, width=width, step=row, encoding=layout, is_bigendian=False, data=data)
    )


@cache
def _library() -> Callable[[Any], Pixels]:
    try:
        from cv_bridge import CvBridge
    except ImportError:
        from rosbags.image import image_to_cvimage

        return image_to_cvimage
    return CvBridge().imgmsg_to_cv2
