"""Keeps ros2_control's controllers in step with the arm."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.task import Future

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.handover import Handover

_PERIOD = 0.1  # s
_TIMEOUT = 2.0  # s
_SETTLING_TIME = 5.0  # s


@dataclass(frozen=True)
class _Controller:
    name: str
    type: str
    joints: frozenset[str]

    @property
    def is_gripper(self) -> bool:
        return self.type.endswith("GripperActionController")


class Controllers:
    """Suspends the controllers while the arm takes no commands, and then starts them afresh.

    The topic-based plugin cannot tell a controller that its commands go nowhere. An inactive
    controller aborts its goal and rejects new ones, and starts again from the arm's position.
    `report` gets the joints that controllers have; none while their manager does not answer.
    """

    def __init__(
        self, node: Node, arm: ArmType, manager: str, report: Callable[[set[str]], None]
    ) -> None:
        try:
            from action_msgs.srv import CancelGoal
            from controller_manager_msgs.srv import ListControllers, SwitchController
        except ImportError as error:
            raise InputError(
                "ros2_control is not installed. Install it with `rosdep install`, "
                "or leave controller_manager unset."
            ) from error
        self._node, self._joints, self._report = node, frozenset(arm.joint_names), report
        self._lister = node.create_client(ListControllers, f"{manager}/list_controllers")
        self._switcher = node.create_client(SwitchController, f"{manager}/switch_controller")
        self._cancel_type, self._namespace = CancelGoal, "".join(manager.rpartition("/")[:2])
        self._cancellers: dict[str, Any] = {}
        self.handover = Handover(arm)
        self._pending: tuple[Any, Any, float] | None = None
        self._active: set[_Controller] = set()
        self._suspended: set[_Controller] = set()
        self._hindered = self._stale = False
        self._waiting: list[tuple[Future, float]] = []
        node.create_timer(_PERIOD, self._poll, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def hinder(self) -> None:
        """Say that the arm takes no commands now, which voids every goal."""
        self._hindered = self._stale = True
        self.handover.forget()

    def settled(self) -> Future:
        """Return a future that is done once the controllers take goals just as the arm does."""
        future = Future(executor=self._node.executor)
        self._waiting.append((future, time.monotonic()))
        return future

    def _poll(self) -> None:
        now, ready = time.monotonic(), self._lister.service_is_ready()
        self._release(now - _SETTLING_TIME)
        if self._pending:
            client, future, asked = self._pending
            if ready and now - asked < _TIMEOUT:
                return
            client.remove_pending_request(future)
        if self._pending or not ready:
            self._pending, self._active = None, set()
            self.handover.forget()
            self._report(set())
            self._release(now)
        if ready:
            self._ask(self._lister, self._lister.srv_type.Request(), self._on_list)

    def _ask(self, client: Any, request: Any, then: Callable[[Any, float], None]) -> None:
        def answered(future: Any) -> None:
            if self._pending is pending and future.result() is not None:
                self._pending = None
                then(future.result(), pending[2])

        self._pending = pending = (client, client.call_async(request), time.monotonic())
        pending[1].add_done_callback(answered)

    def _on_list(self, answer: Any, asked: float) -> None:
        active = set()
        for state in answer.controller:
            joints = self._joints & {name.rpartition("/")[0] for name in state.claimed_interfaces}
            if state.state == "active" and joints:
                active.add(_Controller(state.name, state.type, joints))
        inactive = {state.name for state in answer.controller if state.state == "inactive"}
        self._suspended = {
            c for c in self._suspended if c.name in inactive and not c.joints & _joints(active)
        }
        self._report(_joints(active | self._suspended))
        if self.handover.astray:
            self._node.get_logger().warning(
                "A controller started without the arm's position, so it is started again."
            )
            self.hinder()
        if self._stale:
            self._active = set()
            self._suspend(active, asked)
            return
        # Only at the second look has what a controller holds at its start surely arrived here.
        known, self._active = active & self._active, active
        self.handover.forget(keep=_joints(active))
        interpolating = [c for c in known if c.type.endswith("JointTrajectoryController")]
        self.handover.activate(_joints(known), _joints(interpolating))
        if self._suspended:
            self._switch(activate=self._suspended)
        elif known == active:
            self._release(asked)

    def _suspend(self, active: set[_Controller], asked: float) -> None:
        hindered, self._hindered = self._hindered, False
        # An inactive gripper controller would accept goals and never answer, so it stays active
        # and has them cancelled. It starts again only to be rid of a command that is out of date.
        grippers = {controller for controller in active if controller.is_gripper}
        stop = active - grippers
        for gripper in grippers:
            if hindered:
                self._cancel_goals(gripper.name)
            elif gripper.joints & self.handover.far:
                stop.add(gripper)
        if stop:
            self._suspended |= stop
            self._switch(deactivate=stop)
        elif not hindered:
            self._stale = False
        else:
            self._release(asked - 2 * _PERIOD)  # Sooner, the hindrance may be one that has ended.

    def _switch(
        self, activate: Collection[_Controller] = (), deactivate: Collection[_Controller] = ()
    ) -> None:
        request = self._switcher.srv_type.Request(
            activate_controllers=[controller.name for controller in activate],
            deactivate_controllers=[controller.name for controller in deactivate],
        )
        request.strictness = request.BEST_EFFORT
        self._ask(self._switcher, request, lambda *_: None)  # The next list shows the outcome.

    def _cancel_goals(self, name: str) -> None:
        if name not in self._cancellers:
            service = f"{self._namespace}{name}/gripper_cmd/_action/cancel_goal"
            self._cancellers[name] = self._node.create_client(self._cancel_type, service)
        client = self._cancellers[name]
        client.remove_pending_request(client.call_async(self._cancel_type.Request()))

    def _release(self, before: float) -> None:
        while self._waiting and self._waiting[0][1] <= before:
            self._waiting.pop(0)[0].set_result(None)


def _joints(controllers: Collection[_Controller]) -> set[str]:
    return {joint for controller in controllers for joint in controller.joints}
