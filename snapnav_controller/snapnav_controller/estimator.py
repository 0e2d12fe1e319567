"""Depth from a colour picture, by any ONNX model that gives it in metres."""

import re
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from snapnav_common.camera import Camera, Colour, Depth
from snapnav_common.errors import SnapNavError
from snapnav_common.hub import fetch
from snapnav_common.model import Contract, Device, Model, ModelError
from snapnav_common.settings import Settings

RENDERED_MODEL = Path(__file__).parent / "models" / "depth.onnx"

_IMAGENET_MEAN, _IMAGENET_DEVIATION = np.array(((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)), np.float32)
_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::(.+))?")
_HUB_FILE = "onnx/model.onnx"
_PATCH = 14
"""A side that a model leaves open is made a multiple of this, as vision transformers need."""

_LENS_TOLERANCE = 0.1

Normalisation = Literal["imagenet", "unit"]


class DepthContract(Contract):
    """One input (1, 3, height, width), the whole picture as `prepare` gives it. The first output is metres along the
    optical axis, (..., rows, columns), and 0 where the model is unsure. A third party's file needs no metadata.

    `fov_deg` is the horizontal field of view that it was trained for, and `aspect` the pictures' width over their
    height. Its own `normalisation` overrules the setting. `rendered` says that it saw nothing real.
    """

    kind: str = "depth"
    fov_deg: float | None = None
    aspect: float | None = None
    normalisation: Normalisation | None = None
    rendered: bool = False


class EstimatorSettings(Settings):
    normalisation: Normalisation = "imagenet"
    """What the model takes: RGB less ImageNet's mean and over its deviation, or RGB from 0 to 1."""

    input_height: int = Field(518, ge=56, le=2048)
    """In pixels, for a model that leaves it open. The width follows the picture's."""

    threads: int = Field(1, ge=1, le=64)


def load_model(name: str, device: Device = Device.AUTO, threads: int = 1) -> Model[DepthContract]:
    """A file; `rendered`, the shipped one; or OWNER/NAME on the model hub, with :FILE unless that is _HUB_FILE."""
    path = RENDERED_MODEL if name == "rendered" else Path(name).expanduser()
    if not path.exists() and (match := _HUB_NAME.fullmatch(name)) and not match[1].endswith(".onnx"):
        path = fetch(match[1], match[2] or _HUB_FILE, "Connect once, or name an ONNX file")
    return Model(path, DepthContract, device, threads, assumed=DepthContract())


def prepare(pictures: NDArray[np.uint8], normalisation: str = "imagenet") -> NDArray[np.float32]:
    """(n, height, width, 3) to (n, 3, height, width)."""
    values = pictures.transpose(0, 3, 1, 2).astype(np.float32, order="C") / np.float32(255)
    if normalisation == "unit":
        return values
    return (values - _IMAGENET_MEAN[:, None, None]) / _IMAGENET_DEVIATION[:, None, None]


class Estimator:
    def __init__(self, model: Model[DepthContract], settings: EstimatorSettings | None = None) -> None:
        self.model, self._settings = model, settings or EstimatorSettings()
        (self._input, shape), *others = model.inputs.items() or [("", ())]
        if others or len(shape) != 4 or shape[1] not in (3, None):
            raise ModelError(f"{model.path} must have one input, (1, 3, height, width)")
        self._height, self._width = shape[2] or _in_patches(self._settings.input_height), shape[3]
        # A model that breaks its contract is refused now, and not when the robot is about to move.
        self.estimate(np.zeros((120, 160, 3), np.uint8))

    def check(self, camera: Camera) -> None:
        """Through another lens than it knows, a model's every distance is wrong."""
        own, trained = camera.fov_deg, self.model.contract.fov_deg
        if trained and abs(own / trained - 1) > _LENS_TOLERANCE:
            raise SnapNavError(
                f"the depth model is for a lens of {trained:.0f} degrees, and the camera's has {own:.0f}"
            )
        if (aspect := self.model.contract.aspect) and abs(camera.width / camera.height / aspect - 1) > _LENS_TOLERANCE:
            raise SnapNavError(
                f"the depth model is for pictures of the shape {aspect:.2f}:1, not {camera.width}x{camera.height}"
            )

    def estimate(self, picture: Colour) -> Depth:
        """Of the whole picture, in the model's own size."""
        width = self._width or _in_patches(self._height * picture.shape[1] / picture.shape[0])
        resized = np.asarray(cv2.resize(picture, (width, self._height), interpolation=cv2.INTER_AREA), np.uint8)
        values = prepare(resized[None], self.model.contract.normalisation or self._settings.normalisation)
        (depth,) = self.model.run(self.model.outputs[:1], **{self._input: values})
        if depth.squeeze().ndim != 2:
            raise ModelError(f"{self.model.path} must give one picture of depths, not the shape {depth.shape}")
        return np.maximum(depth.squeeze(), 0, dtype=np.float32)


def _in_patches(pixels: float) -> int:
    return _PATCH * max(1, round(pixels / _PATCH))
