"""The `hardware` node: a lifecycle node around the driver and its arm."""

import math
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from time import monotonic_ns
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.executors import Executor
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool

from neural_actuator_ros.arm.status import Level, Status
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.commands import Source
from neural_actuator_ros.hardware.driver import Driver
from neural_actuator_ros.hardware.interface import Arm
from neural_actuator_ros.hardware.replay import ReplayArm
from neural_actuator_ros.hardware.settings import DriverSettings
from neural_actuator_ros.msg import ForceEstimate
from neural_actuator_ros.nodes import arms, messages, topics
from neural_actuator_ros.nodes.arm_claim import claim_arm
from neural_actuator_ros.nodes.arm_publisher import ArmPublisher
from neural_actuator_ros.nodes.controllers import ControllerWatch
from neural_actuator_ros.nodes.diagnostics import Diagnostics
from neural_actuator_ros.nodes.messages import NANOSECONDS
from neural_actuator_ros.nodes.parameters import declare, declare_settings, warn_of_unknown
from neural_actuator_ros.nodes.process import run_node
from neural_actuator_ros.nodes.replaying import Replaying
from neural_actuator_ros.nodes.settings import EstimatorSettings, HardwareSettings

_LISTENER_TIME = 20  # s
_INACTIVE = "The hardware node is not active. Configure and activate it."


class HardwareNode(LifecycleNode):
    """Configuring loads the files, activating opens the arm, and deactivating lets go of it."""

    def __init__(self) -> None:
        super().__init__("hardware")
        self._claim = claim_arm(self)
        self._settings = settings = declare_settings(self, HardwareSettings)
        self._driver_settings = declare_settings(self, DriverSettings)
        self._arm_type = arm_type = arms.arm_type_of(settings)
        self._offsets = self._declare_offsets("offset")
        self._leader_offsets = self._declare_offsets("leader_offset")
        warn_of_unknown(self, others=vars(EstimatorSettings()))
        self._arm: Arm | None = None
        self._driver: Driver | None = None
        self._replaying: Replaying | None = None
        self._failure: Exception | None = None
        self._stopped = False
        self._simulated_time = bool(self.get_parameter("use_sim_time").value)
        if self._simulated_time and settings.kind == "serial":
            raise InputError(
                "A real arm cannot run on use_sim_time: its stall protection would stop with "
                "/clock. Leave that out."
            )

        labels = settings.kind != "serial"
        self._publisher = ArmPublisher(self, arm_type, settings.frame_prefix, labels=labels)
        Diagnostics(self, f"{arm_type.name} {settings.port or settings.kind}", self._statuses)
        self.create_service(SetBool, "~/set_torque", self._set_torque)
        self.create_service(SetBool, "~/stop", self._stop)
        self._inboxes: list[tuple[topics.Inbox, Callable[[Any], None]]] = []
        self._listen(topics.JOINT_COMMANDS, Source.TOPIC)
        self._listen(topics.SWEEP_COMMANDS, Source.SWEEP)
        if settings.controller_manager:
            self._listen(topics.CONTROLLER_COMMANDS, Source.CONTROLLER)
            ControllerWatch(self, settings.controller_manager, self._set_controlled_joints)
        if self._driver_settings.force_limit or self._driver_settings.force_feedback:
            estimates = topics.Inbox(replace(topics.FORCE_ESTIMATE, depth=1), self)
            self._inboxes.insert(0, (estimates, self._on_estimate))
        clock = None if self._simulated_time else Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = self.create_timer(1 / self._driver_settings.rate, self._cycle, clock=clock)
        self._timer.cancel()

    @property
    def finished(self) -> bool:
        return self._replaying is not None and self._replaying.finished

    def start(self) -> None:
        if not self._settings.autostart:
            return
        self.trigger_configure()
        if self._failure:
            raise self._failure
        deadline = monotonic_ns() + _LISTENER_TIME * NANOSECONDS
        # A replay waits by itself, for as long as it takes.
        listeners = () if isinstance(self._arm, ReplayArm) else self._settings.wait_for

        def activate_once_heard() -> None:
            """What is published before a listener is discovered never reaches it."""
            missing = self._publisher.missing_listeners(listeners) if listeners else []
            if missing and monotonic_ns() < deadline:
                return
            waiting.cancel()
            if missing:
                self.get_logger().warning(f"Starting without {', '.join(missing)} listening.")
            self.trigger_activate()
            if self._failure:
                raise self._failure

        steady = Clock(clock_type=ClockType.STEADY_TIME)
        waiting = self.create_timer(0.05, activate_once_heard, clock=steady)
        activate_once_heard()

    def close(self, executor: Executor) -> None:
        self._disconnect()
        self._publisher.flush()
        self._claim.close()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self._load)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self._connect)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._attempt(self._disconnect)
        return TransitionCallbackReturn.SUCCESS  # The port is closed even if a release failed.

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self.on_deactivate(state)

    def _attempt(self, step: Callable[[], None]) -> TransitionCallbackReturn:
        self._failure = None
        try:
            step()
        except Exception as error:  # rclpy would swallow it without a word.
            self._failure = error
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _load(self) -> None:
        self._arm = arms.make_arm(self._arm_type, self._settings, self._offsets)

    def _connect(self) -> None:
        assert self._arm is not None
        arm, settings = self._arm, self._driver_settings
        leader = arms.make_leader(self._arm_type, self._settings, self._leader_offsets)
        if not arm.takes_goals:
            settings = replace(settings, torque_on_start=False, release_on_exit=False)
        driver = Driver(arm, settings, leader)
        description = driver.connect()
        driver.set_stopped(self._stopped)
        self._read_inboxes()  # With no driver yet, this drops what came while inactive.
        self._driver = driver
        if isinstance(arm, ReplayArm):
            self._replaying = Replaying(
                arm, driver, description, self._publisher, self._settings.wait_for
            )
        else:
            self._publisher.describe(description, 1 / settings.rate, self._now()[1])
        self._timer.reset()

    def _disconnect(self) -> None:
        self._timer.cancel()
        driver, self._driver, self._replaying = self._driver, None, None
        if driver:
            driver.shutdown()

    def _now(self) -> tuple[float, int]:
        """Return the driver's time [s], which a change of date leaves alone, and a stamp [ns]."""
        stamp = self.get_clock().now().nanoseconds
        return (stamp if self._simulated_time else monotonic_ns()) / NANOSECONDS, stamp

    def _read_inboxes(self) -> None:
        for inbox, handle in self._inboxes:
            for message in inbox.take():
                handle(message)

    def _cycle(self) -> None:
        self._read_inboxes()
        time, stamp = self._now()
        if self._replaying:
            self._replaying.advance(time, stamp)
        elif self._driver and (reading := self._driver.cycle(time)):
            delay = round((reading.frame.time - time) * NANOSECONDS)
            self._publisher.publish(reading, stamp + delay)

    def _statuses(self) -> list[Status]:
        if not self._driver:
            return [Status("bus", Level.STALE, str(self._failure or _INACTIVE))]
        time = self._now()[0]
        return (self._replaying or self._driver).statuses(time)

    def _declare_offsets(self, group: str) -> dict[str, float]:
        description = "Added to this serial joint's calibrated angle [rad]."
        return {
            name: declare(self, f"{group}.{name}", 0.0, description, (-math.pi, math.pi))
            for name in self._arm_type.joint_names
        }

    def _listen(self, topic: topics.Topic, source: Source) -> None:
        self._inboxes.append((topics.Inbox(topic, self), partial(self._on_command, source)))

    def _on_command(self, source: Source, message: JointState) -> None:
        if self._driver:
            self._driver.command(source, message.name, message.position, self._now()[0])

    def _set_controlled_joints(self, names: set[str]) -> None:
        self._read_inboxes()  # What the plugin sent before its controller started does not count.
        if self._driver:
            self._driver.set_controlled_joints(names)

    def _on_estimate(self, message: ForceEstimate) -> None:
        if self._driver:
            time, stamp = self._now()
            age = (stamp - messages.to_nanoseconds(message.header.stamp)) / NANOSECONDS
            self._driver.report_force(messages.force_report(self._arm_type, message, time - age))

    def _set_torque(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        try:
            if not self._driver:
                raise InputError(_INACTIVE)
            self._driver.set_torque(request.data)
        except InputError as error:
            return SetBool.Response(success=False, message=str(error))
        on = "Torque is switched on. A servo that has tripped stays limp: see the diagnostics."
        return SetBool.Response(success=True, message=on if request.data else "Torque is off.")

    def _stop(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._read_inboxes()  # A command sent during a stop must not outlive it.
        self._stopped = request.data
        if self._driver:
            self._driver.set_stopped(request.data)
        message = "The arm holds until the stop is cleared." if request.data else "Stop cleared."
        return SetBool.Response(success=True, message=message)


def main() -> int:
    return run_node(HardwareNode)


if __name__ == "__main__":
    sys.exit(main())
