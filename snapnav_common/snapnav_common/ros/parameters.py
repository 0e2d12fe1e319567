"""A node's parameters, declared and checked by a Settings class."""

import difflib
from collections.abc import Callable
from enum import Enum
from typing import Any

from pydantic import ValidationError
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from snapnav_common.errors import SnapNavError
from snapnav_common.settings import Settings, explain


class Parameters[SettingsT: Settings]:
    """While `on_change` is set, the settings are in use: only live ones may change, and it is told when they do."""

    def __init__(self, node: Node, settings_type: type[SettingsT]) -> None:
        self._node, self._type = node, settings_type
        self.on_change: Callable[[SettingsT], None] | None = None
        for name, field in settings_type.model_fields.items():
            # Dynamic typing lets `10` stand for `10.0`; the settings check the type.
            descriptor = ParameterDescriptor(description=field.description or "", dynamic_typing=True)
            node.declare_parameter(
                name, field.default.value if isinstance(field.default, Enum) else field.default, descriptor
            )
        # ROS drops a misspelt parameter without a word, which would leave a safety setting at its default.
        for name in node._parameter_overrides.keys() - settings_type.model_fields.keys():
            if close := difflib.get_close_matches(name, settings_type.model_fields, n=1, cutoff=0.85):
                node.get_logger().warning(f"there is no parameter {name}; did you mean {close[0]}?")
        node.add_on_set_parameters_callback(self._check)
        node.add_post_set_parameters_callback(self._apply)

    def read(self) -> SettingsT:
        return self._validate({name: self._node.get_parameter(name).value for name in self._type.model_fields})

    def _validate(self, values: dict[str, Any]) -> SettingsT:
        try:
            return self._type(**values)
        except ValidationError as error:
            raise SnapNavError(f"the parameter {explain(error)}") from None

    def _check(self, parameters: list[Parameter]) -> SetParametersResult:
        values = {
            parameter.name: parameter.value for parameter in parameters if parameter.name in self._type.model_fields
        }
        try:
            self._validate(values)
        except SnapNavError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if self.on_change and (fixed := [name for name in values if not self._type.is_live(name)]):
            return SetParametersResult(
                successful=False, reason=f"{fixed[0]} can only be set while the node is unconfigured"
            )
        return SetParametersResult(successful=True)

    def _apply(self, _: list[Parameter]) -> None:
        if self.on_change:
            self.on_change(self.read())
