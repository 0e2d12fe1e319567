"""From torch to a model file, which only appears once it is seen to compute the same."""

import logging
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch

from snapnav_common.model import METADATA_KEY, Contract, ContractT, Model, ModelError

PARITY_TOLERANCE = 1e-3


def export(
    network: torch.nn.Module,
    examples: Sequence[Mapping[str, torch.Tensor]],
    outputs: tuple[str, ...],
    contract: Contract,
    path: Path,
    load: Callable[[Path], Model[ContractT]],
    borrowed: Collection[str] = (),
) -> float:
    """Write `network` to `path`, without its `borrowed` tensors, and return the largest difference from torch.

    It is not optimised, so that its tensors keep their names and can be trained further; ONNX Runtime optimises it.
    The file is opened with the robot's own `load`, and run on each of the `examples`.
    """
    network.eval()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network, tuple(examples[0].values()), input_names=list(examples[0]), output_names=list(outputs),
            opset_version=18, verbose=False, optimize=False,
        )  # fmt: skip
    assert program is not None
    graph = program.model_proto
    body = graph.graph
    # The exporter notes stack traces, which hold the paths of the machine that trained the model.
    for part in (body, *body.node, *body.input, *body.output, *body.value_info, *body.initializer):
        part.ClearField("metadata_props")
    for tensor in body.initializer:
        if tensor.name in borrowed:
            tensor.ClearField("raw_data")
            tensor.data_location = onnx.TensorProto.EXTERNAL
    onnx.helper.set_model_props(graph, {METADATA_KEY: contract.model_dump_json()})

    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(graph.SerializeToString())
        difference = largest_difference(network, load(partial), examples, outputs)
        if not difference <= PARITY_TOLERANCE:
            raise ModelError(f"the exported model differs from torch by {difference:.2g}; {path} was not written")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    return difference


@torch.no_grad()
def largest_difference(
    network: torch.nn.Module,
    model: Model[ContractT],
    examples: Sequence[Mapping[str, torch.Tensor]],
    outputs: tuple[str, ...],
) -> float:
    differences = []
    for example in examples:
        results = model.run(outputs, **{name: tensor.numpy() for name, tensor in example.items()})
        expected = network(*example.values())
        differences += [np.abs(result - tensor.numpy()).max() for result, tensor in zip(results, expected, strict=True)]
    return float(np.max(differences))
