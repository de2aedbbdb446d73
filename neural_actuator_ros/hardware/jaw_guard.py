"""Caps the jaw's squeeze whoever commands it, and keeps up a grip.

A servo's duty follows the lead of its goal, so both are done by placing the goal. A jaw that is
closing may lead further, by what its speed costs, and so an empty one is not slowed.
"""

import math

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Frame
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.arm.servo_family import ServoInfo
from neural_actuator_ros.arm.status import Code, Finding, Level
from neural_actuator_ros.hardware.goal_ramp import GoalRamp
from neural_actuator_ros.hardware.stall_guard import HOT_SHARE, STALL_TIME

_DELAY = 0.06  # s by which the slowest servos' goals act late
_STEADY_TIME = 0.15  # s after which the duty has caught up with a goal
_SAME = 0.005  # rad; a command that near to the present goal asks for nothing new
_IMPACT = 1.1  # of the cap
# The gears lock an impact's force in. So little duty frees that, but not the cap's own force.
_RELIEF_SHARE, _RELIEF_TIME = 0.2, 0.25  # of the cap, and s
_REOPENED = 0.15  # rad from an impact
_SLIP, _CREEP = 0.04, 0.005  # rad that tell of a loss, beyond the rad/s by which things settle
_LOST = "The gripped object is lost. Grip it again, with more force if it slipped out."
_SQUEEZING = "Stalled on an object: the squeeze is capped at grip_duty. Open it to cool it."


class JawGuard:
    """Watches the gripper, which closes towards smaller angles [rad].

    Attributes:
        grip_duty: The cap, if `caps`.
        lost: Whether what was gripped has gone, and the jaw has not been commanded since.
    """

    def __init__(self, arm: ArmType) -> None:
        self.grip_duty, self.caps, self.lost = 1.0, True, False
        self._usual, self._tick = load_profile(arm).servos[-1], arm.servo.position_step
        self._held: float | None = None
        self._held_at = self._empty = self._wanted = math.nan
        self.connect(ServoInfo(), arm.joints[-1].lower)

    def connect(self, servo: ServoInfo, lower: float) -> None:
        self._lower = lower
        usual = self._usual.at_p_gain(np.asarray(servo.p_gain))
        self._gain = self._nominal = float(usual.position_gain)
        self.reset()

    def reset(self) -> None:
        self._position = self._goal = self._met_at = math.nan
        self._steady_for = self._capped_for = self._relief = 0.0
        self._struck = False

    @property
    def holding(self) -> bool:
        return self._held is not None

    @property
    def busy(self) -> bool:
        """Whether an impact has yet to be relieved."""
        return self._struck or self._relief > 0

    def lead(self, duty: float) -> float:
        """Return by how much the goal must lead a still jaw for this duty [rad]."""
        return max(duty - float(self._usual.startup_duty), 0.0) / self._gain

    def hold(self, duty: float, position: float, empty: float) -> None:
        """Keep squeezing what is at `position`, until the jaw is commanded, slips or is `empty`."""
        self._held, self._held_at, self._empty, self.lost = duty, position, empty, False

    def forget(self) -> None:
        self._held, self.lost = None, False

    def let_go(self) -> None:
        """Note that the servo has gone limp."""
        self._held, self.lost = None, self.lost or self.holding

    def limit(self, ramp: GoalRamp, frame: Frame, hot: bool, dt: float) -> float:
        """Return the target that the jaw may follow now. A goal that is too far is taken back."""
        position, goal, wanted = map(float, (frame.position[-1], ramp.goal[-1], ramp.target[-1]))
        if frame.duty is None:
            return wanted
        cap, duty = self.grip_duty * (HOT_SHARE if hot else 1.0), -float(frame.duty[-1])
        speed = (self._position - position) / dt if dt and self._position > position else 0.0
        self._learn(position, goal, duty, dt)
        if wanted != self._wanted:
            if abs(wanted - goal) > _SAME:
                self.forget()
            elif self._relief > 0:  # Or a stop would leave the squeeze relieved for good.
                ramp.target[-1] = wanted = self._wanted
        if self._held is not None:
            self._held_at = max(self._held_at - _CREEP * dt, min(position, self._held_at))
            if position < max(self._held_at - _SLIP, self._empty):
                self.let_go()
            else:
                wanted = max(position - self.lead(self._held), self._lower)
            ramp.target[-1] = wanted = goal if self.lost else wanted
        self._wanted = wanted
        if not self.caps:
            return wanted
        return self._cap(ramp, position, speed, duty, cap, dt)

    def findings(self) -> list[Finding]:
        found = [Finding(Level.WARN, Code.GRIP_LOST, _LOST)] * self.lost
        squeezing = bool(self._capped_for > STALL_TIME) and not self.holding
        return found + [Finding(Level.WARN, Code.STALLED, _SQUEEZING)] * squeezing

    def _cap(
        self, ramp: GoalRamp, position: float, speed: float, duty: float, cap: float, dt: float
    ) -> float:
        usual, wanted = self._usual, self._wanted
        drag = float(usual.viscous / usual.stall_torque + usual.velocity_gain)
        pressing = duty - drag * speed
        self._struck = duty > 0 and (self._struck or pressing > _IMPACT * cap)
        self._relief -= dt
        if self._struck and not speed:
            self._relief, self._met_at = _RELIEF_TIME, position
        if not -_SLIP < position - self._met_at < _REOPENED:
            self._met_at = math.nan
        if self._relief > 0:
            lead, self._struck = self.lead(_RELIEF_SHARE * cap), False
        else:
            lead = self._tick * math.floor(self.lead(cap) / self._tick)
            if math.isnan(self._met_at):  # Else it would strike again.
                lead += speed * (drag / self._gain + _DELAY)
        least = position - lead
        self._capped_for = (self._capped_for + dt) * (wanted < least and speed < 0.5)
        ramp.goal = ramp.goal.copy()  # Frames that were sent share the old one.
        ramp.goal[-1] = max(ramp.goal[-1], least)
        return max(wanted, least)

    def _learn(self, position: float, goal: float, duty: float, dt: float) -> None:
        """Take the loop's gain from a steady squeeze."""
        steady = position == self._position and abs(goal - self._goal) < self._tick / 2
        self._position, self._goal = position, self._goal if steady else goal
        self._steady_for = (self._steady_for + dt) * steady
        lead = self._tick * round((position - goal) / self._tick)
        if self._steady_for > _STEADY_TIME and lead > 10 * self._tick:
            gain = (duty - float(self._usual.startup_duty)) / lead
            # A lower one may be a servo's own cut-back, which more lead would not mend.
            self._gain = min(max(gain, self._nominal), 4 * self._nominal)
