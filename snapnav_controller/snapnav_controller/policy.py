"""The recurrent Q-network at run time: what it wants to do, before the guard has its say."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from snapnav_common.camera import KINECT_FOV_DEG, KINECT_RANGE, Camera, Depth, resample_depth
from snapnav_common.command import Command
from snapnav_common.model import Contract, Device, Model, ModelError
from snapnav_common.motion import PAPER_ACTIONS, STILL, Velocity

DRQN_MODEL = Path(__file__).parent / "models" / "drqn.onnx"
OUTPUTS = ("values", "next_state")


class ControllerContract(Contract):
    """Inputs: `depth` (frames, height, width), oldest first, as `nearness` gives it for a level camera with this field
    of view; `command` (4,), one-hot; `velocity` (2,), the last one sent to the base; `state`, zero at first. Outputs:
    `values`, one for each of `actions`; `next_state`."""

    kind: str = "controller"
    fov_deg: tuple[float, float] = KINECT_FOV_DEG
    actions: tuple[Velocity, ...] = Field(PAPER_ACTIONS, min_length=1)


def load_model(path: Path = DRQN_MODEL, device: Device = Device.AUTO) -> Model[ControllerContract]:
    return Model(path, ControllerContract, device)


def nearness(depth: Depth) -> NDArray[np.float32]:
    """What the network sees: 1 at the Kinect's nearest range, falling with distance, and 0 where nothing was
    measured."""
    nearest = np.float32(KINECT_RANGE[0])
    return np.divide(nearest * (depth > 0), np.maximum(depth, nearest), dtype=np.float32)


class Policy:
    def __init__(self, model: Model[Any]) -> None:
        self._model: Model[ControllerContract] = model
        if len(model.shape("depth")) != 3:
            raise ModelError(f"the input 'depth' of {model.path} must be (frames, height, width)")
        self._stacked, height, width = model.shape("depth")
        self.view = Camera.from_fov(width, height, model.contract.fov_deg)
        self.reset()
        # A model that breaks its contract is refused now, and not when the robot is about to move.
        self.step(np.zeros((height, width), np.float32), self.view, Command.FORWARD, STILL)
        self.reset()

    def reset(self) -> None:
        self._frames: list[NDArray[np.float32]] = []
        self._state = np.zeros(self._model.shape("state"), np.float32)

    def step(self, depth: Depth, camera: Camera, command: Command, velocity: Velocity) -> Velocity:
        frame = nearness(resample_depth(depth, camera, self.view))
        self._frames = [*self._frames[1:], frame] if self._frames else [frame] * self._stacked
        values, self._state = self._model.run(
            OUTPUTS,
            depth=np.stack(self._frames),
            velocity=np.array(velocity, np.float32),
            state=self._state,
            **self._told(command),
        )
        actions = self._model.contract.actions
        if values.size != len(actions):
            raise ModelError(f"{self._model.path} gives {values.size} values for {len(actions)} actions")
        return actions[int(values.argmax())]

    def _told(self, command: Command) -> dict[str, NDArray[Any]]:
        return {"command": np.eye(len(Command), dtype=np.float32)[command]}
