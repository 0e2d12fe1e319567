"""A Gazebo server that steps when it is told to.

This is a program for Gazebo's own Python, whose libraries need not suit SnapNav's: `server.py ROBOT WORLD SOCKET`.
Each request is a JSON object of the arguments of `step`. The answer is another, then the bytes of each sensor.
"""

import array
import contextlib
import json
import math
import os
import queue
import sys
import threading
from multiprocessing.connection import Connection
from typing import Any, NoReturn

from gz.math import Pose3d
from gz.msgs.boolean_pb2 import Boolean
from gz.msgs.contacts_pb2 import Contacts
from gz.msgs.image_pb2 import Image
from gz.msgs.laserscan_pb2 import LaserScan
from gz.msgs.twist_pb2 import Twist
from gz.sim import Joint, Link, Model, TestFixture, World, world_entity
from gz.transport import Node

_SENSORS = ("image", "depth_image")
_WARM_UP, _RENDERED_S = 25, 1.0


class Server:
    def __init__(self, world_file: str, robot: str) -> None:
        self._robot, self._iteration, self._touched = robot, 0, False
        self._state: dict[str, Any] = {}
        self._fixture = TestFixture(world_file)
        self._fixture.on_pre_update(self._prepare)
        self._fixture.on_post_update(self._on_update)
        self._fixture.finalize()
        self._node = Node()
        self._node.subscribe(Contacts, "/contacts", self._on_contact)

    def _run(self, iterations: int) -> None:
        self._iteration += iterations
        if iterations and not self._fixture.server().run(True, iterations, False):
            raise RuntimeError("the world did not load")

    def _report(self) -> dict[str, Any]:
        touched, self._touched = self._touched, False
        return {**self._state, "touched": touched}

    def _on_contact(self, _: Contacts) -> None:
        self._touched = True

    def _on_update(self, info: Any, components: Any) -> None:
        if info.iterations == self._iteration:
            pose = Link(_model(components, self._robot).canonical_link(components)).world_pose(components)
            self._state = {"pose": (pose.x(), pose.y(), math.remainder(pose.yaw(), math.tau)), "altitude": pose.z()}
            self._state |= self._read(components)

    def _prepare(self, info: Any, components: Any) -> None:
        """Called before each iteration."""

    def _read(self, components: Any) -> dict[str, Any]:
        return {}


class TurtlebotServer(Server):
    def __init__(self, world_file: str) -> None:
        super().__init__(world_file, "turtlebot2")
        self._moves: dict[str, list[float]] = {}
        self._drive, self._shutter = self._node.advertise("/cmd_vel", Twist), self._node.advertise("/shutter", Boolean)
        self._frames = {sensor: queue.SimpleQueue[Image]() for sensor in _SENSORS}
        for sensor, frames in self._frames.items():
            self._node.subscribe(Image, f"/kinect/{sensor}", frames.put)
        self._run(_WARM_UP)
        while not self._shutter.has_connections():  # the camera is made on another thread
            self._run(_WARM_UP)
        self._photograph()  # the first picture is black

    def step(
        self, iterations: int, velocity: list[float], moves: dict[str, list[float]], picture: bool
    ) -> tuple[dict[str, Any], list[bytes]]:
        """`moves` first puts models at x, y, z and yaw. The `picture` is taken in the last iteration."""
        self._moves = moves
        self._drive.publish(_twist(velocity))  # within one process, this is delivered before it returns
        self._run(iterations - picture)
        pixels = self._photograph() if picture else [b""] * len(_SENSORS)
        return self._report(), pixels

    def _photograph(self) -> list[bytes]:
        self._shutter.publish(Boolean(data=True))
        self._run(1)
        return [frames.get().data for frames in self._frames.values()]

    def _prepare(self, info: Any, components: Any) -> None:
        while self._moves:
            name, (x, y, z, yaw) = self._moves.popitem()
            _model(components, name).set_world_pose_cmd(components, Pose3d(x, y, z, 0, 0, yaw))
        if info.iterations == 1:
            for axle in _axles(components):
                axle.enable_velocity_check(components, True)

    def _read(self, components: Any) -> dict[str, Any]:
        return {
            "angles": [axle.position(components)[0] for axle in _axles(components)],
            "speeds": [axle.velocity(components)[0] for axle in _axles(components)],
        }


class QuadrotorServer(Server):
    def __init__(self, world_file: str) -> None:
        super().__init__(world_file, "quadrotor")
        self._fly, self._scans = self._node.advertise("/quadrotor/cmd_vel", Twist), queue.SimpleQueue[LaserScan]()
        self._node.subscribe(LaserScan, "/scan", self._scans.put)
        self._scanning = False

    def step(self, iterations: int, velocity: list[float], altitude: float) -> tuple[dict[str, Any], list[bytes]]:
        """It holds the `altitude`, as an autopilot would. The `iterations` must make the lidar's period."""
        while True:
            self._fly.publish(_twist(velocity, altitude - self._state.get("altitude", altitude)))
            self._run(iterations)
            if self._scanning:
                return self._report(), [array.array("d", self._scans.get().ranges).tobytes()]
            # The lidar is made on another thread. Once it runs, its scans so far are dropped.
            with contextlib.suppress(queue.Empty):
                while True:
                    self._scans.get(timeout=_RENDERED_S)
                    self._scanning = True


def _twist(velocity: list[float], climb: float = 0.0) -> Twist:
    twist = Twist()
    (twist.linear.x, twist.angular.z), twist.linear.z = velocity, climb
    return twist


def _model(components: Any, name: str) -> Any:
    return Model(World(world_entity(components)).model_by_name(components, name))


def _axles(components: Any) -> list[Any]:
    robot = _model(components, "turtlebot2")
    return [Joint(robot.joint_by_name(components, f"{side}_axle")) for side in ("left", "right")]


def _end_with_parent() -> NoReturn:
    """Standard input closes when the parent ends, however it does, and this works even while Gazebo hangs."""
    os.read(0, 1)
    os._exit(0)


def main(robot: str, world_file: str, socket: str) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    server: Any = {"turtlebot2": TurtlebotServer, "quadrotor": QuadrotorServer}[robot](world_file)
    connection = Connection(int(socket))
    while True:
        state, readings = server.step(**json.loads(connection.recv_bytes()))
        for part in (json.dumps(state | {"sensors": len(readings)}).encode(), *readings):
            connection.send_bytes(part)


if __name__ == "__main__":
    main(*sys.argv[1:])
