"""Driving with no depth camera: the depth node, and fitting its estimator to a bag."""

import numpy as np
import pytest
from rig import COLOUR, DEPTH, until
from rosbags import rosbag2
from rosbags.typesys import Stores, get_typestore
from sensor_msgs.msg import Image
from test_cli import result, snapnav

from snapnav_bringup.benchmark.episode import Arena
from snapnav_bringup.benchmark.setup import Setup
from snapnav_commander.recordings.rgbd import open_rgbd
from snapnav_common.images import to_depth
from snapnav_common.training.run import Job
from snapnav_controller.estimator import load_model
from snapnav_controller.ros.depth import DepthNode
from snapnav_sim.demonstration import demonstrate
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import paper


def without_depth_camera(rig, **parameters):
    rig.robot.faults = dict.fromkeys((DEPTH, "camera/depth/camera_info"), lambda *_: None)
    node = DepthNode(**rig.sandbox.options(use_sim_time=True, **parameters))
    started = node.start()
    rig.sandbox.add(node)
    return node, started


def test_the_robot_drives_on_estimated_depth_and_stops_when_the_colour_does(make_rig):
    rig = make_rig(paper(0), robot={"rate": 10.0})
    assert without_depth_camera(rig, model="rendered")[1]
    rig.drive()
    heard = rig.record(Image, DEPTH)
    estimate = until(lambda: heard)[-1]
    assert to_depth(estimate)[-1, 80] == pytest.approx(0.3 / np.tan(np.radians(21.35)), rel=0.05)
    rig.robot.faults[COLOUR] = lambda *_: None
    since = rig.robot.times
    until(lambda: rig.robot.stopped_at(since) is not None)


def test_no_estimator_is_picked_by_default(make_rig):
    node, started = without_depth_camera(make_rig(nodes=()))
    assert not started
    assert "there is no default" in node.failure


def test_nothing_is_published_through_another_lens_than_the_models(make_rig):
    def widen(info, _):
        info.k[0] /= 2
        return info

    rig = make_rig(nodes=(), robot={"rate": 10.0})
    node, _ = without_depth_camera(rig, model="rendered")
    rig.robot.faults["camera/color/camera_info"] = widen
    until(lambda: "lens of 57 degrees" in node._said)
    heard = rig.record(Image, DEPTH)
    rig.robot.run_for(1.5)
    assert not heard


def test_an_episode_is_driven_on_the_estimate_alone(monkeypatch):
    arena, rgbd = Arena(Setup(depth="rendered")), Simulator.rgbd
    monkeypatch.setattr(Simulator, "rgbd", lambda *arguments: (rgbd(*arguments)[0], [None]))
    monkeypatch.delattr(Simulator, "depth")
    assert arena.run(0).outcome == "success"


def write_bag(path, depth_frame="lens", lag=3):
    """A frame's first pixel tells its number. Depth is recorded late, and every fifth is lost."""
    store, simulator = get_typestore(Stores.ROS2_JAZZY), Simulator()
    poses, kind = demonstrate(simulator, paper(1), 0).poses[:160:4], "sensor_msgs/msg/Image"
    with rosbag2.Writer(path, version=8) as writer:
        links = [writer.add_connection(f"/{topic}", kind, typestore=store) for topic in (COLOUR, DEPTH)]
        for index, pose in enumerate(poses):
            (colour,), (depth,) = simulator.rgbd(pose)
            colour[0, 0], depth[0, 0] = index, index
            stamp = store.types["builtin_interfaces/msg/Time"](index, 0)
            parts = ((colour, "rgb8", "lens", 0), (depth, "32FC1", depth_frame, lag))[: 1 + bool(index % 5)]
            for link, (pixels, encoding, frame, late) in zip(links, parts, strict=False):
                header, data = store.types["std_msgs/msg/Header"](stamp, frame), pixels.view(np.uint8).ravel()
                message = store.types[kind](header, 120, 160, encoding, 0, len(data) // 120, data)
                writer.write(link, (10 + index + late) * 10**9, store.serialize_cdr(message, kind))
    return path


@pytest.mark.parametrize(("lag", "most", "step"), [(3, 100, 1), (-2, 100, 1), (3, 20, 2)])
def test_colour_and_depth_are_paired_by_their_stamps(tmp_path, lag, most, step):
    with open_rgbd(write_bag(tmp_path / "bag", lag=lag), None, None, most) as recording:
        numbers = [(colour[0, 0, 0], depth[0, 0]) for colour, depth in recording.pairs]
    assert numbers == [(index, index) for index in range(step - 1, 40, step) if index % 5]


def test_depth_that_is_not_registered_is_refused_and_leaves_room_for_another_try(tmp_path):
    done = snapnav("train", "depth", "--from", write_bag(tmp_path / "bag", "infrared"), "-o", tmp_path / "a.onnx")
    assert "registered to the colour camera" in done.stderr
    Job(1, tmp_path / "a.onnx", tmp_path / "a.run", command="with another bag").claim()


def test_an_estimator_is_trained_on_renderings_or_fitted_to_a_bag(tmp_path):
    trial = ("train", "depth", "--minutes", 0.01)
    assert result(*trial, "--fov", 87, "--camera-height", 0.6, "-o", tmp_path / "new.onnx")["parity"] < 1e-3
    fitted = result(*trial, "--from", write_bag(tmp_path / "bag"), "--fov", 57, "-o", tmp_path / "fitted.onnx")
    assert fitted["parity"] < 1e-3
    assert fitted["held_out"]["relative"] < 0.2
    contracts = [load_model(str(tmp_path / f"{name}.onnx")).contract for name in ("new", "fitted")]
    assert [(round(contract.fov_deg), contract.rendered) for contract in contracts] == [(87, True), (57, False)]


def test_an_estimate_that_comes_too_late_is_withheld(make_rig, monkeypatch):
    monkeypatch.setattr("snapnav_controller.ros.depth._SLOWEST_S", 0.0)
    rig = make_rig(nodes=(), robot={"rate": 10.0})
    node, _ = without_depth_camera(rig, model="rendered")
    heard = rig.record(Image, DEPTH)
    until(lambda: "an estimate takes over" in node._said)
    rig.robot.run_for(1.0)
    assert not heard
