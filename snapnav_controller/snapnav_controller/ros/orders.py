"""Orders from the commander and the planner. Whichever has a goal under way keeps the robot."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from snapnav_common.command import Aim, Command
from snapnav_common.errors import SnapNavError
from snapnav_common.freshness import Input
from snapnav_common.motion import Pose
from snapnav_common.points import Points
from snapnav_common.ros.conversions import seconds, to_aim
from snapnav_common.ros.node import ManagedNode
from snapnav_controller.watchdog import Watchdog
from snapnav_msgs import msg

_FARTHEST_POINT = 100.0


class Order(NamedTuple):
    """The fields are an Observation's."""

    command: Command = Command.STOP
    on_the_spot: bool = False
    aim: Aim = Aim()
    way: Points | None = None


class Orders:
    """Make it in `configure`. `heard` is told of each order from the `source` in charge, and whether it begins a goal.
    `refused` is told the number of a goal from the other, and why."""

    def __init__(
        self,
        node: ManagedNode[Any],
        watchdog: Watchdog,
        heard: Callable[[bool], None],
        refused: Callable[[int, str], None],
    ) -> None:
        self._node, self._watchdog, self._heard, self._refused = node, watchdog, heard, refused
        self.order, self.source = Order(), "commander"
        self._heartbeats = {
            source: Input(node.listen(kind, topic, partial(self._hear, source), 1), node.keeper)
            for source, kind, topic in (("commander", msg.Command, "command"), ("planner", msg.Way, "way"))
        }

    def problem(self) -> str:
        return self._heartbeats[self.source].problem()

    def _hear(self, source: str, message: Any) -> None:
        if not self._node.active:
            return
        heartbeat = self._heartbeats[source]
        heartbeat.accept(seconds(message))
        try:
            order = _from_way(message, self._node.odometry.pose) if source == "planner" else _from_command(message)
        except SnapNavError as error:
            heartbeat.reject(str(error))
            self._heard(False)
            return
        if source != self.source:
            if not message.goal and order.command is Command.STOP:
                return
            if self._watchdog.goal is not None and not self.problem():
                self._refused(message.goal, f"the robot is busy with a goal of the {self.source}'s: stop that first")
                return
            self.source = source
        self.order = order
        self._heard(self._watchdog.hear(message.goal, order.command))


def _from_command(message: msg.Command) -> Order:
    if message.command >= len(Command):
        raise SnapNavError(f"carries the unknown command {message.command}")
    return Order(Command(message.command), message.on_the_spot, to_aim(message))


def _from_way(message: msg.Way, odometry: Pose | None) -> Order:
    way = np.array([complex(point.x, point.y) for point in message.points], np.complex128)
    if not (np.abs(way) <= _FARTHEST_POINT).all():
        raise SnapNavError("carries a point that is not a sensible number")
    if message.spin:
        return Order(Command.LEFT if message.spin > 0 else Command.RIGHT, on_the_spot=True, way=way)
    return Order(Command.FORWARD, way=odometry.place(way)) if len(way) and odometry else Order()
