"""Running a convolutional backbone in 8 bits, which takes a third of the time on a processor."""

import logging
import tempfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static


class _Examples(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, examples: Sequence[Mapping[str, torch.Tensor]]) -> None:
        self._feeds = ({name: tensor.numpy() for name, tensor in example.items()} for example in examples)

    def get_next(self) -> dict[str, Any] | None:
        return next(self._feeds, None)


def quantise(
    graph: onnx.ModelProto, weights: Collection[str], examples: Sequence[Mapping[str, torch.Tensor]]
) -> onnx.ModelProto:
    """The convolutions that use these `weights`, and the sums, rectifiers and pooling that join them.

    The weights stay as they are, and are rounded when the model is loaded. They get 7 bits, because with 8 the sums
    overflow on processors without VNNI.
    """
    chosen, inside = [], set(weights)
    for node in graph.graph.node:
        if node.op_type in ("Conv", "Add", "Relu", "MaxPool") and inside.intersection(node.input):
            chosen.append(node.name)
            inside.update(node.output)
    logging.disable(logging.WARNING)  # it advises optimising first, which would rename the weights
    try:
        with tempfile.TemporaryDirectory() as folder:
            onnx.save(graph, path := Path(folder, "model.onnx"))
            quantize_static(
                path, path, _Examples(examples), nodes_to_quantize=chosen, per_channel=True, reduce_range=True,
                activation_type=QuantType.QUInt8, extra_options={"AddQDQPairToWeight": True, "QuantizeBias": False},
            )  # fmt: skip
            return onnx.load(path)
    finally:
        logging.disable(logging.NOTSET)
