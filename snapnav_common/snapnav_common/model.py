"""Model files: ONNX graphs that carry their own input contract, run by ONNX Runtime."""

from collections.abc import Callable, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Any, cast

import numpy as np
import onnx
import onnxruntime
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, ValidationError

from snapnav_common.errors import SnapNavError

FORMAT_VERSION = 1
METADATA_KEY = "snapnav"

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


class Contract(BaseModel):
    """What a model is and how it was made: JSON under METADATA_KEY in the file's metadata."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    kind: str
    version: int = FORMAT_VERSION
    training_command: str = ""
    curve: dict[str, list[float]] = {}
    """Figures of its training, each with an entry for each of its `minutes`."""


class ModelError(SnapNavError):
    """A model cannot be loaded, or gave something that cannot be driven on."""


Tensors = Mapping[str, NDArray[Any]]


class Model[ContractT: Contract]:
    """A loaded model. `run` may be called from several threads.

    `borrowed` supplies the tensors that the file names but leaves out, such as a third party's backbone. A file
    with no contract is refused, unless one is `assumed`.
    """

    def __init__(
        self,
        path: Path,
        contract_type: type[ContractT],
        device: Device = Device.AUTO,
        threads: int = 1,
        borrowed: Callable[[ContractT], Tensors] = lambda _: {},
        assumed: ContractT | None = None,
    ) -> None:
        self.path, graph = path, _read_graph(path)
        self.contract = assumed if assumed and not _metadata(graph) else _read_contract(path, graph, contract_type)
        missing = [tensor for tensor in graph.graph.initializer if tensor.data_location == onnx.TensorProto.EXTERNAL]
        tensors = borrowed(self.contract) if missing else {}
        for tensor in missing:
            if tensor.name not in tensors:
                raise ModelError(f"{path} lacks the tensor {tensor.name}: save the model as one file")
            tensor.CopyFrom(onnx.numpy_helper.from_array(tensors[tensor.name], tensor.name))

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        providers = choose_providers(device)
        try:
            self._session = onnxruntime.InferenceSession(graph.SerializeToString(), options, providers=providers)
        except Exception as error:  # ONNX Runtime's exceptions have no common base
            raise ModelError(f"cannot load {path}: {error}") from None
        self.device = Device.CUDA if _CUDA in self._session.get_providers() else Device.CPU
        if device is Device.CUDA and self.device is Device.CPU:
            raise ModelError("device is cuda, but CUDA did not start: check the NVIDIA driver, CUDA and cuDNN")

    @property
    def inputs(self) -> dict[str, tuple[int | None, ...]]:
        """Each one's shape, with None where a size is left open."""
        return {
            tensor.name: tuple(size if isinstance(size, int) else None for size in tensor.shape)
            for tensor in self._session.get_inputs()
        }

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(tensor.name for tensor in self._session.get_outputs())

    def shape(self, name: str) -> tuple[int, ...]:
        """The fixed shape of an input."""
        if None in (shape := self.inputs.get(name, (None,))):
            raise ModelError(f"{self.path} has no input {name!r} of a fixed shape")
        return cast(tuple[int, ...], shape)

    def run(self, outputs: tuple[str, ...], **inputs: NDArray[Any]) -> list[NDArray[np.float32]]:
        try:
            results: list[NDArray[np.float32]] = self._session.run(outputs, inputs)
        except Exception as error:
            raise ModelError(f"{self.path} does not keep the {self.contract.kind}'s contract: {error}") from None
        for name, result in zip(outputs, results, strict=True):
            if not np.isfinite(result).all():
                raise ModelError(f"the {self.contract.kind}'s model gave NaN or infinity as {name!r}")
        return results


def choose_providers(device: Device) -> list[str]:
    if device is not Device.CPU and _CUDA in onnxruntime.get_available_providers():
        onnxruntime.preload_dlls()  # finds the CUDA and cuDNN that pip installed
        return [_CUDA, _CPU]
    if device is Device.CUDA:
        raise ModelError("device is cuda, but onnxruntime-gpu is not installed (it is the `gpu` extra)")
    return [_CPU]


def header_of(path: Path) -> Contract:
    """What a model file of any kind says of itself. The kind is empty if it says nothing."""
    try:
        return Contract.model_validate_json(_metadata(_read_graph(path)) or "")
    except ValidationError:
        return Contract(kind="")


def _read_graph(path: Path) -> onnx.ModelProto:
    try:
        return onnx.load_model_from_string(path.read_bytes())
    except OSError as error:
        raise ModelError(f"cannot read the model {path}: {error.strerror}") from None
    except DecodeError:
        raise ModelError(f"{path} is not an ONNX file") from None


def _metadata(graph: onnx.ModelProto) -> str | None:
    return {entry.key: entry.value for entry in graph.metadata_props}.get(METADATA_KEY)


def _read_contract[ContractT: Contract](
    path: Path, graph: onnx.ModelProto, contract_type: type[ContractT]
) -> ContractT:
    if (text := _metadata(graph)) is None:
        raise ModelError(f"{path} is not a SnapNav model: its metadata has no {METADATA_KEY!r} entry")
    kind = contract_type.model_fields["kind"].default
    try:
        header = Contract.model_validate_json(text)
        if header.version > FORMAT_VERSION:
            raise ModelError(f"{path} has format version {header.version}; this SnapNav reads up to {FORMAT_VERSION}")
        if header.kind != kind:
            raise ModelError(f"{path} is a {header.kind} model, not a {kind} model")
        return contract_type.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        raise ModelError(f"{path} has a bad contract: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
