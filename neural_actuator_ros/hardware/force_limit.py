"""Stops motion into an obstacle, from the estimator's force."""

from dataclasses import dataclass

import numpy as np

from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.status import Code, Finding, Level

_RELEASE_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class ForceReport:
    """What the driver needs of a force estimate.

    Attributes:
        time: Time of the frame that it came from, on the clock of `Driver.cycle` [s].
        force: On the arm at the tool frame, in base axes [N].
        external_torque: What the world exerts on each joint, in the arm type's order [N·m].
        grip_effort: Torque with which the gripper squeezes [N·m].
    """

    time: float
    force: Array
    external_torque: Array
    grip_effort: float = 0.0


class ForceLimit:
    """Above `force` [N], lets through only motion that yields to the force."""

    def __init__(self, arm_joints: slice) -> None:
        self.force, self._arm = 0.0, arm_joints
        self._exceeded = False

    def limit(self, report: ForceReport | None, goal: Array, target: Array) -> Array:
        """Return the target that may be followed from `goal`. The driver holds without a report."""
        if not self.force or report is None:
            self._exceeded = False
            return target
        threshold = self.force * (_RELEASE_SHARE if self._exceeded else 1.0)
        self._exceeded = bool(np.linalg.norm(report.force) > threshold)
        if not self._exceeded:
            return target
        # Joint by joint, because joints move at equal speeds and not along the line to the target.
        resisted = np.zeros(len(goal), dtype=bool)
        resisted[self._arm] = ((target - goal) * report.external_torque)[self._arm] < 0
        return np.where(resisted, goal, target)

    def findings(self) -> list[Finding]:
        if self._exceeded:
            text = f"The force is at force_limit ({self.force:g} N). Move away from the obstacle."
            return [Finding(Level.WARN, Code.FORCE_LIMIT, text)]
        return []
