"""Depth from colour: other people's models, and the shipped one."""

import huggingface_hub.constants
import numpy as np
import onnx
import pytest
from onnx.helper import make_node, make_tensor_value_info

from snapnav_common.camera import Camera
from snapnav_common.errors import SnapNavError
from snapnav_controller.estimator import Estimator, EstimatorSettings, load_model
from snapnav_controller.training.depth.errors import errors
from snapnav_sim.simulator import KINECT, Simulator
from snapnav_sim.suites import paper

WHITE = np.full((480, 640, 3), 255, np.uint8)


def foreign(path, shape=("batch", 3, "height", "width"), axes=(1,), keepdims=0):
    """A model with no metadata, whose depth is the mean of its input's channels."""
    node = make_node("ReduceMean", ["pixel_values"], ["predicted_depth"], axes=axes, keepdims=keepdims)
    tensors = [
        [make_tensor_value_info(name, onnx.TensorProto.FLOAT, size)]
        for name, size in (("pixel_values", shape), ("predicted_depth", None))
    ]
    graph = onnx.helper.make_graph([node], "foreign", *tensors)
    onnx.save(onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)], ir_version=9), path)
    return str(path)


@pytest.mark.parametrize(
    ("form", "settings", "shape", "metres"),
    [
        ({}, {}, (518, 686), (0.515 / 0.229 + 0.544 / 0.224 + 0.594 / 0.225) / 3),
        ({"keepdims": 1}, {"normalisation": "unit", "input_height": 140}, (140, 182), 1),
        ({"shape": (1, 3, 100, 100)}, {"normalisation": "unit"}, (100, 100), 1),
    ],
)
def test_a_model_without_metadata_gets_the_whole_picture_in_its_own_size(tmp_path, form, settings, shape, metres):
    estimator = Estimator(load_model(foreign(tmp_path / "a.onnx", **form)), EstimatorSettings(**settings))
    assert estimator.estimate(WHITE) == pytest.approx(np.full(shape, metres), rel=1e-4)
    assert not estimator.estimate(0 * WHITE).any()


@pytest.mark.parametrize(("form", "words"), [({"shape": (1, 64, 64, 3)}, "one input"), ({"axes": (0,)}, "one picture")])
def test_a_model_of_another_shape_is_refused_when_it_is_loaded(tmp_path, form, words):
    with pytest.raises(SnapNavError, match=words):
        Estimator(load_model(foreign(tmp_path / "a.onnx", **form)))


@pytest.mark.parametrize(
    ("name", "file"), [("lab/depth", "onnx/model.onnx"), ("lab/depth:small/v2.onnx", "small/v2.onnx")]
)
def test_a_hub_name_is_read_from_the_hubs_cache(tmp_path, monkeypatch, name, file):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(SnapNavError, match=f"cannot download {file} of lab/depth"):
        load_model(name)
    (path := tmp_path / "models--lab--depth/snapshots/main" / file).parent.mkdir(parents=True)
    foreign(path)
    assert load_model(name).path == path


def test_a_missing_file_is_not_taken_for_a_hub_name():
    with pytest.raises(SnapNavError, match="cannot read the model"):
        load_model("models/depth.onnx")


def test_the_shipped_model_sees_unseen_worlds_and_refuses_another_lens():
    estimator, simulator = Estimator(load_model("rendered")), Simulator(8)
    for robot in range(8):
        simulator.place(robot, paper(robot).world, paper(robot).start, 0)
    covered, relative = errors(estimator, simulator.rgbd(exact=True))
    assert covered > 0.8
    assert relative < 0.12
    estimator.check(KINECT)
    with pytest.raises(SnapNavError, match="57 degrees, and the camera's has 87"):
        estimator.check(Camera.with_square_pixels(640, 480, 87))
    with pytest.raises(SnapNavError, match="not 640x360"):
        estimator.check(Camera.with_square_pixels(640, 360, 57))
    left_over = Estimator(estimator.model, EstimatorSettings(normalisation="unit"))
    assert np.array_equal(left_over.estimate(WHITE), estimator.estimate(WHITE))


def test_at_the_pictures_sides_the_shipped_model_gives_only_the_floor_and_what_is_near():
    estimator, simulator, scenario = Estimator(load_model("rendered")), Simulator(), paper(0)
    simulator.place(0, scenario.world, scenario.start, 0)
    ahead = estimator.estimate(simulator.rgbd()[0][0])
    assert (ahead[:, 20:-20] > 0).all()
    assert (ahead[-1, :20] > 0).any()
    assert not ahead[:50, :20].any()
    simulator.place(0, scenario.world, scenario.start._replace(yaw=scenario.course.start.yaw + np.pi / 2), 0)
    (wall,), (truth,) = simulator.rgbd(exact=True)
    assert np.median(truth[:, :20]) < 0.6
    assert (estimator.estimate(wall)[:, :20] > 0).mean() > 0.9
