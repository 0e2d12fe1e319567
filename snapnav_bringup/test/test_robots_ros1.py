"""The Turtlebot2's ROS 1 side, as far as it runs without ROS 1."""

import ast
import runpy
import xml.etree.ElementTree as ET
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from sensor_msgs.msg import CompressedImage

from snapnav_common.images import to_colour, to_depth

FOLDER = Path(__file__).parent.parent / "ros1/snapnav_turtlebot2"
frames = SimpleNamespace(**runpy.run_path(str(FOLDER / "light_frames.py")))
RATE = float(ET.parse(FOLDER / "turtlebot2.launch").find("arg[@name='rate']").get("default"))


def admitted(throttle, times):
    return np.array([time for time in times if throttle.admits(time)])


@pytest.mark.parametrize(("source", "rate", "expected"), [(30, 15, 15), (29.9, 15, 15), (30, 12, 12), (10, 15, 10)])
def test_the_throttle_keeps_its_rate_through_jitter(source, rate, expected):
    times = np.arange(0, 20, 1 / source)
    passed = admitted(frames.Throttle(rate), times + np.random.default_rng(0).uniform(0, 0.008, len(times)))
    assert len(passed) / 20 == pytest.approx(expected, rel=0.02)
    assert np.diff(passed).max() < 0.12


@pytest.mark.parametrize("jump", [-600, 600])
def test_the_throttle_neither_stalls_nor_bursts_when_the_clock_is_set(jump):
    throttle, second = frames.Throttle(15), np.arange(30) / 30
    admitted(throttle, 1000 + second)
    assert len(admitted(throttle, 1001 + jump + second)) == 15


def test_colour_arrives_at_half_size_with_its_channels_in_order():
    bgr = np.zeros((480, 640, 3), np.uint8)
    bgr[:, :320, 2] = 200
    data, binning = frames.pack_colour(bgr)
    rgb = to_colour(CompressedImage(format=frames.COLOUR_FORMAT, data=data))
    assert (rgb.shape, binning) == ((240, 320, 3), 2)
    assert rgb[120, 40] == pytest.approx([200, 0, 0], abs=3)


@pytest.mark.parametrize("layout", ["<u2", ">u2"])
def test_depth_arrives_exact_and_gains_no_surface_at_an_edge(layout):
    depth = np.full((480, 640), 3001, layout)
    depth[:, :321], depth[:101] = 777, 0
    data, binning = frames.pack_depth(depth)
    metres = to_depth(CompressedImage(format=frames.DEPTH_FORMAT, data=data))
    assert (metres.shape, binning) == ((120, 160), 4)
    assert np.unique(metres) == pytest.approx([0, 0.777, 3.001])


def test_floating_point_depth_keeps_its_holes():
    data, binning = frames.pack_depth(np.array([[1.234, np.nan, np.inf, -np.inf, 70]], np.float32))
    assert binning == 1
    assert to_depth(CompressedImage(format=frames.DEPTH_FORMAT, data=data))[0] == pytest.approx([1.234, 0, 0, 0, 0])


def megabits_a_second(bgr, depth):
    return (len(frames.pack_colour(bgr)[0]) + len(frames.pack_depth(depth)[0])) * 8e-6 * RATE


def test_even_pure_noise_fits_in_ten_megabits():
    rng = np.random.default_rng(0)
    bgr, depth = rng.integers(256, size=(480, 640, 3), dtype=np.uint8), rng.integers(450, 8000, (480, 640), np.uint16)
    assert megabits_a_second(bgr, depth) < 9.5


def test_real_frames_take_under_four_megabits(data):
    folder = data / "depth/tum_fr3_cabinet"
    pairs = zip(sorted(folder.glob("rgb/*")), sorted(folder.glob("depth/*")), strict=True)
    rates = [megabits_a_second(cv2.imread(str(rgb)), cv2.imread(str(depth), -1) // 5) for rgb, depth in pairs]
    assert max(rates) < 4


@pytest.mark.parametrize("script", sorted(FOLDER.glob("*.py")), ids=lambda script: script.name)
def test_a_script_has_no_annotation_or_other_syntax_that_python_2_lacks(script):
    tree = ast.parse(script.read_text(encoding="ascii"), feature_version=(3, 4))
    newer = (ast.JoinedStr, ast.Nonlocal, ast.YieldFrom)
    parts = ("annotation", "returns", "kwonlyargs", "cause")
    found = [node for node in ast.walk(tree) if isinstance(node, newer) or any(getattr(node, p, None) for p in parts)]
    assert found == []


def test_the_launch_file_names_scripts_that_roslaunch_can_run():
    scripts = [FOLDER / node.get("type") for node in ET.parse(FOLDER / "turtlebot2.launch").iter("node")]
    assert [bool(script.stat().st_mode & 0o100) for script in scripts] == [True, True]
