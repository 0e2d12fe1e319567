"""A node for a program that only asks and waits."""

import time
from collections.abc import Callable, Collection
from typing import Any, Self

import rclpy
from rclpy.context import Context
from rclpy.exceptions import InvalidNamespaceException, NameValidationException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future

from snapnav_common.errors import SnapNavError

_ASK_AGAIN_AFTER = 1.5


class Connection:
    """Talks to the robot in `namespace`. It has a ROS context of its own, so it works with or without `rclpy.init`.

    `timeout` is how many seconds the robot may stay silent.
    """

    def __init__(self, namespace: str = "", timeout: float = 10.0, domain_id: int | None = None) -> None:
        self.timeout, self._heard = timeout, 0.0
        self._context = Context()
        rclpy.init(args=[], context=self._context, domain_id=domain_id, signal_handler_options=SignalHandlerOptions.NO)
        try:
            self.node = Node(f"snapnav_client_{time.monotonic_ns()}", namespace=namespace, context=self._context)
        except InvalidNamespaceException:
            self._context.shutdown()
            raise SnapNavError(f"{namespace!r} is not a namespace: use letters, digits, _ and /") from None
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        self.close()
        if isinstance(error, NameValidationException):
            raise SnapNavError(str(error)) from None

    def close(self) -> None:
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()

    def call(self, kind: Any, name: str, **request: Any) -> Any:
        """Call a service, and return its response."""
        service = self.node.create_client(kind, name)
        try:
            if not service.wait_for_service(self.timeout):
                raise self._absent(name)
            # DDS can lose the first exchange with a new client, as the two ends do not find each other at the same
            # moment.
            asked, deadline = [], time.monotonic() + self.timeout
            while time.monotonic() < deadline:
                asked.append(service.call_async(kind.Request(**request)))
                self.listen(_ASK_AGAIN_AFTER, until=lambda: any(future.done() for future in asked))
                for future in asked:
                    if future.done():
                        return future.result()
            raise self._silent()
        finally:
            self.node.destroy_client(service)

    def find_service(self, names: Collection[str], seconds: float) -> str | None:
        """The first of them that a node serves, once one does."""

        def found() -> str | None:
            return next(
                (name for name in names if self.node.count_services(self.node.resolve_service_name(name))), None
            )

        self.listen(seconds, until=lambda: found() is not None)
        return found()

    def wait(self, future: Future) -> Any:
        self._heard = time.monotonic()
        while not future.done():
            if time.monotonic() - self._heard > self.timeout:
                raise self._silent()
            self._executor.spin_once(timeout_sec=0.1)
        return future.result()

    def listen(self, seconds: float, until: Callable[[], bool] = lambda: False) -> None:
        """Run the node's callbacks for a while."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and not until():
            self._executor.spin_once(timeout_sec=min(left, 0.1))

    def _silent(self) -> SnapNavError:
        return SnapNavError(f"the robot has not answered for {self.timeout:g} s")

    def _absent(self, name: str, command: str = "up") -> SnapNavError:
        return SnapNavError(f"nothing serves {self.node.resolve_service_name(name)}: is `snapnav {command}` running?")
