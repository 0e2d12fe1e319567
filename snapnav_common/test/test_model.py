import json

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper

from snapnav_common.model import Contract, Device, Model, ModelError, choose_providers


class Scaler(Contract):
    kind: str = "scaler"


def save(path, metadata, borrowed=False):
    factor = onnx.numpy_helper.from_array(np.float32([2]), "factor")
    if borrowed:
        factor.ClearField("raw_data")
        factor.data_location = TensorProto.EXTERNAL
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Mul", ["x", "factor"], ["y"])], "scale", [x], [y], [factor])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    helper.set_model_props(model, {"snapnav": json.dumps(metadata)} if metadata else {})
    path.write_bytes(model.SerializeToString())
    return path


def test_a_model_runs_with_borrowed_tensors(tmp_path):
    model = Model(
        save(tmp_path / "m", {"kind": "scaler"}, True), Scaler, borrowed=lambda _: {"factor": np.float32([3])}
    )
    assert model.run(("y",), x=np.float32([2]))[0] == 6


@pytest.mark.parametrize(
    ("metadata", "borrowed", "cause"),
    [
        (None, False, "not a SnapNav model"),
        ({"kind": "planner"}, False, "is a planner model, not a scaler model"),
        ({"kind": "scaler", "version": 2}, False, "format version 2"),
        ({"version": 1}, False, "bad contract"),
        ({"kind": "scaler"}, True, "lacks the tensor factor"),
    ],
)
def test_a_wrong_model_is_refused_by_name(tmp_path, metadata, borrowed, cause):
    with pytest.raises(ModelError, match=cause):
        Model(save(tmp_path / "m", metadata, borrowed), Scaler)


def test_a_missing_or_foreign_file_is_refused(tmp_path):
    with pytest.raises(ModelError, match="No such file"):
        Model(tmp_path / "m", Scaler)
    (tmp_path / "m").write_text("version https://git-lfs")
    with pytest.raises(ModelError, match="not an ONNX file"):
        Model(tmp_path / "m", Scaler)


def test_a_nan_is_an_error(tmp_path):
    with pytest.raises(ModelError, match="NaN"):
        Model(save(tmp_path / "m", {"kind": "scaler"}), Scaler).run(("y",), x=np.float32([np.nan]))


def test_cuda_is_taken_where_it_is_offered_unless_the_cpu_is_forced(monkeypatch):
    monkeypatch.setattr(
        onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider", "CPUExecutionProvider"]
    )
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    assert choose_providers(Device.AUTO)[0] == "CUDAExecutionProvider"
    assert choose_providers(Device.CPU) == ["CPUExecutionProvider"]


def test_forcing_cuda_without_it_is_an_error(monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    assert choose_providers(Device.AUTO) == ["CPUExecutionProvider"]
    with pytest.raises(ModelError, match="onnxruntime-gpu is not installed"):
        choose_providers(Device.CUDA)
