"""The arm loop: backend, frame, estimator, behaviour, guards, backend."""

import logging
import time as clock
from collections.abc import Callable
from concurrent.futures import Future, TimeoutError
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.status import Status
from neural_actuator_ros.arm.store import choose_profile
from neural_actuator_ros.behaviours.behaviour import Behaviour, Outcome
from neural_actuator_ros.behaviours.follow import Follow
from neural_actuator_ros.behaviours.grip import Grip
from neural_actuator_ros.errors import MotionRefused
from neural_actuator_ros.hardware.backend import ArmDescription, Backend
from neural_actuator_ros.hardware.driver import Driver
from neural_actuator_ros.hardware.force_limit import ForceReport
from neural_actuator_ros.hardware.leader import Leader
from neural_actuator_ros.hardware.settings import DriverSettings
from neural_actuator_ros.loop.cycle import Cycle
from neural_actuator_ros.loop.sink import Pending, Sink
from neural_actuator_ros.loop.worker import Worker
from neural_actuator_ros.physics.arm_model import ArmModel
from neural_actuator_ros.sensing.estimate import Estimate

if TYPE_CHECKING:
    from neural_actuator_ros.loop.estimation import Estimation

_log = logging.getLogger(__name__)

_WAITING_SHARE = 0.25  # of a period, after which the bus goes on without this frame's estimate
_MAX_BACKLOG = 200  # frames that may wait for the estimator
_STALE = "The force estimate is stale. See the estimator's diagnostics."


class ArmLoop:
    """Owns an arm, and a leader if there is one. Call it from one thread, with one clock.

    Attributes:
        model: What behaviours know of the arm, once it is connected.
        choice: The profile in that.
        estimate: The newest valid one, from `estimation` or from `report`.
        estimating: The thread of `estimation`. Submit whatever else uses that to it.
        label: The true force [N], if someone other than the backend knows it.
    """

    def __init__(
        self,
        backend: Backend,
        settings: DriverSettings | None = None,
        leader: Backend | None = None,
        estimation: "Estimation | None" = None,
        profile: str = "",
    ) -> None:
        """Without an `estimation`, `profile` names the one that the estimator node has."""
        self._profile = profile
        settings = settings or DriverSettings()
        if not backend.takes_goals:
            settings = replace(settings, torque_on_start=False, release_on_exit=False)
        self.driver, self.estimation = Driver(backend, settings), estimation
        self.model: ArmModel
        self.sinks: list[Sink] = []
        self.estimate: Estimate | None = None
        self.label: Array | None = None
        self._leader = Leader(leader) if leader else None
        self._task: tuple[Behaviour, Future[Outcome]] | None = None
        self._newest: Estimate | None = None
        self._pending: Pending | None = None
        self._sent: Array | None = None
        self._sequence = 0

    def connect(self) -> ArmDescription:
        """Open the arms without moving them, or raise `InputError`."""

        def prepare(description: ArmDescription) -> None:
            arm, estimation = self.driver.arm.arm_type, self.estimation
            p_gain, identity = description.values(arm, "p_gain"), description.identity
            if estimation:
                estimation.set_arm(identity, p_gain)
            self.choice = choice = (
                estimation.choice if estimation else choose_profile(arm, identity, self._profile)
            )
            self.model = ArmModel(arm, choice.profile, description.limits(arm), p_gain)
            self.driver.set_model(self.model)
            if self._leader:
                self._leader.connect(description)
                self.driver.end_script()

        description = self.driver.connect(prepare)
        if self.estimation:
            self.estimating = Worker()
        return description

    def cycle(self, time: float) -> Cycle | None:
        """Run one cycle at `time` [s]. Return it, and give it to the sinks, if a frame came."""
        driver, leader = self.driver, self._leader
        reading = driver.read(time)
        pending = self._estimate(reading.frame) if reading else None
        if leader:
            leader.read(time)
            self._task = self._task or (Follow(leader), Future())
        if self._task:
            self._behave(self._task[0], reading.frame if reading else None)
        cycle = None
        if reading:
            sent = driver.write(reading)
            self._sent = None if sent is reading else sent.frame.goal
            estimate = pending.result() if pending and pending.done() else None
            label = reading.force_label if self.label is None else self.label
            cycle = Cycle(self._sequence, sent.frame, estimate, label)
            self._sequence += 1
            for sink in self.sinks:
                sink.put(cycle, None if estimate else pending)
        if leader:
            report, settings = driver.fresh_report if self._task else None, driver.settings
            leader.give_feedback(
                report, settings.force_feedback, driver.position, 1 / settings.rate
            )
        return cycle

    def report(self, estimate: Estimate) -> None:
        """Take an estimate whose time is on the loop's clock, as from the estimator node."""
        self.estimate = estimate
        self.driver.report_force(
            ForceReport(
                estimate.time,
                estimate.force,
                estimate.external_torque,
                estimate.grip_effort,
                estimate.actuator_torque,
            )
        )

    def start(self, behaviour: Behaviour) -> "Future[Outcome]":
        """Step a behaviour from the next cycle on, or raise `MotionRefused`."""
        if self._task:
            raise MotionRefused(f"The {self._task[0].source.value} has the arm. Stop it first.")
        if hindrance := self._hindrance(behaviour):
            raise MotionRefused(hindrance)
        if 0 < (limit := self.driver.settings.force_limit) <= behaviour.pushes_with:
            raise MotionRefused(f"force_limit is {limit:g} N. Ask for less than that, or raise it.")
        if isinstance(behaviour, Grip):
            behaviour.attach(self.driver.jaw)
        if behaviour.lifts_load and (report := self.driver.fresh_report):
            self.driver.carry(max(-report.force[2], 0.0))
        self._task = (behaviour, Future())
        return self._task[1]

    def cancel(self, behaviour: Behaviour | None = None, reason: str = "Cancelled.") -> None:
        """End this behaviour if it still runs, or else whichever does, with the arm holding."""
        if self._task and behaviour in (None, self._task[0]):
            self._end(Outcome(False, reason))

    def set_stopped(self, stopped: bool) -> None:
        """Hold the arm and refuse every motion, until called with `False`."""
        self.driver.set_stopped(stopped)
        if stopped:
            self.cancel(reason=self.driver.hindrance)

    def set_torque(self, enabled: bool) -> None:
        self.cancel(reason=f"Torque was switched {'on' if enabled else 'off'}.")
        self.driver.set_torque(enabled)

    def statuses(self, time: float) -> list[Status]:
        """Return the driver's diagnostics, and any "leader"."""
        return self.driver.statuses(time) + ([self._leader.status(time)] if self._leader else [])

    def shutdown(self, sleep: Callable[[float], None] = clock.sleep) -> None:
        """Leave the arm holding, or limp if so set, and close it."""
        try:
            self.cancel(reason="The arm was closed.")
            if self._leader:
                self._leader.arm.close()
            if self.estimation:
                self.estimating.close()
        finally:
            self.driver.shutdown(sleep)

    def _estimate(self, frame: Frame) -> Pending | None:
        if (estimation := self.estimation) is None:
            return None
        earlier, sent = self._pending, self._sent
        if len(self.estimating) > _MAX_BACKLOG:
            estimation.lost += 1
            return None

        def step() -> Estimate | None:
            def after_goals() -> Frame:
                if sent is not None:  # As a recording of the last frame has them.
                    estimation.estimator.set_goal(sent)
                return frame

            self._newest = (estimate := estimation.step(after_goals)) or self._newest
            return estimate

        behind = earlier is not None and not earlier.done()
        self._pending = pending = self.estimating.submit(step)
        patience = 0.0 if behind else _WAITING_SHARE / self.driver.settings.rate
        with suppress(TimeoutError):
            pending.result(patience if self.driver.arm.takes_goals else None)
        if estimate := self._newest:
            self.report(estimate)
        return pending

    def _hindrance(self, behaviour: Behaviour) -> str:
        blind = behaviour.needs_estimate and self.driver.fresh_report is None
        return self.driver.hindrance or (_STALE if blind else "")

    def _behave(self, behaviour: Behaviour, frame: Frame | None) -> None:
        if hindrance := self._hindrance(behaviour):
            self._end(Outcome(False, hindrance))
        elif frame and np.isfinite(frame.position).all():
            try:
                result = behaviour.step(frame, self.estimate if self.driver.fresh_report else None)
                goal = result.goal if isinstance(result, Outcome) else result
                if goal is not None:
                    self.driver.aim(behaviour.source, goal)
            except MotionRefused as refusal:
                result = Outcome(False, str(refusal))
            except Exception as error:  # The guards must outlive a faulty behaviour.
                _log.exception("%s failed.", type(behaviour).__name__)
                result = Outcome(False, f"The behaviour failed: {error!r}.")
            if isinstance(result, Outcome):
                self._end(result)

    def _end(self, outcome: Outcome) -> None:
        assert self._task is not None
        (behaviour, future), self._task = self._task, None
        self.driver.carry(0.0)
        if not outcome.ok and outcome.goal is None and behaviour.resting_goal is not None:
            outcome = replace(outcome, goal=behaviour.resting_goal)
        self.driver.release(behaviour.source, hold=not outcome.ok and outcome.goal is None)
        if outcome.goal is not None and behaviour.resting_goal is not None:
            self.driver.rest(outcome.goal)
        future.set_result(outcome)
