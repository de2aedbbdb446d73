"""Asks ros2_control which joints its active controllers command."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from neural_actuator_ros.errors import InputError

_PERIOD = 0.1  # s
_TIMEOUT = 2.0  # s


class ControllerWatch:
    """Reports those joints again and again; none while the controller manager does not answer."""

    def __init__(self, node: Node, manager: str, report: Callable[[set[str]], None]) -> None:
        try:
            from controller_manager_msgs.srv import ListControllers
        except ImportError as error:
            raise InputError(
                "ros2_control is not installed. Install it with `rosdep install`, "
                "or leave controller_manager unset."
            ) from error
        self._client = node.create_client(ListControllers, f"{manager}/list_controllers")
        self._report = report
        self._pending: Any = None
        self._asked = 0.0
        node.create_timer(_PERIOD, self._ask, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _ask(self) -> None:
        ready = self._client.service_is_ready()
        if self._pending:
            if ready and time.monotonic() - self._asked < _TIMEOUT:
                return
            self._client.remove_pending_request(self._pending)
        if self._pending or not ready:
            self._pending = None
            self._report(set())
        if ready:
            self._asked = time.monotonic()
            self._pending = self._client.call_async(self._client.srv_type.Request())
            self._pending.add_done_callback(self._on_answer)

    def _on_answer(self, future: Any) -> None:
        if future is not self._pending or future.result() is None:
            return
        self._pending = None
        claimed = (
            interface
            for controller in future.result().controller
            if controller.state == "active"
            for interface in controller.claimed_interfaces
        )
        self._report({interface.rpartition("/")[0] for interface in claimed})
