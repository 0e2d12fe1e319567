import itertools
import math

import cv2
import numpy as np
import pytest
from geometry_msgs.msg import TwistStamped
from rig import DEPTH, ODOM
from sensor_msgs.msg import Image

from snapnav_bringup.doctor.checks import examine
from snapnav_bringup.doctor.mounting import measure_mounting
from snapnav_bringup.ros.survey import take_survey
from snapnav_common.camera import Camera

REAL_TIME = {"publish_clock": False, "rate": 15.0}


def errors(rig):
    findings, _ = examine(take_survey(rig.client, 1.5))
    return {finding.subject: f"{finding.message}: {finding.fix}" for finding in findings if finding.level == "error"}


def test_a_sound_robot_has_no_errors_and_its_camera_is_measured(make_rig):
    rig = make_rig(robot=REAL_TIME, require_bumper=True)
    findings, mounting = examine(take_survey(rig.client, 1.5))
    assert [finding for finding in findings if finding.level == "error"] == []
    assert mounting == pytest.approx((0.3, 0, 0), abs=0.01)
    assert rig.robot.velocities == []


def test_each_mistake_is_named_with_its_mend(make_rig):
    def uncoded(message, _):
        message.encoding = "nv21"
        return message

    def same_stamp(message, _):
        message.header.stamp.sec, message.header.stamp.nanosec = 5, 0
        return message

    rig = make_rig(robot=REAL_TIME, camera_height=0.5)
    rig.robot.faults = {"camera/color/image_raw": uncoded, ODOM: same_stamp}
    assert rig.change("commander", "deactivate")
    found = errors(rig)
    assert set(found) == {"commander", "colour", "odometry", "mounting"}
    assert "lifecycle set commander activate" in found["commander"]
    assert "nv21" in found["colour"]
    assert "repeats its stamp" in found["odometry"]
    assert "camera_height: 0.30" in found["mounting"] or "camera_height: 0.29" in found["mounting"]


def test_large_frames_that_go_missing_are_put_down_to_shared_memory(make_rig):
    def large_and_rare(message, _):
        message.width, message.height, message.step, message.data = 640, 480, 1920, bytes(640 * 480 * 3)
        return message if next(frames) % 5 == 0 else None

    rig, frames = make_rig(robot=REAL_TIME), itertools.count()
    rig.robot.faults = {"camera/color/image_raw": large_and_rare}
    assert "large_frames.xml" in errors(rig)["colour"]


def test_a_controller_that_drives_by_a_lidar_is_asked_for_that_and_not_for_depth(make_rig):
    rig = make_rig(robot=REAL_TIME, range_sensor="scan")
    rig.robot.faults[DEPTH] = lambda *_: None
    assert set(errors(rig)) == {"lidar"}


def test_neither_the_colour_image_nor_the_debug_image_is_offered_as_depth(make_rig):
    rig = make_rig(robot=REAL_TIME)
    rig.robot.faults[DEPTH] = lambda *_: None
    rig.robot.destroy_publisher(rig.robot._topics[DEPTH])
    assert errors(rig)["depth"].endswith("start its driver, and check ROS_DOMAIN_ID")


def test_it_finds_a_camera_under_another_name_a_base_of_another_type_and_a_bad_model(make_rig):
    rig = make_rig(robot=REAL_TIME, nodes=["controller"], active=False, model="nowhere.onnx")
    rig.robot.faults[DEPTH] = lambda *_: None
    rig.robot.destroy_publisher(rig.robot._topics[DEPTH])
    rig.robot.destroy_subscription(next(iter(rig.robot.subscriptions)))
    rig.probe.create_publisher(Image, "oak/depth/image", 1)
    rig.client.node.create_subscription(TwistStamped, "cmd_vel", print, 1)
    found = errors(rig)
    assert "oak/depth/image" in found["depth"]
    assert "enable_stamped_cmd_vel to true" in found["base"]
    assert "nowhere.onnx" in found["controller model"]
    assert "not running" in found["commander"]


@pytest.mark.parametrize(("height", "pitch"), [(0.2, -0.1), (0.6, 0.3), (1.0, 0.55)])
def test_the_floor_is_told_from_a_wall_and_a_table(height, pitch):
    camera = Camera.from_fov(160, 90, (69, 42))
    right, down = np.meshgrid(*camera.slopes())
    ahead, drop = math.cos(pitch) - down * math.sin(pitch), np.maximum(math.sin(pitch) + down * math.cos(pitch), 1e-6)
    depth = np.minimum(2.5 / ahead, np.where(right > 0.3, height - 0.15, height) / drop)
    depth = (depth + np.random.default_rng(0).normal(0, 0.004, depth.shape)).astype(np.float32)
    assert measure_mounting(depth, camera) == pytest.approx((height, pitch, 0), abs=0.01)
    assert measure_mounting((0.6 / ahead).astype(np.float32), camera) is None


@pytest.mark.parametrize("number", [1, 2])
def test_a_real_cameras_mounting_is_measured(data, number):
    millimetres = cv2.imread(str(data / f"depth/gmrpd_samples/sample{number}_depth_u16.png"), -1)
    height, pitch, _ = measure_mounting(millimetres / np.float32(1000), Camera(1280, 720, 925, 925, 639.5, 359.5))
    assert (height, math.degrees(pitch) / 20) == pytest.approx((0.5, 6 / 20), abs=0.05)
