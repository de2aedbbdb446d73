"""Starts and stops the two nodes in the order that keeps the arm safe and loses no frame."""

import math
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from neural_actuator_ros.nodes import topics
from neural_actuator_ros.nodes.arm_claim import another_arm, claim_arm
from neural_actuator_ros.nodes.client import Client
from neural_actuator_ros.nodes.node_process import NodeProcess
from neural_actuator_ros.nodes.settings import node_parameters

_STOP_TIME = 30.0  # s
_DISCOVERY_TIME = 1.0  # s


class Supervisor:
    """Owns the nodes' processes. `show` gets each line that they print."""

    def __init__(
        self,
        client: Client,
        options: Mapping[str, Any],
        params_file: Path | None,
        show: Callable[[str], None],
    ) -> None:
        self._client, self._params_file, self._show = client, params_file, show
        self._options = {**options, "wait_for": ("estimator", client.node.get_name())}
        self._nodes: dict[str, NodeProcess] = {}
        self.failed: list[str] = []

    def start_estimator(self) -> bool:
        """Return whether it came up. It goes first, so a bad model never finds the arm powered."""
        node = self._client.node
        claim_arm(node).close()  # A second estimator would publish on the running arm's topics.
        estimator = self._start("estimator")
        telemetry = node.resolve_topic_name(topics.TELEMETRY.name)

        def settled() -> bool:
            ends = node.get_subscriptions_info_by_topic(telemetry)
            return not estimator.running or any(end.node_name == "estimator" for end in ends)

        ready = self._client.wait(settled, math.inf) and estimator.running
        # Only discovery can reveal an arm on another machine.
        if ready and self._client.wait(lambda: node.count_publishers(telemetry), _DISCOVERY_TIME):
            raise another_arm(telemetry)
        return ready and not self._client.interrupted

    def run_hardware(self, duration: float, update: Callable[[], None]) -> None:
        """Spin until the arm ends, a signal comes, or `duration` [s] of telemetry has passed."""
        client, hardware, end = self._client, self._start("hardware"), math.inf
        while hardware.running and not client.interrupted and time.monotonic() < end:
            client.spin()
            update()
            if client.counts[topics.TELEMETRY]:
                end = min(end, time.monotonic() + duration)
            elif not self._nodes["estimator"].running:
                return  # Later, losing the estimator is no reason to let go of the arm.

    def stop(self) -> None:
        """End hardware, then estimator, then listening: each takes what the one before it left."""
        while self._nodes:
            name, node = self._nodes.popitem()
            node.interrupt()
            deadline = time.monotonic() + _STOP_TIME
            while node.running and time.monotonic() < deadline:
                self._client.spin()
            if node.finish(timeout=1.0):
                self.failed.append(name)
            if not self._nodes:
                self._client.drain()

    def _start(self, name: str) -> NodeProcess:
        parameters, namespace = (
            node_parameters(name, self._options),
            self._client.node.get_namespace(),
        )
        self._nodes[name] = NodeProcess(name, parameters, self._show, namespace, self._params_file)
        return self._nodes[name]
