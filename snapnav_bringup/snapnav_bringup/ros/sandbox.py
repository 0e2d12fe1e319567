"""A ROS graph that cannot reach a real robot: on loopback, in a domain and a namespace of its own."""

import contextlib
import os
import secrets
import threading
from typing import Any, Self

import rclpy
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from snapnav_bringup.ros.client import Client
from snapnav_common.ros.spin import wind_down

_DOMAINS = range(60, 100)


class Sandbox:
    """Make nodes with `options`, `add` them, and they are spun on a thread until the sandbox closes.

    One that is not `spinning` only runs them in `settle`.
    """

    def __init__(self, domain_id: int | None = None, *, spinning: bool = True) -> None:
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS_LOCALHOST_ONLY"):
            os.environ.pop(name, None)
        self.domain_id = domain_id or secrets.choice(
            [domain for domain in _DOMAINS if str(domain) != os.environ.get("ROS_DOMAIN_ID")]
        )
        self.namespace = f"/snapnav_{secrets.token_hex(4)}"
        self._context = Context()
        rclpy.init(
            args=[], context=self._context, domain_id=self.domain_id, signal_handler_options=SignalHandlerOptions.NO
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._closing = threading.Event()
        self._failure: BaseException | None = None
        self._thread = threading.Thread(target=self._spin, name="sandbox") if spinning else None
        if self._thread:
            self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        if self._thread:
            self._thread.join()
        else:
            wind_down(self._executor)
        self._context.shutdown()
        if self._failure:
            raise self._failure

    def options(self, **parameters: Any) -> dict[str, Any]:
        """A trial keeps no record unless asked to, as that would push out a real robot's."""
        parameters = {"runs_megabytes": 0, **parameters}
        return {
            "context": self._context,
            "namespace": self.namespace,
            "cli_args": ["--ros-args", "-r", f"/clock:={self.namespace}/clock"],
            "parameter_overrides": [Parameter(name, value=value) for name, value in parameters.items()],
        }

    def add(self, *nodes: Node) -> None:
        for node in nodes:
            self._executor.add_node(node)

    def settle(self) -> None:
        """Run callbacks until none is ready."""
        handled = True
        while handled:
            handled = False
            with contextlib.suppress(TimeoutException):  # which ends each round of those that were ready together
                while True:
                    task, entity, _ = self._executor.wait_for_ready_callbacks(timeout_sec=0)
                    task()
                    task.result()
                    handled |= entity is not None  # a coroutine that waits is offered in every round

    def client(self) -> Client:
        return Client(self.namespace, domain_id=self.domain_id)

    def _spin(self) -> None:
        try:
            while not self._closing.is_set():
                self._executor.spin_once(timeout_sec=0.05)
        except BaseException as error:  # raised again by the thread that owns the sandbox
            self._failure = error
        finally:
            wind_down(self._executor)
