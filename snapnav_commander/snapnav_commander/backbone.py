"""The pretrained image encoder's weights: a third party's ResNet-18, from the model hub or from a folder."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file

from snapnav_common.hub import fetch
from snapnav_common.model import ModelError

DEFAULT_BACKBONE = "timm/resnet18.a1_in1k"
FILE_NAME = "model.safetensors"
_NORMS = {"conv1": "bn1", "conv2": "bn2", "0": "1"}


def backbone_file(name: str, folder: Path | None = None) -> Path:
    advice = "It is the image encoder: connect once, or name in SNAPNAV_BACKBONE_DIR a folder from `snapnav fetch -o`"
    return folder / FILE_NAME if folder else fetch(name, FILE_NAME, advice)


def load_backbone(name: str, folder: Path | None = None) -> dict[str, NDArray[np.float32]]:
    """The convolutions up to layer3, each with its batch norm folded in, named as the commander's graph names them."""
    path = backbone_file(name, folder)
    try:
        tensors = load_file(path)
        folded = {}
        for key, weight in tensors.items():
            if weight.ndim == 4 and not key.startswith("layer4"):
                *block, convolution, _ = key.split(".")
                norm = ".".join((*block, _NORMS[convolution]))
                scale = tensors[f"{norm}.weight"] / np.sqrt(tensors[f"{norm}.running_var"] + np.float32(1e-5))
                layer = "encoder.backbone." + key.removesuffix(".weight").removesuffix(".0")
                folded[f"{layer}.weight"] = weight * scale[:, None, None, None]
                folded[f"{layer}.bias"] = tensors[f"{norm}.bias"] - scale * tensors[f"{norm}.running_mean"]
    except (OSError, SafetensorError, KeyError) as error:
        raise ModelError(f"{path} does not hold the weights of {name}: {error}") from None
    return folded
