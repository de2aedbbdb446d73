"""The `hardware` node: a lifecycle node around the arm loop."""

import math
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from time import monotonic_ns

import numpy as np
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.executors import Executor
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool

from neural_actuator_ros.arm.status import Level, Status
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.backend import Backend
from neural_actuator_ros.hardware.commands import Source
from neural_actuator_ros.hardware.replay import ReplayArm
from neural_actuator_ros.hardware.settings import DriverSettings
from neural_actuator_ros.loop import backends, messages
from neural_actuator_ros.loop.arm_loop import ArmLoop
from neural_actuator_ros.loop.messages import NANOSECONDS
from neural_actuator_ros.loop.settings import EstimatorSettings, HardwareSettings
from neural_actuator_ros.msg import ForceEstimate
from neural_actuator_ros.nodes import topics
from neural_actuator_ros.nodes.arm_claim import claim_arm
from neural_actuator_ros.nodes.arm_publisher import ArmPublisher
from neural_actuator_ros.nodes.behaviours import Behaviours
from neural_actuator_ros.nodes.confinement import confinement, own_setting
from neural_actuator_ros.nodes.controllers import Controllers
from neural_actuator_ros.nodes.diagnostics import Diagnostics
from neural_actuator_ros.nodes.parameters import (
    declare,
    declare_settings,
    fix_clock,
    follow_settings,
    given_parameters,
    warn_of_unknown,
)
from neural_actuator_ros.nodes.process import Restart, run_node
from neural_actuator_ros.nodes.replaying import Replaying
from neural_actuator_ros.nodes.senders import SignedInbox
from neural_actuator_ros.srv import SetScene

_LISTENER_TIME = 20  # s
_INACTIVE = "The hardware node is not active. Configure and activate it."
_OPEN = "_NEURAL_ACTUATOR_OPEN"


class HardwareNode(LifecycleNode):
    """Configuring loads the files, activating opens the arm, and deactivating lets go of it."""

    def __init__(self) -> None:
        super().__init__("hardware", parameter_overrides=given_parameters())
        self._claim = claim_arm(self)
        self._settings = settings = declare_settings(self, HardwareSettings)
        self._driver_settings = declare_settings(self, DriverSettings)
        self._arm_type = arm_type = backends.arm_type_of(settings)
        self._offsets = self._declare_offsets("offset")
        self._leader_offsets = self._declare_offsets("leader_offset")
        warn_of_unknown(self, others=vars(EstimatorSettings()))
        self._arm: Backend | None = None
        self._loop: ArmLoop | None = None
        self._replaying: Replaying | None = None
        self._failure: Exception | None = None
        self._stopped = False
        follow_settings(self, self._driver_settings, self._configure)
        self._simulated_time = fix_clock(self)
        if self._simulated_time and settings.kind == "serial":
            raise InputError(
                "A real arm cannot run on use_sim_time: its stall protection would stop with "
                "/clock. Leave that out."
            )
        if settings.confined and (name := own_setting(os.environ)):
            self.get_logger().warning(f"{name} is set, so it decides who can reach the arm.")

        labels = settings.kind != "serial"
        self._publisher = ArmPublisher(self, arm_type, settings.frame_prefix, labels=labels)
        Diagnostics(self, f"{arm_type.name} {settings.port or settings.kind}", self._statuses)
        waiting = ReentrantCallbackGroup()  # The cycle goes on while these wait for controllers.
        self.create_service(SetBool, "~/set_torque", self._set_torque, callback_group=waiting)
        self.create_service(SetBool, "~/stop", self._stop, callback_group=waiting)
        self._inboxes = {
            Source.TOPIC: SignedInbox(topics.JOINT_COMMANDS, self),
            Source.SWEEP: SignedInbox(topics.SWEEP_COMMANDS, self),
        }
        self._position = np.full(len(arm_type.joints), np.nan)
        self._controllers: Controllers | None = None
        if manager := settings.controller_manager:
            self._controller_commands = topics.Inbox(topics.CONTROLLER_COMMANDS, self)
            self._controllers = Controllers(self, arm_type, manager, self._set_controlled_joints)
        self._controlled: set[str] = set()
        self._estimates = topics.Inbox(replace(topics.FORCE_ESTIMATE, depth=1), self)
        self._behaviours = Behaviours(self, self._active_loop, self._share_arm, self._settle)
        if settings.kind == "sim":
            self.create_service(SetScene, "~/set_scene", self._set_scene)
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
        self._behaviours.close(executor)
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

    def _configure(self, settings: DriverSettings) -> None:
        self._driver_settings = settings
        if self._loop and self._loop.driver.arm.takes_goals:
            self._loop.driver.configure(settings)

    def _load(self) -> None:
        self._arm = backends.make_arm(self._arm_type, self._settings, self._offsets)

    def _connect(self) -> None:
        assert self._arm is not None
        arm, settings = self._arm, self._driver_settings
        leader = backends.make_leader(self._arm_type, self._settings, self._leader_offsets)
        loop = ArmLoop(arm, settings, leader, profile=self._settings.profile)
        description = loop.connect()
        loop.set_stopped(self._stopped)
        loop.driver.watch_senders(self._inboxes[Source.TOPIC].is_present)
        self._read_inboxes()  # With no loop yet, this drops what came while inactive.
        self._loop = loop
        if isinstance(arm, ReplayArm):
            self._replaying = Replaying(
                arm, loop, description, self._publisher, self._settings.wait_for
            )
        else:
            self._publisher.describe(description, 1 / settings.rate, self._now()[1])
        self._timer.reset()

    def _disconnect(self) -> None:
        self._timer.cancel()
        loop, self._loop, self._replaying = self._loop, None, None
        if loop:
            loop.shutdown()

    def _now(self) -> tuple[float, int]:
        """Return the driver's time [s], which a change of date leaves alone, and a stamp [ns]."""
        stamp = self.get_clock().now().nanoseconds
        return (stamp if self._simulated_time else monotonic_ns()) / NANOSECONDS, stamp

    def _active_loop(self) -> ArmLoop:
        if not self._loop:
            raise InputError(_INACTIVE)
        return self._loop

    def _read_inboxes(self) -> None:
        for estimate in self._estimates.take():
            self._on_estimate(estimate)
        for source, inbox in self._inboxes.items():
            for sender, message in inbox.take_signed():
                if self._loop:
                    time = self._now()[0]
                    self._loop.driver.command(
                        source, message.name, message.position, time, sender=sender
                    )
        if self._controllers:
            for message in self._controller_commands.take():
                self._on_controller_command(self._controllers, message)
            self._check_hindrance()

    def _check_hindrance(self) -> None:
        taken = not self._loop or self._behaviours.busy or self._loop.driver.hindrance
        if self._controllers and taken:
            self._controllers.hinder()

    def _cycle(self) -> None:
        self._read_inboxes()
        self._behaviours.check_attendance()
        time, stamp = self._now()
        if self._replaying:
            self._replaying.advance(time, stamp)
        elif self._loop and (cycle := self._loop.cycle(time)):
            delay = round((cycle.frame.time - time) * NANOSECONDS)
            self._publisher.publish(cycle, stamp + delay)
            if np.isfinite(cycle.frame.position).all():
                self._position = cycle.frame.position
                self._behaviours.after(cycle)
            if probed := self._behaviours.probed:
                self._publisher.publish_probed(replace(cycle, estimate=probed), stamp + delay)
        self._check_hindrance()

    def _statuses(self) -> list[Status]:
        if not self._loop:
            return [Status("bus", Level.STALE, str(self._failure or _INACTIVE))]
        time = self._now()[0]
        return (self._replaying or self._loop).statuses(time)

    def _declare_offsets(self, group: str) -> dict[str, float]:
        description = "Added to this serial joint's calibrated angle [rad]."
        return {
            name: declare(self, f"{group}.{name}", 0.0, description, (-math.pi, math.pi))
            for name in self._arm_type.joint_names
        }

    def _on_controller_command(self, controllers: Controllers, message: JointState) -> None:
        sent = dict(zip(message.name, message.position, strict=False))
        wanted = controllers.handover.commands(sent, self._position)
        if wanted and self._loop:
            self._loop.driver.command(
                Source.CONTROLLER, list(wanted), wanted.values(), self._now()[0]
            )

    def _set_controlled_joints(self, names: set[str]) -> None:
        self._read_inboxes()  # What the plugin sent before its controller started does not count.
        self._controlled = names
        self._share_arm()

    def _share_arm(self) -> None:
        """While a behaviour runs, the controllers are suspended and have no joint."""
        if self._loop:
            busy, driver = self._behaviours.busy, self._loop.driver
            driver.set_controlled_joints(() if busy else self._controlled)
            if busy:  # Or else a command of the last second would keep the arm theirs.
                driver.release(Source.CONTROLLER, hold=True)
        self._check_hindrance()

    def _on_estimate(self, message: ForceEstimate) -> None:
        if self._loop:
            time, stamp = self._now()
            age = (stamp - messages.to_nanoseconds(message.header.stamp)) / NANOSECONDS
            self._loop.report(
                messages.read_estimate(self._arm_type.joint_names, message, time - age)
            )

    async def _set_torque(
        self, request: SetBool.Request, response: SetBool.Response
    ) -> SetBool.Response:
        try:
            self._active_loop().set_torque(request.data)
        except InputError as error:
            return SetBool.Response(success=False, message=str(error))
        await self._settle()
        on = "Torque is switched on. A servo that has tripped stays limp: see the diagnostics."
        return SetBool.Response(success=True, message=on if request.data else "Torque is off.")

    async def _stop(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._read_inboxes()  # A command sent during a stop must not outlive it.
        self._stopped = request.data
        if self._loop:
            self._loop.set_stopped(request.data)
        await self._settle()
        message = "The arm holds until the stop is cleared." if request.data else "Stop cleared."
        return SetBool.Response(success=True, message=message)

    def _set_scene(
        self, request: SetScene.Request, response: SetScene.Response
    ) -> SetScene.Response:
        try:
            self._active_loop().driver.arm.arrange(request.things)
        except InputError as error:
            return SetScene.Response(success=False, message=str(error))
        return SetScene.Response(success=True, message="The scene is set.")

    async def _settle(self) -> None:
        """Wait for the controllers, so that a goal sent after the answer meets the new state."""
        if self._controllers:
            self._check_hindrance()
            await self._controllers.settled()


def main() -> int:
    # Only a node can read its parameters, so it begins confined, and again if it need not be.
    outside = dict(os.environ)
    changes = {} if os.environ.pop(_OPEN, "") else confinement(outside)
    os.environ.update(changes)

    def create() -> HardwareNode:
        if changes:
            probe = Node("hardware", parameter_overrides=given_parameters())
            confined = declare_settings(probe, HardwareSettings).confined
            probe.destroy_node()
            if not confined:
                raise Restart(outside | {_OPEN: "1"})
        return HardwareNode()

    return run_node(create)


if __name__ == "__main__":
    sys.exit(main())
