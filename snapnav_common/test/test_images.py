import array
import contextlib
import struct

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.highlevel import AnyReader
from sensor_msgs.msg import CompressedImage, Image

from snapnav_common import images
from snapnav_common.images import ImageError, to_colour, to_depth

ORANGE = (220, 120, 30)


@pytest.fixture(autouse=True, params=["cv_bridge", "rosbags.image"])
def library(request, monkeypatch):
    module = pytest.importorskip(request.param)
    read = module.CvBridge().imgmsg_to_cv2 if request.param == "cv_bridge" else module.image_to_cvimage
    monkeypatch.setattr(images, "_library", lambda: read)


def raw(pixels, encoding, padding=0, big_endian=False):
    rows = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<")).reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=0xAB)
    height, width = pixels.shape[:2]
    data = array.array("B", rows.tobytes())
    return Image(height=height, width=width, encoding=encoding, step=rows.shape[1], is_bigendian=big_endian, data=data)


def packed(form, data):
    return CompressedImage(format=form, data=array.array("B", bytes(data)))


def orange(encoding):
    """An orange picture, laid out as sensor_msgs/image_encodings describes."""
    r, g, b = ORANGE
    y, u, v = 136, 74, 178  # BT.601
    if encoding.startswith("bayer"):
        return np.tile(np.reshape([{"r": r, "g": g, "b": b}[letter] for letter in encoding[6:10]], (2, 2)), (3, 4))
    if encoding in ("yuv422", "uyvy", "yuv422_yuy2", "yuyv"):
        return np.tile([[u, y], [v, y]] if encoding in ("yuv422", "uyvy") else [[y, u], [y, v]], (6, 4, 1))
    return np.tile([{"r": r, "g": g, "b": b, "a": 255}[letter] for letter in encoding.rstrip("816")], (6, 8, 1))


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize(
    "encoding",
    ["rgb8", "bgr8", "rgba8", "bgra8", "rgb16", "yuv422", "uyvy", "yuv422_yuy2", "yuyv", "bayer_grbg16"]
    + [f"bayer_{pattern}8" for pattern in ("rggb", "bggr", "gbrg", "grbg")],
)
def test_every_colour_encoding_gives_rgb(encoding, padding):
    pixels = (orange(encoding) << 8).astype(np.uint16) if encoding.endswith("16") else orange(encoding).astype(np.uint8)
    colour = to_colour(raw(pixels, encoding, padding, big_endian=bool(padding)))
    assert colour.shape == (6, 8, 3)
    assert np.abs(colour.astype(int) - ORANGE).max() <= 3


def test_grey_becomes_three_equal_channels():
    grey = np.arange(48, dtype=np.uint8).reshape(6, 8)
    for message in (raw(grey, "mono8", 3), raw(grey.astype(np.uint16) << 8, "mono16", 3, big_endian=True)):
        assert (to_colour(message) == grey[..., None]).all()


@pytest.mark.parametrize(("form", "suffix"), [("rgb8; jpeg compressed bgr8", ".jpg"), ("png", ".png")])
def test_compressed_colour_gives_rgb(form, suffix):
    data = cv2.imencode(suffix, orange("bgr8").astype(np.uint8))[1]
    assert np.abs(to_colour(packed(form, data)).astype(int) - ORANGE).max() <= 3


@given(st.integers(1, 9), st.integers(1, 9), st.integers(0, 7), st.booleans())
def test_depth_is_metres_whatever_the_size_padding_and_byte_order(height, width, padding, big_endian):
    millimetres = np.random.default_rng(0).integers(1, 9000, (height, width)).astype(np.uint16)
    for message in (
        raw(millimetres, "16UC1", padding, big_endian),
        raw(millimetres / np.float32(1000), "32FC1", padding, big_endian),
    ):
        np.testing.assert_allclose(to_depth(message), millimetres / 1000, rtol=1e-6)


def test_every_mark_of_invalid_depth_becomes_zero():
    assert to_depth(raw(np.array([[0, 65535, 2000]], np.uint16), "16UC1")).tolist() == [[0, 0, 2]]
    assert to_depth(raw(np.array([[np.nan, np.inf, -np.inf, -1, 2]], np.float32), "32FC1")).tolist() == [
        [0, 0, 0, 0, 2]
    ]


def test_compressed_float_depth_is_unquantised():
    scale, shift = 10100.0, -1009.0
    png = cv2.imencode(".png", np.array([[0, scale / 2 + shift, scale / 0.5 + shift]], np.uint16))[1]
    message = packed("32FC1; compressedDepth png", struct.pack("<iff", 0, scale, shift) + png.tobytes())
    np.testing.assert_allclose(to_depth(message), [[0, 2, 0.5]], rtol=1e-3)


@pytest.mark.parametrize(
    ("read", "message", "cause"),
    [
        (to_colour, raw(np.zeros((2, 2), np.uint16), "16UC1"), "'16UC1' is not one of"),
        (to_depth, raw(np.zeros((2, 2, 3), np.uint8), "rgb8"), "not 16UC1 or 32FC1"),
        (to_colour, raw(np.zeros((2, 2), np.uint8), "rgb8"), "are not a 2x2 rgb8 picture"),
        (to_colour, packed("jpeg", b""), "damaged"),
        (to_depth, packed("16UC1; compressedDepth rvl", bytes(40)), "RVL"),
        (to_depth, packed("jpeg", cv2.imencode(".jpg", np.zeros((8, 8), np.uint8))[1]), "does not hold 16-bit depth"),
    ],
)
def test_an_unusable_message_says_why(read, message, cause):
    with pytest.raises(ImageError, match=cause):
        read(message)


@given(
    st.integers(0, 6),
    st.integers(0, 6),
    st.integers(0, 30),
    st.binary(max_size=150),
    st.sampled_from([*images._COLOUR, "32FC1"]),
)
def test_any_message_gives_a_picture_of_its_size_or_an_image_error(height, width, step, data, encoding):
    message = Image(height=height, width=width, step=step, encoding=encoding, data=array.array("B", data))
    with contextlib.suppress(ImageError):
        assert (to_depth if encoding == "32FC1" else to_colour)(message).shape[:2] == (height, width)


def test_a_real_robots_compressed_pictures_match_its_raw_ones(data):
    messages = {}
    for bag in (data / "bags").glob("*.bag"):
        with AnyReader([bag]) as reader:
            messages |= {
                link.topic: reader.deserialize(payload, link.msgtype) for link, _, payload in reader.messages()
            }
    depth = to_depth(messages["/spot/depth/frontleft/image"])
    assert 0.3 < np.median(depth[depth > 0]) < 5
    for transport in ("compressed", "compressedDepth"):
        assert (to_depth(messages[f"/spot/depth/frontleft/image/{transport}"]) == depth).all()
    for topic in (f"/spot/camera/{name}/image" for name in ("hand_color", "hand_mono", "frontleft")):
        assert np.abs(to_colour(messages[topic]).astype(int) - to_colour(messages[f"{topic}/compressed"])).mean() < 6
