"""The robot's shape and sensor mounts. They are read from the controller, so that they are set in one place."""

import time
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python

from snapnav_common.guard import GuardSettings

_LONGEST_WAIT_S = 2.0


class RobotSettings:
    """`settings` are the controller's last answer."""

    def __init__(self, node: Node) -> None:
        self._service = node.create_client(GetParameters, "controller/get_parameters")
        self._asked: Any = None
        self._asked_at = 0.0
        self.settings: GuardSettings | None = None

    def ask(self) -> None:
        if self._asked and not self._asked.done():
            if time.monotonic() < self._asked_at + _LONGEST_WAIT_S:
                return
            self._service.remove_pending_request(self._asked)
        if self._service.service_is_ready():
            self._asked = self._service.call_async(GetParameters.Request(names=list(GuardSettings.model_fields)))
            self._asked_at = time.monotonic()
            self._asked.add_done_callback(self._on_answer)

    def _on_answer(self, answer: Any) -> None:
        values = [parameter_value_to_python(value) for value in answer.result().values]
        try:
            self.settings = GuardSettings(**dict(zip(GuardSettings.model_fields, values, strict=True)))
        except ValueError:  # the controller will not configure with these, and says why
            self.settings = None
