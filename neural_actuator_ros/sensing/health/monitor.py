"""The health of each motor in words, gathered from its readings and its mechanics."""

import math

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame, Mask
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.status import Code, Finding, Level, Status
from neural_actuator_ros.physics.compiling import Record
from neural_actuator_ros.sensing.health.advice import Diagnosis, fault_advice, profile_findings
from neural_actuator_ros.sensing.health.belief import SIGNATURE
from neural_actuator_ros.sensing.health.condition import PLAY_TOLERANCE, soundness, start_health
from neural_actuator_ros.sensing.health.early_warnings import EarlyWarnings
from neural_actuator_ros.sensing.health.signatures import FRICTION, KINDS


class HealthMonitor:
    """Sets up an estimator's `HEALTH` record, and reads it.

    Attributes:
        condition: One value a joint, kept up to date; 1 is healthy, and NaN not yet assessed.
        friction: Likewise, the friction beyond the baseline's and what all joints share [N·m].
        has_baseline: Whether each joint has one. Without, only growth in this run is assessed.
    """

    def __init__(self, arm: ArmType, profile: Profile, state: Record, mechanics: Record) -> None:
        start_health(state, arm, profile)
        count = len(arm.joints)
        self._arm, self._identified, self.state = arm, profile.identified, state
        self._mechanics, self._joints = mechanics, mechanics["joints"][:count]
        self._motors = state["motors"][:count]
        self.condition: Array = state["score"][:count]
        self.friction: Array = self._motors["growth"]
        self.has_baseline: Mask = self._motors["has_baseline"]
        self.warnings = EarlyWarnings(arm, profile, self._duty)

    def watch(self, frame: Frame) -> None:
        """Take any frame, even one that gives no estimate."""
        if math.isfinite(frame.time):
            self.warnings.add(frame)

    def findings(self, joint: int) -> list[Finding]:
        """Return what is wrong with one motor now."""
        found, motor = self.warnings.findings(joint), self._motors[joint]
        if motor["flagged"]:
            name, diagnosis = self._arm.joint_names[joint], self.diagnosis(joint)
            advice = fault_advice(name, diagnosis, motor["effort"], motor["has_baseline"])
            found.append(Finding(Level.WARN, Code.WORN, advice))
        return found

    def statuses(self) -> list[Status]:
        """Return one diagnostic for each motor."""
        statuses = []
        for joint, name in enumerate(self._arm.joint_names):
            values, fine = self.warnings.values(joint), "OK"
            if math.isfinite(self.condition[joint]):
                values["condition"] = f"{self.condition[joint]:.2f}"
                values["added friction [N·m]"] = f"{self.friction[joint]:.2f}"
            else:
                reason = "it has not moved enough" if self.has_baseline[joint] else "no baseline"
                fine = f"No warnings; condition not assessed ({reason})"
            if math.isfinite(self._mechanics["time"]):
                values["load [N·m]"] = f"{self._joints['motor'][joint]:.2f}"
            statuses.append(Status.of(name, self.findings(joint), values, fine))
        return statuses

    def profile_status(self) -> Status:
        """Say whether the profile is this arm's own, and whether it fits."""
        names, motors = np.array(self._arm.joint_names), self._motors
        freer = bool((motors["misfit"][motors["off"]] < 0).any())
        # Under another arm's profile, a joint that has been blamed did fit at first.
        off = motors["off"] if self._identified else motors["off"] & ~motors["flagged"]
        findings = profile_findings(self._identified, names[off].tolist(), freer)
        return Status.of("profile", findings, {"identified": "yes" if self._identified else "no"})

    def _duty(self) -> Array:
        return self._joints["duty"] * (1.0 if math.isfinite(self._mechanics["time"]) else math.nan)

    def diagnosis(self, joint: int) -> Diagnosis:
        motor = self._motors[joint]
        belief, play = motor["belief"], motor["backlash"]["play"] - motor["usual_play"]
        blame = belief["probability"] * (1 - soundness(motor["severity"]))
        if motor["has_baseline"] and soundness(play / PLAY_TOLERANCE) < 1 - blame.sum():
            return Diagnosis("backlash", float(play))
        signature = int(np.bincount(SIGNATURE, blame).argmax())
        if signature == FRICTION:
            return Diagnosis("friction", float(motor["growth"]))
        blame = blame * (signature == SIGNATURE) + 1e-300
        return Diagnosis(KINDS[signature], float(blame @ belief["size"] / blame.sum()))
