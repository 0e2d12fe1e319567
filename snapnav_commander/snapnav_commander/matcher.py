"""The commander's network at run time: how a colour frame stands to the snapshots in question."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from snapnav_commander.backbone import DEFAULT_BACKBONE, load_backbone
from snapnav_common.camera import Camera, Colour
from snapnav_common.model import Contract, Device, Model, ModelError
from snapnav_common.route import Route

DEFAULT_MODEL = Path(__file__).parent / "models" / "commander.onnx"
OUTPUTS = ("features", "reached", "match", "overlap", "distance", "heading", "aside", "errors", "next_state")
CORRIDOR_WIDTH = 1.5
"""Pictures give lengths in corridor widths. This is what one is taken to be, in metres."""

Floats = NDArray[np.float32]


class CommanderContract(Contract):
    """Inputs: `image` (height, width, 3), RGB bytes as `fit` gives them; `snapshots` (slots, ...), the `features` of
    the snapshots in question; `state` (slots, ...), zero when a snapshot enters its slot. Outputs: `features` of the
    image, and the fields of Comparison."""

    kind: str = "commander"
    backbone: str = DEFAULT_BACKBONE


class Comparison(NamedTuple):
    """Each has one entry per slot.

    `reached`: from all frames so far, over 0.5 when the robot has come to where the snapshot was taken. `match` and
    `overlap`: the probabilities, from this frame alone, that it is near there and that it looks the same way down the
    same stretch. `distance`: how far past the place it is, and `aside`: how far to its left the place is, both in
    corridor widths. `heading`: how far left of the snapshot's direction it looks, in radians. `errors` (slots, 2):
    those to expect of `heading` and `aside`.
    """

    reached: Floats
    match: Floats
    overlap: Floats
    distance: Floats
    heading: Floats
    aside: Floats
    errors: Floats
    state: Floats


def backbone_folder() -> Path | None:
    folder = os.environ.get("SNAPNAV_BACKBONE_DIR")
    return Path(folder).expanduser() if folder else None


def load_model(path: Path = DEFAULT_MODEL, device: Device = Device.AUTO) -> Model[CommanderContract]:
    return Model(
        path, CommanderContract, device, borrowed=lambda contract: load_backbone(contract.backbone, backbone_folder())
    )


def fit(picture: Colour, width: int, height: int, share: float = 1.0) -> Colour:
    """The middle of a picture, or this `share` of that across, in the shape and size that the network takes."""
    rows, columns = picture.shape[:2]
    scale = share * min(rows / height, columns / width)
    top, left = int((rows - scale * height) / 2), int((columns - scale * width) / 2)
    middle = picture[top : rows - top, left : columns - left]
    return np.asarray(cv2.resize(middle, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


class Encoder:
    """What a route's pictures need of a commander's network. It holds no state, so one thread may encode a new route
    while another drives."""

    def __init__(self, model: Model[Any]) -> None:
        self.model = model
        if len(model.shape("image")) != 3:
            raise ModelError(f"the input 'image' of {model.path} must be (height, width, 3)")
        self._height, self._width, _ = model.shape("image")
        self._no_snapshots = np.zeros(model.shape("snapshots"), np.float32)
        self.slots = len(self._no_snapshots)
        # A model that breaks its contract is refused now, and not when a goal comes.
        self.encode(np.zeros((self._height, self._width, 3), np.uint8))

    def check(self, route: Route) -> None:
        """Raise a RouteError if the network cannot follow it."""

    def span(self, camera: Camera) -> float:
        """How wide a view `fit` takes from a camera, in metres at one metre."""
        return min(camera.width / camera.fx, camera.height / camera.fy * self._width / self._height)

    def blank_state(self) -> Floats:
        return np.zeros(self.model.shape("state"), np.float32)

    def encode(self, picture: Colour, share: float = 1.0) -> Floats:
        raise NotImplementedError


class Matcher(Encoder):
    def encode(self, picture: Colour, share: float = 1.0) -> Floats:
        return self._run(picture, self._no_snapshots, self.blank_state(), share)[0]

    def compare(self, picture: Colour, snapshots: Floats, state: Floats, share: float = 1.0) -> Comparison:
        return Comparison(*self._run(picture, snapshots, state, share)[1:])

    def _run(self, picture: Colour, snapshots: Floats, state: Floats, share: float) -> list[Floats]:
        return self.model.run(
            OUTPUTS, image=fit(picture, self._width, self._height, share), snapshots=snapshots, state=state
        )
