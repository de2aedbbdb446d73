"""A leader arm, moved by hand, as the source of a follower's targets."""

import math

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.servo_family import ServoInfo
from neural_actuator_ros.arm.status import Code, Finding, Level, Status
from neural_actuator_ros.hardware.backend import ArmDescription, Backend
from neural_actuator_ros.hardware.causes import by_cause
from neural_actuator_ros.hardware.force_feedback import ForceFeedback
from neural_actuator_ros.hardware.force_limit import ForceReport
from neural_actuator_ros.hardware.servo_watch import ServoWatch

_TIMEOUT = 0.25  # s


class Leader:
    """Reads the leader and says where the follower should be: at `targets` [rad]."""

    def __init__(self, arm: Backend) -> None:
        self.arm = arm
        self._feedback = ForceFeedback(arm.arm_type)
        self.targets = arm.arm_type.home
        self._watches: dict[str, ServoWatch] = {}
        self._missed = self._has_pushed = False
        self.silent = True
        self._angles: Array | None = None
        self._heard = -math.inf
        self._gripper_map = (1.0, 0.0)

    def connect(self, follower: ArmDescription) -> None:
        description = self.arm.connect()
        arm_type = self.arm.arm_type
        self._watches = {
            name: ServoWatch(index, description.servos.get(name, ServoInfo()), arm_type.servo)
            for index, name in enumerate(arm_type.joint_names)
        }
        if arm_type.gripper is None:
            return
        # A leader's trigger has another travel than the jaw: closed is closed and open is open.
        # Within the arm type's limits, because a Dynamixel stores a whole turn as its range.
        jaw = arm_type.joints[arm_type.gripper]
        ends = [arm.servos.get(jaw.name, ServoInfo()) for arm in (description, follower)]
        own, other = np.clip([(end.lower, end.upper) for end in ends], jaw.lower, jaw.upper)
        if own[1] > own[0] and other[1] > other[0]:
            scale = (other[1] - other[0]) / (own[1] - own[0])
            self._gripper_map = (scale, other[0] - scale * own[0])

    def lost(self, time: float) -> bool:
        return time - self._heard > _TIMEOUT

    def read(self, time: float) -> None:
        reading = self.arm.read(time)
        self._missed, self.silent = True, self.lost(time)
        if reading is None or not np.isfinite(reading.frame.position).all():
            return
        for watch in self._watches.values():
            watch.update(reading.frame)
        angles = reading.frame.position
        if self._angles is not None and not self.silent:
            # Past the encoder's seam the angle jumps by a turn, which the follower must not make.
            angles = angles - math.tau * np.round((angles - self._angles) / math.tau)
        self._angles, self._heard = angles, time
        targets = angles.copy()
        if (gripper := self.arm.arm_type.gripper) is not None:
            targets[gripper] = self._gripper_map[0] * angles[gripper] + self._gripper_map[1]
        self.targets, self._missed, self.silent = targets, False, False

    def give_feedback(
        self, report: ForceReport | None, share: float, follower: Array, dt: float
    ) -> None:
        """Press against the hand; or go limp, without a `report` of the follower's force."""
        self._has_pushed |= bool(share)
        if not self._has_pushed:
            return
        report = None if self.silent else report
        if report is None or not self._missed:
            self.arm.push(self._feedback.duty(report, share, self.targets - follower, dt))

    def status(self, time: float) -> Status:
        parts = self.arm.statuses()
        parts += [Status.of(name, watch.findings(), {}) for name, watch in self._watches.items()]
        findings = [
            finding._replace(text=f"{cause.name}: {finding.text}")
            for cause in by_cause(parts, self.arm.arm_type.joint_names)
            for finding in cause.findings
        ]
        if self.lost(time):
            findings.append(
                Finding(
                    Level.STALE, Code.NO_TELEMETRY, "The leader is silent, so the follower holds."
                )
            )
        return Status.of("leader", findings, {})
