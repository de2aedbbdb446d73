"""Sends a planned sweep to a running hardware node, and watches the arm follow it."""

from collections.abc import Callable

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.status import Code, Level
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.sweep import Sweep, TrackingWatch
from neural_actuator_ros.nodes import messages, topics
from neural_actuator_ros.nodes.client import Client

LISTENED = (topics.ARM_INFO, topics.TELEMETRY, topics.DIAGNOSTICS)

_SILENCE = 2.0  # s
_MAX_STEP = 0.1  # s; after a pause the arm would cut across the checked path to catch up
_MAX_LEAD = 0.1  # rad by which the sweep may be ahead of the goals that the driver has sent
_PATIENCE = 3.0  # s that it waits for them


class Sweeper:
    """Goes by the telemetry's clock, and waits for the driver, so the arm stays on the path."""

    def __init__(self, client: Client, arm: ArmType) -> None:
        self._client, self._arm = client, arm
        self._commands = topics.SWEEP_COMMANDS.publisher(client.node)

    def frame(self) -> Frame:
        """Wait for the next frame, skipping any that are queued. Its time is its stamp [s]."""
        client, telemetry = self._client, topics.TELEMETRY
        seen = client.counts[telemetry]
        if not client.wait(lambda: client.counts[telemetry] > seen, _SILENCE):
            if client.interrupted:
                raise KeyboardInterrupt
            raise InputError("The arm's telemetry has stopped. See the bus diagnostics.")
        client.catch_up(telemetry)
        message = client.latest(telemetry)
        time = messages.to_nanoseconds(message.header.stamp) / messages.NANOSECONDS
        return messages.telemetry_frame(self._arm, message, time)

    def check_servos(self) -> list[str]:
        """Return the driver's warnings. Refuse a faulty servo, or angles that cannot be trusted."""
        client, joints = self._client, self._arm.joint_names
        if not client.wait(lambda: set(joints) <= set(client.statuses("hardware")), 15.0):
            raise InputError("The hardware node sends no diagnostics. See whether it is running.")
        statuses = client.statuses("hardware")
        for name in joints:
            # With wrong zeros, the check against the table means nothing.
            if statuses[name].level == Level.ERROR or Code.CALIBRATION in statuses[name].codes:
                raise InputError(f"This arm is not safe to sweep. {name}: {statuses[name].message}")
        return self._warnings()

    def take_over(self) -> Frame:
        """Hold the arm as its source of commands, and return its pose; or say what has it."""
        client = self._client
        client.wait(self._commands.get_subscription_count, 10.0)
        start = frame = self.frame()
        # The driver cannot tell two sweeps apart, and would swing between their goals.
        status = client.statuses("hardware").get("commands")
        if status and status.values.get("source") == "sweep":
            raise InputError("Another sweep has the arm. Wait for it to end.")
        held = start.position if start.goal is None else start.goal
        # Diagnostics come once a second, so wait for one that has seen these commands.
        while frame.time - start.time < 10.0:
            self._send(held)
            frame = self.frame()
            status = client.statuses("hardware").get("commands")
            if status and status.values.get("source") == "sweep":
                return frame
            if status and status.level and frame.time - start.time > 1.5:
                break
        cause = status.message if status else "The hardware node does not answer."
        raise InputError(f"The sweep cannot take the arm. {cause}")

    def run(self, sweep: Sweep, progress: Callable[[float], None]) -> None:
        """Move through the sweep, or raise `InputError` and leave the arm where it is."""
        watch, time, frame = TrackingWatch(self._arm, sweep), 0.0, self.frame()
        waited = 0.0
        while time < sweep.duration:
            if self._client.interrupted:
                raise KeyboardInterrupt
            self._send(sweep.goal(time))
            previous, frame = frame, self.frame()
            if reason := watch.check(time, frame):
                self._give_way(frame)
                raise InputError(f"The sweep stopped after {time:.0f} s: {reason}")
            step = min(max(frame.time - previous.time, 0.0), _MAX_STEP)
            if frame.goal is None or abs(frame.goal - sweep.goal(time)).max() < _MAX_LEAD:
                time, waited = time + step, 0.0
            elif (waited := waited + step) > _PATIENCE:
                self._give_way(frame)
                raise InputError(
                    f"The sweep stopped after {time:.0f} s: the driver holds the arm back. "
                    + " ".join(self._warnings())
                )
            progress(time)

    def _warnings(self) -> list[str]:
        statuses = self._client.statuses("hardware").items()
        return [f"{name}: {status.message}" for name, status in statuses if status.level]

    def _give_way(self, frame: Frame) -> None:
        self._send(frame.position)
        self._commands.wait_for_all_acked(topics.FLUSH_TIME)

    def _send(self, goal: Array) -> None:
        stamp = self._client.node.get_clock().now().to_msg()
        self._commands.publish(messages.command_message(self._arm, goal, stamp))
