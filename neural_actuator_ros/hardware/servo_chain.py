"""The servos on one bus, in register units: reading them, and powering them without a jump."""

import math
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.status import Code, Finding, Level
from neural_actuator_ros.hardware.bus import Bus, BusError, PortLost, patiently
from neural_actuator_ros.hardware.registers import (
    ACCELERATION_UNIT,
    CURRENT_BASED_POSITION,
    MULTI_TURN_FEEDBACK,
    SEAM_MARGIN,
    STS3215,
    TICKS_PER_TURN,
    TIME_BASED,
)

Sample = dict[str, list[int]]
"""Each register's value in every servo, in joint order."""

_STATE_PERIOD = 1.0  # s
_CLOCK_WRAP, _CLOCK_SLACK = 32768, 100  # ms
_NEAR = 40  # ticks
_GRIP_CURRENT = 200  # counts; what ROBOTIS gives the gripper, and a restart forgets
# About 0.5 rad/s in ticks/s and in 0.229 rpm, and a time-based profile's milliseconds.
_CREEP_FEETECH, _CREEP_DYNAMIXEL, _CREEP_TIME = 300, 20, 1500
_STILL_FEETECH, _STILL_DYNAMIXEL = 100, 6  # about 0.15 rad/s, above the flicker of a holding servo
_MULTI_TURN_ON = "Multi-turn feedback (Phase bit 4) is on. Run `lerobot-calibrate` to clear it."


def read_settings(bus: Bus, servo_id: int, attempts: int = 4) -> dict[str, int] | None:
    """Return one servo's registers, or `None` if it does not answer."""
    # That one is undocumented, and a clone's table may end before it.
    names = [name for name in bus.model.registers if name != "max_acceleration"]
    try:
        values = patiently(lambda: bus.read([servo_id], names), attempts)
    except PortLost:
        raise
    except BusError:
        return None
    return {name: value for name, (value,) in values.items()}


class ServoChain:
    """An arm's servos, addressed by joint index. Bus actions may raise `BusError`."""

    def __init__(self, arm: ArmType, bus: Bus, settings: Sequence[Mapping[str, int]]) -> None:
        self._arm, self.bus, self.model = arm, bus, bus.model
        self.settings = [dict(servo) for servo in settings]
        self._ids = [joint.servo_id for joint in arm.joints]
        self._sent: dict[int, int] = {}
        self._earlier: deque[dict[int, int]] = deque(maxlen=4)
        self._creeping: set[int] = set()
        self._accelerations: dict[int, int] = {}
        self._last: Sample = {}
        self._last_time = self._state_time = -math.inf
        self.disturbed: set[int] = set()
        """The servos that restarted, or whose goal or turn changed, before the last sample."""
        if arm.gripper is not None and self.settings[arm.gripper]["mode"] == CURRENT_BASED_POSITION:
            gripper = self.settings[arm.gripper]
            if not 0 < gripper.get("current_limit", 0) < gripper["max_current"]:
                gripper["current_limit"] = min(_GRIP_CURRENT, gripper["max_current"])

    def sample(self, time: float) -> Sample:
        """Read the telemetry block, and the state block if there is reason to."""
        sample = self.bus.read(self._ids, self.model.telemetry)
        if self.model.state:
            if self._state_is_doubtful(sample, time):
                sample = self.bus.read(self._ids, self.model.state) | sample
                self._state_time = time
            else:
                sample = self._last | sample
        self.disturbed = {
            index
            for index in self._sent
            if self._is_disturbed(sample, index) or self._has_restarted(sample, index, time)
        }
        self._last, self._last_time = sample, time
        return sample

    def write(self, name: str, values: Mapping[int, int]) -> None:
        self.bus.write(name, {self._ids[index]: value for index, value in values.items()})

    def write_goals(self, goals: Mapping[int, int]) -> None:
        goals = {i: self._acceptable(i, self._off_seam(i, goal)) for i, goal in goals.items()}
        self.write("goal", goals)
        self._earlier.append(dict(self._sent))
        self._sent |= goals
        arrived = {i: 0 for i in self._creeping if not self._outside(i, self._last["position"][i])}
        if arrived:
            self.write_checked("speed_limit", arrived)
            self._creeping -= set(arrived)

    def write_checked(self, name: str, values: Mapping[int, int]) -> None:
        """Write a register until every servo shows the value."""

        def attempt() -> None:
            self.write(name, values)
            ids = [self._ids[index] for index in values]
            found = self.bus.read(ids, [name])[name]
            for (index, wanted), value in zip(values.items(), found, strict=True):
                clamped = name == "goal" and value == self.within(index, wanted)
                # An STS3215 cuts it to a stored maximum, which is 50 from the factory.
                clamped |= name == "acceleration" and 0 < value < wanted
                if value != wanted and not clamped:
                    raise BusError(f"{name} stays {value}", self._ids[index])

        self._state_time = -math.inf
        if values:
            patiently(attempt)

    def obstacle(self, index: int, ticks: int) -> str:
        """Return why a servo at this position must not be powered, or ""."""
        servo = self.settings[index]
        if servo["mode"] not in self.model.position_modes:
            return (
                f"It is in operating mode {servo['mode']}, not in position mode "
                f"({self.model.position_modes[0]}). Change that with the maker's tool."
            )
        if not self._multi_turn(index) and not 0 <= ticks < TICKS_PER_TURN:
            multi_turn = servo.get("phase", 0) & MULTI_TURN_FEEDBACK
            return (
                f"It reads {ticks} ticks, outside 0 to 4095, so a goal could turn it right round. "
                + (_MULTI_TURN_ON if multi_turn else "Cycle the arm's power.")
            )
        return ""

    def findings(self, index: int, ticks: int) -> list[Finding]:
        """Return what is wrong with a servo's settings or its position."""
        if text := self.obstacle(index, ticks):
            return [Finding(Level.ERROR, Code.SERVO_SETTINGS, text)]
        if self.settings[index].get("phase", 0) & MULTI_TURN_FEEDBACK:
            return [Finding(Level.WARN, Code.SERVO_SETTINGS, _MULTI_TURN_ON)]
        return []

    def power(self, indices: Sequence[int], keep_holding: bool = True) -> None:
        """Switch servos on where they stand. One that already holds a load keeps its goal."""
        if not indices:
            return
        before = self._read_now()
        held = {i: before["goal"][i] for i in indices if keep_holding and self._holds(before, i)}
        try:
            self._power(indices, held)
        except BusError:
            # A goal may have powered some, and nothing would watch over them.
            with suppress(BusError):
                self.let_go([index for index in indices if not before["torque"][index]])
            raise

    def acceleration(self, index: int) -> float:
        """Return that of the ramp which a powered servo's inner goal follows [ticks/s²]."""
        return self._accelerations.get(index, 0) * ACCELERATION_UNIT or math.inf

    def clear_turns(self, indices: Iterable[int]) -> None:
        """Make limp STS3215s forget the turns that they count in secret, and that a goal undoes."""
        for index in indices if self.model is STS3215 else ():
            # A clone may not answer. Should it then run away, it is caught.
            with suppress(BusError):
                patiently(partial(self.bus.clear_turns, self._ids[index]), attempts=2)

    def _read_now(self) -> Sample:
        return patiently(lambda: self.bus.read(self._ids, (*self.model.telemetry, "torque")))

    def _power(self, indices: Sequence[int], held: Mapping[int, int]) -> None:
        if "watchdog" in self.model.registers:  # Once it has expired, the goals are read-only.
            self.write_checked("watchdog", dict.fromkeys(indices, 0))
        for name in self.model.volatile:
            self.write_checked(name, {index: self.settings[index][name] for index in indices})
        self.clear_turns(index for index in indices if index not in held)
        now = self._read_now()
        goals = {index: held.get(index, now["position"][index]) for index in indices}
        # A servo never stays outside its stored limits. It can at least return to them slowly.
        outside = [index for index in indices if self._outside(index, now["position"][index])]
        self.write_checked("speed_limit", {index: self._creep_speed(index) for index in outside})
        self._creeping |= set(outside)
        goals = {index: self._acceptable(index, goal) for index, goal in goals.items()}
        # Were this write lost, the servo would leap to whatever goal it had.
        self.write_checked("goal", goals)
        # Only now, or a servo on its way to an earlier goal would rush there meanwhile.
        for name, value in self.model.unshaped.items():
            kept = outside if name == "speed_limit" else []
            self.write_checked(name, {index: value for index in indices if index not in kept})
        self.write_checked("torque", dict.fromkeys(indices, 1))
        self._sent |= goals
        kept = patiently(lambda: self.bus.read(self._ids, ["acceleration"]))["acceleration"]
        self._accelerations |= {index: kept[index] for index in indices}
        self._last |= now | {"goal": [goals.get(i, goal) for i, goal in enumerate(now["goal"])]}

    def release(self, indices: Sequence[int]) -> None:
        self.let_go(indices)
        self.write_checked("torque", dict.fromkeys(indices, 0))

    def let_go(self, indices: Sequence[int]) -> None:
        """Switch torque off without waiting for proof, which the next sample gives."""
        for index in indices:
            self._sent.pop(index, None)
            self._state_time = -math.inf
        self.write("torque", dict.fromkeys(indices, 0))

    def _holds(self, sample: Sample, index: int) -> bool:
        # After power-up the goal register can be anything, though the servo is not heading there.
        error = sample["goal"][index] - sample["position"][index]
        pushes = self.model.duty_sign * sample["duty"][index] * error > 0
        # A current-limited gripper holds its object with a goal that is fully closed.
        limited = self.settings[index]["mode"] == CURRENT_BASED_POSITION
        grips = limited and index == self._arm.gripper
        plausible = abs(error) < TICKS_PER_TURN / (2 if grips else 8)
        # Another program's slow move would end at full speed once its profile is cleared.
        still = _STILL_FEETECH if self.model is STS3215 else _STILL_DYNAMIXEL
        under_way = index not in self._sent and abs(sample["velocity"][index]) > still
        return bool(sample["torque"][index]) and pushes and plausible and not under_way

    def _state_is_doubtful(self, sample: Sample, time: float) -> bool:
        last = self._last
        if not last or sample["error"] != last["error"]:
            return True
        allowed = 1000 * (time - self._last_time) + _CLOCK_SLACK
        clocks = zip(sample["clock"], last["clock"], strict=True)
        return (
            not 0 <= time - self._state_time < _STATE_PERIOD
            or time - self._last_time > _CLOCK_SLACK / 1000
            or any((now - before) % _CLOCK_WRAP > allowed for now, before in clocks)
            or any(sample["goal"][index] != goal for index, goal in self._sent.items())
        )

    def _has_restarted(self, sample: Sample, index: int, time: float) -> bool:
        """Notice a restart even if torque is on again, through a goal or a start-up setting."""
        if self.model is STS3215:
            return bool(self._accelerations.get(index)) and not sample["acceleration"][index]
        before = self._last["clock"][index]
        latest = before + 1000 * (time - self._last_time) + _CLOCK_SLACK
        return sample["clock"][index] < before and latest < _CLOCK_WRAP

    def _is_disturbed(self, sample: Sample, index: int) -> bool:
        # An earlier goal means only that writes were lost, or that the reply was held up.
        sent = self._sent[index]
        expected = [sent, self.within(index, sent), self._last["goal"][index]]
        expected += [goals.get(index, sent) for goals in self._earlier]
        moved = abs(sample["position"][index] - self._last["position"][index])
        expired = "watchdog" in sample and sample["watchdog"][index] < 0
        return sample["goal"][index] not in expected or moved > TICKS_PER_TURN / 2 or expired

    def _multi_turn(self, index: int) -> bool:
        return self.settings[index]["mode"] in self.model.multi_turn_modes

    def _acceptable(self, index: int, ticks: int) -> int:
        """An STS3215 holds a goal to its stored limits itself; an XM430 would ignore it."""
        if self.model is STS3215:
            return min(max(ticks, 0), TICKS_PER_TURN - 1)
        return self.within(index, ticks)

    def _off_seam(self, index: int, ticks: int) -> int:
        """A goal that is near the encoder's seam may stay there, but none may go there."""
        if self._multi_turn(index):
            return ticks
        held = self._sent.get(index, self._last["position"][index])
        return min(max(ticks, min(SEAM_MARGIN, held)), max(TICKS_PER_TURN - 1 - SEAM_MARGIN, held))

    def within(self, index: int, ticks: int) -> int:
        """Return the nearest position inside the limits that the servo stores."""
        if self._multi_turn(index):
            return ticks
        low, high = self.settings[index]["min_position"], self.settings[index]["max_position"]
        return min(max(ticks, low), high if high > low else TICKS_PER_TURN - 1)

    def _outside(self, index: int, ticks: int) -> bool:
        return abs(ticks - self.within(index, ticks)) > _NEAR

    def _creep_speed(self, index: int) -> int:
        if self.model is STS3215:
            return _CREEP_FEETECH
        return _CREEP_TIME if self.settings[index]["drive_mode"] & TIME_BASED else _CREEP_DYNAMIXEL
