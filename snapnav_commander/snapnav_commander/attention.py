"""The paper's commander at run time: a network that attends to any of a route's snapshots, and names a command."""

import math
from pathlib import Path
from statistics import fmean

import numpy as np

from snapnav_commander.commander import CommanderSettings, Decision, Observation
from snapnav_commander.encoded_route import EncodedRoute
from snapnav_commander.matcher import Encoder, Floats, fit
from snapnav_commander.order import Order
from snapnav_common.camera import Colour
from snapnav_common.command import Aim, Cause, Command
from snapnav_common.model import Contract, Device, Model
from snapnav_common.motion import CONTROL_PERIOD, Pose
from snapnav_common.route import Route, RouteError

OUTPUTS = ("features", "chances", "next_state")

STRIDE = 2
"""It reads one frame in so many control periods, as it learns and as it drives."""

_NEW_VIEW = (0.02, 0.05)
"""It was trained on a robot that keeps moving, so it sees no frame before this much travel or turning."""

_VOTES, _LONGEST_GAP = 3, 2
"""The network was taught to give a command on the ten frames that it reads round a snapshot. It counts once it has come
on so many, with no more than so many others between two of them."""


class AttentionContract(Contract):
    """Inputs: `image` (height, width, 3), RGB bytes as `fit` gives them; `snapshots` (slots, n), the `features` of all
    the route's snapshots; `commands` (slots, 4), one-hot, and zero in a spare slot; `state`, zero at first. Outputs:
    `features` (n,) of the image; `chances` (4,) of each command; `next_state`."""

    kind: str = "paper-commander"


def load_attention(path: Path, device: Device = Device.AUTO) -> Model[AttentionContract]:
    return Model(path, AttentionContract, device)


class Attention(Encoder):
    def check(self, route: Route) -> None:
        if len(route.snapshots) > self.slots:
            raise RouteError(f"the route has {len(route.snapshots)} snapshots, and this model takes {self.slots}")

    def encode(self, picture: Colour, share: float = 1.0) -> Floats:
        commands = np.zeros((self.slots, len(Command)), np.float32)
        return self.read(picture, self._no_snapshots, commands, self.blank_state(), share)[0]

    def read(self, picture: Colour, snapshots: Floats, commands: Floats, state: Floats, share: float) -> list[Floats]:
        image = fit(picture, self._width, self._height, share)
        return self.model.run(OUTPUTS, image=image, snapshots=snapshots, commands=commands, state=state)

    def guidance(self, encoded: EncodedRoute) -> tuple[Floats, Floats]:
        """The inputs `snapshots` and `commands`."""
        commands = np.eye(len(Command), dtype=np.float32)[[snapshot.command for snapshot in encoded.route.snapshots]]
        spare = ((0, self.slots - len(commands)), (0, 0))
        return np.pad(encoded.features, spare), np.pad(commands, spare)


class AttentionCommander:
    """Follows one route, with no notion of its order, its start picture or its legs.

    The paper takes a snapshot where its command is due. A route's is `ahead` metres before that, so the command is
    timed by odometry from the middle of the frames that gave it.
    """

    def __init__(self, network: Attention, encoded: EncodedRoute, settings: CommanderSettings | None = None) -> None:
        self.settings, self.route = settings or CommanderSettings(), encoded.route
        self._network, self._encoded, self._guidance = network, encoded, network.guidance(encoded)
        self.reset()

    def reset(self) -> None:
        self.next_snapshot = self._encoded.resume_from or 0
        self._state = self._network.blank_state()
        self._order: Order | None = None
        self._odometry: Pose | None = None
        self._looked: tuple[float, Pose | None] = (-math.inf, None)
        self._votes: list[float] = []
        self._voted, self._gap = Command.FORWARD, 0
        self._odometer = self._confidence = self._free_at = 0.0

    def wants_frame(self, time: float, odometry: Pose | None) -> bool:
        then, where = self._looked
        moved = odometry is None or where is None or odometry.moved_from(where, *_NEW_VIEW)
        return moved and time - then > (STRIDE - 0.1) * CONTROL_PERIOD

    def step(self, observation: Observation) -> Decision:
        time, colour, odometry, obstructed = observation
        if odometry is not None:
            self._odometer += odometry.relative_to(self._odometry or odometry).x
            self._odometry = odometry
        self._free_at, fired = self._free_at if obstructed else time, None
        if colour is not None and self.wants_frame(time, odometry):
            self._looked, fired = (time, odometry), self._look(colour, time)

        order, odometer = self._order, self._odometry and self._odometer
        command = order.command(odometer, time, time - self._free_at) if order else Command.FORWARD
        decision = Decision(command, self.next_snapshot, self._confidence, fired)
        if command is Command.STOP:
            return decision._replace(ended=Cause.NONE)
        if (driven := self._odometer - (order.place if order else 0)) > self.settings.max_leg:
            return decision._replace(
                command=Command.STOP, ended=Cause.LOST, message=f"lost: no snapshot in {driven:.1f} m"
            )
        aimed = (
            order
            and odometer is not None
            and (command is not Command.FORWARD or order.snapshot.command is Command.STOP)
        )
        return decision._replace(aim=order.aim(self._odometer) if order and aimed else Aim())

    def _look(self, colour: Colour, time: float) -> int | None:
        """The snapshot whose command has just come to count, if any."""
        features, chances, self._state = self._network.read(colour, *self._guidance, self._state, self._encoded.share)
        said, self._confidence = Command(int(chances.argmax())), float(1 - chances[Command.FORWARD])
        bearers = np.flatnonzero(self._guidance[1][:, said])
        if not len(bearers):
            self._gap += 1
            return None
        if said is not self._voted or self._gap > _LONGEST_GAP:
            self._voted, self._votes = said, []
        self._votes.append(self._odometer)
        self._gap = 0
        if len(self._votes) != _VOTES:
            if self._order and len(self._votes) > _VOTES:
                self._order = self._order._replace(place=fmean(self._votes))
            return None
        index = int(bearers[np.linalg.norm(self._encoded.features[bearers] - features, axis=1).argmin()])
        self._order = Order(self.route.snapshots[index], fmean(self._votes), self._odometer, time)
        self.next_snapshot = index + 1
        return index
