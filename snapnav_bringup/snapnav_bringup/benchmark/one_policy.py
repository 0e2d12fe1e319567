"""The two baselines of the paper's table III, which have no commander: one network steers and says when to stop."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from snapnav_commander.commander import Decision, Observation
from snapnav_commander.matcher import Floats, fit
from snapnav_commander.recordings import Recording
from snapnav_common.camera import Camera, Colour, Depth
from snapnav_common.command import Cause, Command
from snapnav_common.errors import SnapNavError
from snapnav_common.model import Contract, Model, header_of
from snapnav_common.motion import CONTROL_PERIOD, MAX_SPEED, MAX_TURN_RATE, STILL, Pose, Velocity
from snapnav_common.pictures import decode_picture
from snapnav_common.route import Route
from snapnav_controller.policy import ControllerContract, Policy
from snapnav_sim.demonstration import steer

DENSE_OUTPUTS = ("features", "bearing", "next_pointer", "next_state")


class SimOnlyContract(ControllerContract):
    """A controller's, with `image` (height, width, 3) and `route`, as `pack_route` gives it, in the place of `command`.
    The action of standing still says that the robot has arrived."""

    kind: str = "simonly"


class DenseContract(Contract):
    """Inputs: `image` (height, width, 3); `taught` (slots, n + 2), each demonstrated frame's `features` and `motions`;
    `pointer` (1,) into those, and `state`, both zero at first. Outputs: `features` (n,) of the image; `bearing` (1,) of
    the path ahead; `next_pointer`; `next_state`."""

    kind: str = "dense"


class OnePolicy:
    """Stands in for the commander, to be shown the colour frames. Its `steering` is the driver's."""

    def __init__(self, steering: "_SimOnlySteering | _DenseSteering") -> None:
        self.steering = steering

    def wants_frame(self, time: float, odometry: Pose | None) -> bool:
        return True

    def step(self, observation: Observation) -> Decision:
        assert observation.colour is not None
        self.steering.colour = observation.colour
        return (
            Decision(Command.STOP, 0, 1.0, ended=Cause.NONE)
            if self.steering.arrived
            else Decision(Command.FORWARD, 0, 0.0)
        )


def load_one_policy(path: Path) -> OnePolicy | None:
    """None if the file is of another kind."""
    match header_of(path).kind if path.is_file() else "":
        case "simonly":
            return OnePolicy(_SimOnlySteering(Model(path, SimOnlyContract)))
        case "dense":
            return OnePolicy(_DenseSteering(Model(path, DenseContract)))
    return None


def pack_route(route: Route, slots: int, width: int, height: int) -> NDArray[np.uint8]:
    """(slots, height, width, 4): each snapshot's picture, with one more than its command as a fourth channel."""
    if len(route.snapshots) > slots:
        raise SnapNavError(f"the route has {len(route.snapshots)} snapshots, and SimOnly takes {slots}")
    packed = np.zeros((slots, height, width, 4), np.uint8)
    for slot, snapshot in zip(packed, route.snapshots, strict=False):
        slot[..., :3], slot[..., 3] = (
            fit(decode_picture(snapshot.image, "a snapshot"), width, height),
            snapshot.command + 1,
        )
    return packed


def motions(odometry: NDArray[np.float64]) -> NDArray[np.float64]:
    """(frames, 2): the speed and the turn rate after each frame, as shares of the most."""
    change = np.diff(np.column_stack((odometry[:, :2], np.unwrap(odometry[:, 2]))), axis=0)
    rates = np.column_stack((np.hypot(change[:, 0], change[:, 1]) / MAX_SPEED, change[:, 2] / MAX_TURN_RATE))
    return np.pad(rates / CONTROL_PERIOD, ((0, 1), (0, 0)))


class _SimOnlySteering(Policy):
    def __init__(self, model: Model[SimOnlyContract]) -> None:
        self._route, self.arrived = np.zeros(model.shape("route"), np.uint8), False
        self.colour: Colour = self._route[0, ..., :3]
        super().__init__(model)

    def learn(self, route: Route, demonstration: Recording) -> int:
        """Returns how many pictures it keeps."""
        slots, height, width, _ = self._route.shape
        self._route, self.arrived = pack_route(route, slots, width, height), False
        return len(route.snapshots)

    def step(self, depth: Depth, camera: Camera, command: Command, velocity: Velocity) -> Velocity:
        wanted = super().step(depth, camera, command, velocity)
        self.arrived = wanted == STILL
        return wanted

    def _told(self, command: Command) -> dict[str, NDArray[np.generic]]:
        return {"image": fit(self.colour, *self._route.shape[2:0:-1]), "route": self._route}


class _DenseSteering:
    def __init__(self, model: Model[DenseContract]) -> None:
        self._model, self._taught = model, np.zeros(model.shape("taught"), np.float32)
        self.colour: Colour = np.zeros(model.shape("image"), np.uint8)
        self._pointer, self._last, self.arrived = np.zeros(1, np.float32), 0, False
        self.reset()

    def learn(self, route: Route, demonstration: Recording) -> int:
        """Returns how many pictures it keeps."""
        assert demonstration.odometry is not None
        if (count := len(demonstration.frames)) > len(self._taught):
            raise SnapNavError(f"the demonstration has {count} frames, and the dense model takes {len(self._taught)}")
        taught = np.column_stack(
            ([self._run(frame)[0] for frame in demonstration.frames], motions(demonstration.odometry))
        )
        self._taught[:count], self._taught[count:] = taught, taught[-1]
        self._pointer[:], self._last, self.arrived = 0, count - 1, False
        return count

    def reset(self) -> None:
        self._state = np.zeros(self._model.shape("state"), np.float32)

    def step(self, depth: Depth, camera: Camera, command: Command, velocity: Velocity) -> Velocity:
        _, bearing, pointer, self._state = self._run(self.colour)
        if velocity.linear > 0:  # it was never shown a robot that the guard holds
            self._pointer, self.arrived = pointer, bool(pointer[0] >= self._last)
        return steer(float(bearing[0]), MAX_SPEED)

    def _run(self, picture: Colour) -> list[Floats]:
        image = fit(picture, *self._model.shape("image")[1::-1])
        return self._model.run(
            DENSE_OUTPUTS, image=image, taught=self._taught, pointer=self._pointer, state=self._state
        )
