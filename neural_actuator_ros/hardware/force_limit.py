"""Keeps the force on an obstacle under a limit: slows the arm, stops it, and eases the push."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.status import Code, Finding, Level
from neural_actuator_ros.hardware.goal_ramp import GoalRamp
from neural_actuator_ros.hardware.reflex import Reflex
from neural_actuator_ros.physics.arm_model import ArmModel

_REACTION_FRAMES, _REACTION_TIME = 3, 0.05  # the least from a contact to the goal that answers it
_IMPACT_SHARE = 1.35  # of the limit: what a collision may add within that time
_CREEP_SHARE = 0.25  # of the speed, towards an obstacle that was just met
_LEAN_SHARE = 0.5  # of the limit, up to which the arm tries whether the obstacle is still there
_EASE_SHARE = 0.7  # of the limit, down to which a push is eased
_EASING_TIME = 0.4  # s in which the goals give up as much again as the contact's torque
_RETREAT = 0.0015  # m; a force that outlasts this is a weight or a push, and no obstacle
_LONGEST_LEVER = 0.3  # m; bounds the joints' speeds where the tool hardly moves
_CLEAR = 0.015  # m from a contact, at which it is over
_MEMORY, _RECENT = 1.0, 0.25  # s of goals that may be taken back, and that tell of a push


@dataclass(frozen=True, eq=False)
class ForceReport:
    """What the driver needs of a force estimate.

    Attributes:
        time: Time of the frame that it came from, on the clock of `Driver.cycle` [s].
        force: On the arm at the tool frame, in base axes [N].
        external_torque: What the world exerts on each joint, in the arm type's order [N·m].
        grip_effort: Torque with which the gripper squeezes [N·m].
        actuator_torque: What each servo delivers, which tells of a known payload [N·m].
    """

    time: float
    force: Array
    external_torque: Array
    grip_effort: float = 0.0
    actuator_torque: Array | float = np.nan


class _Past(NamedTuple):
    time: float
    goal: Array
    external_torque: Array


class _Contact(NamedTuple):
    tool_position: Array
    torque: Array


class _Retreat(NamedTuple):
    """Where a push was noticed, the force's direction, and the goals' range before it [rad]."""

    tool_position: Array
    direction: Array
    least: Array
    most: Array


class ForceLimit:
    """Guards the arm joints' goals, once it has a model and a `force` [N] other than 0.

    It only ever takes back goals of the last second, so it gives way to no weight and no push.
    """

    def __init__(self) -> None:
        self.force = self._carried = 0.0
        self._reflex: Reflex | None = None
        self._past: deque[_Past] = deque()
        self._contact: _Contact | None = None
        self._retreat: _Retreat | None = None
        self._blocks = False

    def set_model(self, model: ArmModel) -> None:
        self._reflex, self._arm = Reflex(model), model.arm.arm_joints
        self._body = model.body
        self._servos, self._stiffness = model.servos, model.stiffness[self._arm]

    def carry(self, weight: float) -> None:
        """Take this much of a downward force [N] for a load, and no longer for a contact."""
        self._carried = weight
        if weight:
            self._contact = self._retreat = None

    def limit(
        self, ramp: GoalRamp, target: Array, frame: Frame, report: ForceReport | None, dt: float
    ) -> Array:
        """Return the target for the next `dt` [s]. The driver holds without a report."""
        self._blocks = False
        if not self.force or report is None or (reflex := self._reflex) is None:
            self._contact = self._retreat = None
            return target
        arm, past = self._arm, self._past
        reflex.update(frame, ramp.goal, report.external_torque, report.actuator_torque)
        past.append(_Past(frame.time, ramp.goal.copy(), np.nan_to_num(report.external_torque)))
        while not 0 <= frame.time - past[0].time <= _MEMORY:
            past.popleft()
        links = self._body.at(frame.position)
        pushes = [self._without_load(each, links.jacobian) for each in (report, reflex)]
        push, torque = max(pushes, key=lambda each: float(np.linalg.norm(each[0])))
        force = float(np.linalg.norm(push))
        tool = links.tool_position
        if force > self.force:
            self._contact = _Contact(tool, torque)
            self._take_back(ramp, reflex, frame, push / force, torque)
        elif self._contact and np.linalg.norm(tool - self._contact.tool_position) > _CLEAR:
            self._contact = self._retreat = None

        if force > _EASE_SHARE * self.force:
            self._ease(ramp, tool, dt)

        way, allowed = (target - ramp.goal)[arm], _IMPACT_SHARE * self.force * dt
        if self._contact and way @ self._contact.torque < 0:
            self._blocks = True
            allowed *= _CREEP_SHARE * max(1 - force / (_LEAN_SHARE * self.force), 0.0)
        impact = self._impact(links.jacobian[:, arm], way, ramp.settings.rate)
        if impact > allowed:
            target = target.copy()
            target[arm] = ramp.goal[arm] + way * allowed / impact
        return target

    def findings(self) -> list[Finding]:
        text = f"The arm met force_limit ({self.force:g} N). Move away from the obstacle."
        return [Finding(Level.WARN, Code.FORCE_LIMIT, text)] * self._blocks

    def _without_load(self, felt: ForceReport | Reflex, jacobian: Array) -> tuple[Array, Array]:
        """Return the force [N] and the arm joints' torques [N·m] beyond the carried weight."""
        lift = np.array([0.0, 0.0, min(max(-felt.force[2], 0.0), self._carried)])
        return felt.force + lift, (felt.external_torque + lift @ jacobian)[self._arm]

    def _impact(self, jacobian: Array, velocity: Array, rate: float) -> float:
        """Return the force [N] that a wall across the tool's way adds before the goals answer."""
        # A blocked joint turns its viscous torque into force, and its goal runs on for a while.
        late = self._servos.delay[self._arm] + max(_REACTION_FRAMES / rate, _REACTION_TIME)
        impedance = self._servos.viscous[self._arm] + self._stiffness * late  # N·m per rad/s
        motion = jacobian @ velocity
        lever = motion @ jacobian / (np.linalg.norm(motion) + 1e-12)
        mobility = lever @ (lever / impedance) + 1e-3
        at_links = abs(impedance * velocity).max() / _LONGEST_LEVER
        return float(max(np.linalg.norm(motion) / mobility, at_links))

    def _take_back(
        self, ramp: GoalRamp, reflex: Reflex, frame: Frame, direction: Array, torque: Array
    ) -> None:
        """End at once the push of goals that have just moved against `torque`."""
        arm, past = self._arm, self._past
        recent = next(then for then in past if frame.time - then.time <= _RECENT)
        if (ramp.goal - recent.goal)[arm] @ torque >= 0:
            return
        goals = np.array([then.goal[arm] for then in past])
        least, most = goals.min(axis=0), goals.max(axis=0)
        resting = reflex.resting_goal(frame.position, past[0].external_torque)
        self._set_goal(ramp, np.clip(resting[arm], least, most))
        self._retreat = _Retreat(
            self._body.at(frame.position).tool_position, direction, least, most
        )
        past.clear()

    def _ease(self, ramp: GoalRamp, tool_position: Array, dt: float) -> None:
        """Draw back a little, since gear friction keeps up a force after the motors have let go."""
        if not (self._contact and (retreat := self._retreat)):
            return
        if (tool_position - retreat.tool_position) @ retreat.direction > _RETREAT:
            self._retreat = None
            return
        goal = ramp.goal[self._arm]
        eased = goal + self._contact.torque / self._stiffness * dt / _EASING_TIME
        least, most = np.minimum(retreat.least, goal), np.maximum(retreat.most, goal)
        self._set_goal(ramp, np.clip(eased, least, most))

    def _set_goal(self, ramp: GoalRamp, goal: Array) -> None:
        ramp.goal = ramp.goal.copy()  # The last frame holds the old one.
        ramp.goal[self._arm] = goal
