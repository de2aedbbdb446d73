"""The health of each motor, gathered from its readings and its mechanics."""

import math
from collections.abc import Iterator
from itertools import chain

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.status import Code, Finding, Level, Status
from neural_actuator_ros.sensing.health.advice import fault_advice, profile_findings
from neural_actuator_ros.sensing.health.block import Block, Sampler
from neural_actuator_ros.sensing.health.condition import Condition
from neural_actuator_ros.sensing.health.early_warnings import EarlyWarnings
from neural_actuator_ros.sensing.mechanics import Mechanics

FAULTY = 0.5
"""The condition under which a motor is flagged."""

_RECOVERED = 0.75
_MISFIT, _FIT = 1.2, 0.7  # tolerances


class HealthMonitor:
    """Follows the motors of one arm.

    A frame only adds to a buffer. `catch_up` then takes one step through the last full block.

    Attributes:
        condition: One value a joint; 1 is healthy, and NaN not yet assessed.
    """

    def __init__(self, arm: ArmType, profile: Profile) -> None:
        self._arm, self._identified = arm, profile.identified
        self.warnings = EarlyWarnings(arm, profile)
        self.wear = Condition(arm, profile)
        self.condition = self.wear.score
        self._sampler = Sampler()
        self._work: Iterator[None] | None = None
        self._mechanics: Mechanics | None = None
        self._duty: Array | None = None
        self._frame: Frame | None = None
        self._flagged = self._off = np.zeros(len(arm.joints), dtype=bool)

    def watch(self, frame: Frame) -> None:
        """Take any frame, even one that gives no estimate."""
        self.catch_up()
        if len(frame.position) == len(self.condition) and math.isfinite(frame.time):
            self._frame = frame

    def catch_up(self) -> None:
        """Do the last frame's share of the slow work, unless it has been done."""
        frame, duty, self._frame, self._duty = self._frame, self._duty, None, None
        busy = frame is None or self.warnings.add(frame, duty)
        if self._work and not busy and next(self._work, self) is self:
            self._work = None

    def update(self, frame: Frame, mechanics: Mechanics) -> None:
        """Take a frame that passed its checks, and set `mechanics.doubt`."""
        self._mechanics = mechanics
        # A torque sensor sits after the gears, and shows nothing of them.
        if self._arm.servo.senses_torque:
            return
        self._duty = mechanics.duty
        if samples := self._sampler.add(frame.time, mechanics):
            self._work = chain(self._work or (), self._judge(samples, mechanics))
            # At a few frames a second, the next block is full before the last is done.
            if len(samples) < 12:
                self._finish_work()

    def interrupt(self) -> None:
        """Mark that the next frame does not follow on from the last."""
        self.catch_up()
        self._finish_work()
        self._mechanics = None
        self._sampler.reset()
        self.wear.reset()

    def findings(self, joint: int) -> list[Finding]:
        """Return what is wrong with one motor now."""
        found = self.warnings.findings(joint)
        if self._flagged[joint]:
            name, diagnosis = self._arm.joint_names[joint], self.wear.diagnosis(joint)
            advice = fault_advice(name, diagnosis, self.wear.effort[joint], self._identified)
            found.append(Finding(Level.WARN, Code.WORN, advice))
        return found

    def statuses(self) -> list[Status]:
        """Return one diagnostic for each motor."""
        statuses = []
        for joint, name in enumerate(self._arm.joint_names):
            values, fine = self.warnings.values(joint), "OK"
            if math.isfinite(self.condition[joint]):
                values["condition"] = f"{self.condition[joint]:.2f}"
                values["added friction [N·m]"] = f"{self.wear.friction[joint]:.2f}"
            else:
                fine = "OK; condition not assessed"
            if self._mechanics:
                values["load [N·m]"] = f"{self._mechanics.motor[joint]:.2f}"
            statuses.append(Status.of(name, self.findings(joint), values, fine))
        return statuses

    def profile_status(self) -> Status:
        """Say whether the profile is this arm's own, and whether it fits."""
        names = np.array(self._arm.joint_names)
        freer = bool((self.wear.misfit[self._off] < 0).any())
        # Under another arm's profile, a joint that has been blamed did fit at first.
        off = self._off if self._identified else self._off & ~self._flagged
        findings = profile_findings(self._identified, names[off].tolist(), freer)
        return Status.of("profile", findings, {"identified": "yes" if self._identified else "no"})

    def _judge(self, samples: list[tuple], mechanics: Mechanics) -> Iterator[None]:
        block = Block.of(self._arm, mechanics.servos, samples)
        yield
        yield from self.wear.judge(block)
        self.condition, mechanics.doubt = self.wear.score, self.wear.doubt
        self._flagged = self.condition < np.where(self._flagged, _RECOVERED, FAULTY)
        # A sound joint runs freer when it is warm, so that takes more.
        misfit = np.maximum(self.wear.misfit, -0.7 * self.wear.misfit)
        self._off = misfit > np.where(self._off, _FIT, _MISFIT)

    def _finish_work(self) -> None:
        for _ in self._work or ():
            pass
        self._work = None
