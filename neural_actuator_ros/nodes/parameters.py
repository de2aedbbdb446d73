"""Declares ROS parameters from the fields of a settings class."""

import json
import sys
from collections.abc import Callable, Collection
from dataclasses import fields, replace
from typing import Any, TypeVar

from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor, SetParametersResult
from rclpy.exceptions import InvalidParameterValueException
from rclpy.node import Node
from rclpy.parameter import Parameter

from neural_actuator_ros.errors import InputError

Settings = TypeVar("Settings")

_KINDS = {bool: "true or false", float: "a number", str: "text", tuple: "a list of names"}


def given_parameters() -> list[Parameter]:
    """Return the JSON after `--given`, with which `up` and the launch files pass their arguments.

    As a node's overrides they outrank every file. Among ROS's own arguments the order of a file's
    sections can decide.
    """
    given = json.loads(sys.argv[sys.argv.index("--given") + 1]) if "--given" in sys.argv else {}
    return [Parameter(name, value=value) for name, value in given.items()]


def fix_clock(node: Node) -> bool:
    """Return `use_sim_time`, and refuse to change it from now on."""
    simulated = bool(node.get_parameter("use_sim_time").value)

    def check(parameters: list[Parameter]) -> SetParametersResult:
        if any(item.name == "use_sim_time" and item.value != simulated for item in parameters):
            return SetParametersResult(successful=False, reason="The clock is fixed at start.")
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(check)
    return simulated


def declare_settings(node: Node, kind: type[Settings]) -> Settings:
    """Declare one parameter for each field, and return the values."""
    values = {
        setting.name: declare(
            node,
            setting.name,
            setting.default,
            setting.metadata["description"],
            setting.metadata.get("bounds"),
            live=setting.metadata.get("live", False),
        )
        for setting in fields(kind)  # type: ignore[arg-type]
    }
    return kind(**values)


def follow_settings(node: Node, settings: Settings, apply: Callable[[Settings], None]) -> None:
    """Call `apply` whenever the parameters of these settings are changed to valid values.

    Call this before `fix_clock`: ROS asks the oldest callback last, when no other can refuse.
    """
    current: Any = settings

    def change(parameters: list[Parameter]) -> SetParametersResult:
        nonlocal current
        changes = {item.name: item.value for item in parameters if item.name in vars(current)}
        if changes:
            try:
                current = replace(current, **changes)
            except InputError as error:
                return SetParametersResult(successful=False, reason=str(error))
            apply(current)
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(change)


def warn_of_unknown(node: Node, others: Collection[str]) -> None:
    """Name the given parameters that neither the node nor `others` has, which ROS passes over."""
    for name in node._parameter_overrides:  # rclpy has no public way to them.
        if not (node.has_parameter(name) or name in others or name.startswith("qos_overrides.")):
            node.get_logger().warning(f"Ignored the unknown parameter {name}. Check its spelling.")


def declare(
    node: Node,
    name: str,
    default: Any,
    description: str,
    bounds: tuple[float, float] | None,
    *,
    live: bool = False,
) -> Any:
    """Declare a parameter and return its value. Unless `live`, it is fixed at start."""
    # Dynamic typing admits `rate:=100`, which ROS would refuse for not being `100.0`.
    descriptor = ParameterDescriptor(
        description=description, read_only=not live, dynamic_typing=True
    )
    if bounds:
        low, high = map(float, bounds)
        descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    expected = type(default)
    wanted = f"a number from {low:g} to {high:g}" if bounds else _KINDS[expected]
    try:
        value = node.declare_parameter(name, [""] if default == () else default, descriptor).value
    except InvalidParameterValueException as error:
        raise InputError(f"The parameter {name} is out of range. Give {wanted}.") from error
    if expected is tuple and isinstance(value, list):
        value = tuple(str(item) for item in value if item)
    elif expected in (float, str) and type(value) is int:
        value = expected(value)
    if type(value) is not expected or (bounds and not low <= value <= high):
        raise InputError(f"The parameter {name} is {value!r}. Give {wanted}.")
    return value
