"""From torch to a model file, which only appears once it is seen to compute the same."""

import copy
import logging
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray

from snapnav_common.files import whole
from snapnav_common.model import METADATA_KEY, Contract, Model, ModelError
from snapnav_common.training.quantise import quantise

PARITY_TOLERANCE = 1e-3
_QUANTISED_TOLERANCE = 0.25


def export(
    network: torch.nn.Module,
    examples: Sequence[Mapping[str, torch.Tensor]],
    outputs: tuple[str, ...],
    contract: Contract,
    path: Path,
    load: Callable[[Path], Model[Any]],
    borrowed: Collection[str] = (),
    any_size: bool = False,
    measure: Callable[[NDArray[np.float32]], Any] = np.max,
) -> float:
    """Write `network` to `path`, without its `borrowed` tensors, and return the largest difference from torch.

    It is not optimised, so that its tensors keep their names and can be trained further; ONNX Runtime optimises it.
    The file is opened with the robot's own `load`, and run on each of the `examples`. Then the layers that use borrowed
    tensors are set to run in 8 bits, calibrated on those examples, and it is run again. With `any_size`, the last two
    axes of each input are left open. `measure` sums up an output's differences.
    """
    network.cpu().eval()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    free = torch.export.Dim.DYNAMIC
    shapes = [{one.ndim - 2: free, one.ndim - 1: free} for one in examples[0].values()] if any_size else None
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network, tuple(examples[0].values()), input_names=list(examples[0]), output_names=list(outputs),
            opset_version=18, verbose=False, optimize=False, dynamic_shapes=shapes,
        )  # fmt: skip
    assert program is not None
    graph = program.model_proto
    body = graph.graph
    # The exporter notes stack traces, which hold the paths of the machine that trained the model.
    for part in (body, *body.node, *body.input, *body.output, *body.value_info, *body.initializer):
        part.ClearField("metadata_props")
    onnx.helper.set_model_props(graph, {METADATA_KEY: contract.model_dump_json()})

    def write(graph: onnx.ModelProto, measure: Callable[[NDArray[np.float32]], Any], tolerance: float) -> float:
        partial.write_bytes(_without(borrowed, graph).SerializeToString())
        difference = largest_difference(network, load(partial), examples, outputs, measure)
        if not difference <= tolerance:
            raise ModelError(f"the exported model differs from torch by {difference:.2g}; {path} was not written")
        return difference

    with whole(path) as partial:
        difference = write(graph, measure, PARITY_TOLERANCE)
        if borrowed:
            write(quantise(graph, borrowed, examples), np.mean, _QUANTISED_TOLERANCE)
    return difference


def weights_of(path: Path) -> dict[str, torch.Tensor]:
    """The tensors that an exported file holds itself, by the names that they had in torch."""
    stored = onnx.load(path, load_external_data=False).graph.initializer
    own = (tensor for tensor in stored if tensor.data_location != onnx.TensorProto.EXTERNAL)
    return {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in own}


@torch.no_grad()
def largest_difference(
    network: torch.nn.Module,
    model: Model[Any],
    examples: Sequence[Mapping[str, torch.Tensor]],
    outputs: tuple[str, ...],
    measure: Callable[[NDArray[np.float32]], Any] = np.max,
) -> float:
    """Of the worst output. `measure` sums up its differences over all the examples.

    Rounding grows with a value, so a difference counts as a share of any value that is over 1.
    """
    results = [model.run(outputs, **{name: tensor.numpy() for name, tensor in one.items()}) for one in examples]
    expected = [network(*example.values()) for example in examples]
    pairs = zip(zip(*results, strict=True), zip(*expected, strict=True), strict=True)
    stacked = ((np.stack(ours), torch.stack(theirs).numpy()) for ours, theirs in pairs)
    return float(np.max([measure(np.abs(ours - theirs) / np.abs(theirs).clip(min=1)) for ours, theirs in stacked]))


def _without(borrowed: Collection[str], graph: onnx.ModelProto) -> onnx.ModelProto:
    graph = copy.deepcopy(graph)
    for tensor in graph.graph.initializer:
        if tensor.name in borrowed:
            tensor.ClearField("raw_data")
            tensor.data_location = onnx.TensorProto.EXTERNAL
    return graph
