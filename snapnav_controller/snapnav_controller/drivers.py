"""The drivers that a user can choose by name or by file."""

from pathlib import Path

from snapnav_common.model import Device
from snapnav_controller.driver import Driver
from snapnav_controller.pilot import Pilot
from snapnav_controller.policy import DRQN_MODEL, Policy, load_model
from snapnav_controller.policy_driver import PolicyDriver


def load_driver(name: str = "", device: Device = Device.AUTO) -> tuple[Driver, str]:
    """The pilot, or the network of an ONNX file, where `drqn` is the shipped one; and what to log about it."""
    if not name:
        return Pilot(), "the pilot, which needs no model, on cpu"
    model = load_model(DRQN_MODEL if name == "drqn" else Path(name).expanduser(), device)
    return PolicyDriver(Policy(model)), f"{model.path} on {model.device.value}"
