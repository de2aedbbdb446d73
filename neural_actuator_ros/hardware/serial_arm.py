"""A real arm on a Feetech or Dynamixel bus."""

import logging
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from statistics import median

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Fault
from neural_actuator_ros.arm.status import Code, Finding, Level, Status
from neural_actuator_ros.errors import InputError, MotionRefused
from neural_actuator_ros.hardware.backend import ArmDescription, Backend, Reading
from neural_actuator_ros.hardware.bus import TIMEOUT, BusError, patiently
from neural_actuator_ros.hardware.calibration import TICK, calibrate
from neural_actuator_ros.hardware.causes import by_cause
from neural_actuator_ros.hardware.link import Link
from neural_actuator_ros.hardware.registers import VOLT, XM430, servo_model
from neural_actuator_ros.hardware.runaway import RunawayWatch, looks_reversed
from neural_actuator_ros.hardware.servo_chain import Sample
from neural_actuator_ros.hardware.units import Units, servo_info, velocity_unit

_log = logging.getLogger(__name__)

_RESTART_PAUSE = 1.0  # s; a servo that drops out again sooner is left limp
_REBOOT_TIME = 2.0  # s
_CUT_SHARE = 0.5  # of the highest supply voltage; USB alone gives 5 V in place of 12
_PUSH_LEAD = 0.15  # rad; enough to saturate any usual position loop at a leader's small duty
_PAST_SEAM = (
    "It stands past its encoder's seam, which the servo cannot cross. "
    "Support the arm, switch torque off, and turn the joint towards zero by hand."
)
_RAN_AWAY = (
    "It ran away from its goal, so its torque is off. Support the arm, cycle its power, and "
    "switch torque on. If it happens again, calibrate the arm anew or replace the servo."
)
# With these an STS3215 can drop its output, yet report torque, and resume when they pass.
_SILENCING = (Fault.VOLTAGE | Fault.ENCODER | Fault.TEMPERATURE).value


class SerialArm(Backend):
    """Reads one block and writes one set of goals a cycle. It never writes EEPROM.

    Args:
        calibration: A LeRobot calibration file or ID; "" finds one, or uses the servos' limits.
        offsets: Added to the joints' angles, by joint name [rad].
        leader: Whether the arm is moved by hand.
        timeout: How long to wait for a reply [s].
    """

    def __init__(
        self,
        arm_type: ArmType,
        port: str,
        calibration: str = "",
        offsets: Mapping[str, float] | None = None,
        leader: bool = False,
        timeout: float = TIMEOUT,
    ) -> None:
        self.arm_type, self._model = arm_type, servo_model(arm_type)
        self._port, self._timeout = port, timeout
        self._choice, self._offsets, self._leader = calibration, offsets, leader
        self._joints = list(range(len(arm_type.joints)))
        self._link: Link | None = None
        self._wanted: set[int] = set()
        self._pushing: set[int] = set()
        self._has_pushed = False
        self._restart_times: dict[int, float] = {}
        self._unsettled: set[int] = set()
        self._unreported: set[int] = set()
        self._reboot_times: dict[int, float] = {}
        self._watches: dict[int, RunawayWatch] = {}
        self._ran_away: set[int] = set()
        self._doomed: set[int] = set()
        self._full_supply, self._supply_is_cut = 0.0, False
        self._time = 0.0

    def connect(self) -> ArmDescription:
        if not self._port:
            raise InputError("A serial arm needs a port. `neural-actuator doctor` finds it.")
        self._link = link = Link(self.arm_type, self._port, self._timeout)
        self._wanted = set()
        try:
            settings = link.chain.settings
            self._calibration = calibrate(
                self.arm_type, settings, self._choice, self._offsets, self._leader
            )
            self._units = Units(self.arm_type, self._calibration)
            with self._bus_errors("read the arm"):
                self._sample = patiently(lambda: link.chain.sample(self._time))
            self._units.choose_turn(self._sample, self._joints)
            if self._leader:
                self._free_leader()
        except BaseException:
            self.close()
            raise
        names, scales = self.arm_type.joint_names, self._calibration.scales
        servos = {names[i]: servo_info(self._model, settings[i], scales[i]) for i in self._joints}
        calibration = self._calibration
        description = ArmDescription("serial", servos, calibration.source, calibration.identity)
        self._introduce(description)
        return description

    def read(self, time: float) -> Reading | None:
        link, self._time = self._link, time
        if link is None:
            return None
        if not link.up:
            link.reconnect(time)
            return None
        try:
            self._sample = sample = link.chain.sample(time)
            self._watch_supply(sample)
            if self._cut_off(link, sample) or self._recover(link, sample):
                self._sample = sample = link.chain.sample(time)
        except BusError as error:
            link.failed(error)
            return None
        link.succeeded()
        loose = [i for i in self._joints if not sample["torque"][i] or i in self._unreported]
        if loose:
            self._units.choose_turn(sample, loose)
        frame = self._units.frame(time, sample)
        assert frame.faults is not None
        for index in self._unreported:
            if time - self._reboot_times.pop(index, -math.inf) > _REBOOT_TIME:
                frame.faults[index] |= Fault.RESET.value
        self._unreported.clear()
        return Reading(frame)

    def write(self, goal: Array) -> None:
        link = self._link
        if link is None or not link.up or not np.isfinite(goal).all():
            return
        ticks = self._units.ticks(goal)
        try:
            link.chain.write_goals({i: ticks[i] for i in self._wanted if self._sample["torque"][i]})
        except BusError as error:
            link.failed(error)

    def set_torque(self, enabled: bool) -> None:
        if not enabled:
            self._wanted = set()
        with self._bus_errors(f"switch torque {'on' if enabled else 'off'}") as link:
            if not enabled:
                link.chain.release(self._joints)
                return
            if joints := self._calibration.without_zero:
                raise MotionRefused(
                    f"The arm is not powered, as the zero is unknown in {', '.join(joints)}. "
                    "`neural-actuator doctor` gives the cause and the remedy."
                )
            self._sample = sample = patiently(lambda: link.chain.sample(self._time))
            for index, name in enumerate(self.arm_type.joint_names):
                if obstacle := link.chain.obstacle(index, sample["position"][index]):
                    raise InputError(f"Cannot power {name}. {obstacle}")
            self._units.choose_turn(sample, [i for i in self._joints if not sample["torque"][i]])
            faults = self._units.faults(sample)
            # A Dynamixel's fault takes a reboot, after which it is powered as on any restart.
            # An STS3215's overcurrent clears only under power, and the rest must pass first.
            grave = ~0 if self._model is XM430 else _SILENCING
            tripped = [i for i in self._joints if faults[i] & grave and not sample["torque"][i]]
            latched = tripped if self._model is XM430 else []
            self._power(link, [index for index in self._joints if index not in tripped])
            self._wanted = set(self._joints).difference(tripped).union(latched)
            self._restart_times.clear()
            self._unsettled = set(latched)  # A start-up setting may power them before we do.
            self._ran_away.clear()
            self._doomed.clear()
            for index in latched:
                self._reboot_times[index] = self._time
                link.chain.bus.reboot(self.arm_type.joints[index].servo_id)
                self._sample["torque"][index] = 0

    def push(self, duty: Array) -> None:
        link = self._link
        if link is None or not link.up:
            return
        chain, sample = link.chain, self._sample
        active = {
            index
            for index in np.flatnonzero(duty).tolist()
            if not chain.obstacle(index, sample["position"][index])
        }
        idle = [i for i in self._joints if i not in active and sample["torque"][i]]
        idle += self._pushing - active
        counts = np.rint(abs(duty) / self.arm_type.servo.duty_step).astype(int).tolist()
        # A goal just ahead with a capped duty pushes steadily in position mode, which spares the
        # EEPROM, and comes to rest by itself should this program die.
        lead = (
            np.sign(duty) * self._units.direction * _PUSH_LEAD / self.arm_type.servo.position_step
        )
        self._has_pushed |= bool(active)
        try:
            chain.let_go(idle)
            chain.clear_turns(active - self._pushing)
            chain.write_checked("duty_limit", {i: counts[i] for i in active - self._pushing})
            chain.write("duty_limit", {i: counts[i] for i in active & self._pushing})
            chain.write_goals({i: sample["position"][i] + int(lead[i]) for i in active})
            chain.write("torque", {i: 1 for i in active if not sample["torque"][i]})
            self._pushing = active
        except BusError as error:
            link.failed(error)

    def statuses(self) -> list[Status]:
        link = self._link
        if link is None:
            return []
        values = link.values() | {"calibration": self._calibration.source}
        return [Status.of("bus", link.findings(), values)] + [
            Status.of(name, self._findings(link, i), {"bad replies": str(link.bad_replies[name])})
            for i, name in enumerate(self.arm_type.joint_names)
        ]

    def close(self) -> None:
        link, self._link = self._link, None
        if link and link.up and self._has_pushed:
            limits = {i: link.chain.settings[i]["duty_limit"] for i in self._joints}
            with suppress(BusError):
                link.chain.release(self._joints)
                link.chain.write_checked("duty_limit", limits)
        if link:
            link.close()

    @contextmanager
    def _bus_errors(self, doing: str) -> Iterator[Link]:
        link = self._link
        if link is None or not link.up:
            raise InputError(f"Cannot {doing}: the arm is not connected. Check cable and power.")
        try:
            yield link
        except BusError as error:
            link.failed(error)
            raise InputError(f"Cannot {doing}. {link.explain(error)}") from error

    def _power(self, link: Link, indices: list[int], keep_holding: bool = True) -> None:
        link.chain.power(indices, keep_holding)
        for index in indices:
            gain = link.chain.settings[index]["p_gain"] * self._model.gain_step / TICK
            position = self._sample["position"][index] * TICK
            ramp = link.chain.acceleration(index) * TICK
            self._watches[index] = RunawayWatch(self._time, position, gain, ramp)

    def _watch_supply(self, sample: Sample) -> None:
        """Treat a power cut that the servos outlive, and its end, as a restart of them all."""
        supply = median(sample["voltage"])
        self._full_supply = max(self._full_supply, supply)
        is_cut = supply < _CUT_SHARE * self._full_supply
        if is_cut != self._supply_is_cut:
            self._unsettled |= self._wanted
        self._supply_is_cut = is_cut

    def _cut_off(self, link: Link, sample: Sample) -> bool:
        """Switch off the servos that run away or have dropped their output. Return if any did."""
        chain, family = link.chain, self.arm_type.servo
        for index in self._wanted:
            if not sample["torque"][index] or index in chain.disturbed | self._unsettled:
                continue
            angles = sample["position"][index], chain.within(index, sample["goal"][index])
            position, goal = (ticks * TICK for ticks in angles)
            duty = sample["duty"][index] * self._model.duty_sign * family.duty_step
            current = sample["current"][index] * family.current_step
            velocity = sample["velocity"][index] * velocity_unit(self.arm_type)
            voltage = sample["voltage"][index] * VOLT
            suspect = looks_reversed(family, duty, velocity, current, voltage)
            if self._watches[index].runs_away(self._time, position, goal, duty, suspect):
                self._ran_away.add(index)
                self._doomed.add(index)
            tripped = sample["status"][index] & chain.settings[index]["shutdown"]
            if tripped and self._model.faults(tripped) & _SILENCING:
                self._doomed.add(index)
        if not self._doomed:
            return False
        self._wanted -= self._doomed
        chain.release(list(self._doomed))  # Kept until proven, because the bus may fail now.
        self._doomed.clear()
        return True

    def _recover(self, link: Link, sample: Sample) -> bool:
        """Power the servos that have restarted where they now stand. Return whether any had."""
        # Remembered, because a bus that has just browned out may fail before they are settled.
        self._unsettled |= link.chain.disturbed
        upset = [i for i in self._wanted if not sample["torque"][i] or i in self._unsettled]
        if not upset:
            return False
        faults = self._units.faults(sample)
        for index in list(upset):
            again = self._time - self._restart_times.get(index, -math.inf) < _RESTART_PAUSE
            shut_down = not sample["torque"][index] and (faults[index] or again)
            if shut_down or link.chain.obstacle(index, sample["position"][index]):
                self._wanted.remove(index)
                upset.remove(index)
        self._unreported.update(upset)
        self._unsettled.update(upset)
        self._power(link, upset, keep_holding=False)
        self._unsettled.clear()
        self._restart_times |= dict.fromkeys(upset, self._time)
        return bool(upset)

    def _free_leader(self) -> None:
        for name, cause in self._calibration.without_zero.items():
            raise InputError(f"Cannot follow the leader on {self._port}. {name}: {cause}")
        frame = self._units.frame(self._time, self._sample)
        assert frame.duty is not None and frame.torque_enabled is not None
        if (frame.duty * frame.torque_enabled)[self.arm_type.arm_joints].any():
            raise InputError(
                f"The leader on {self._port} is holding itself up, as a follower would, and might "
                "fall. Check that the two ports are not swapped; if not, lay the leader down "
                "and cycle its power."
            )
        if any(self._sample["torque"]):
            self.set_torque(False)

    def _findings(self, link: Link, index: int) -> list[Finding]:
        calibration = self._calibration.findings.get(self.arm_type.joint_names[index], [])
        findings = calibration + link.chain.findings(index, self._sample["position"][index])
        findings += [Finding(Level.ERROR, Code.RAN_AWAY, _RAN_AWAY)] * (index in self._ran_away)
        single_turn = link.chain.settings[index]["mode"] not in self._model.multi_turn_modes
        if single_turn and not self._leader and self._units.past_seam(index):
            findings.append(Finding(Level.WARN, Code.PAST_SEAM, _PAST_SEAM))
        return findings

    def _introduce(self, description: ArmDescription) -> None:
        _log.info("%s: angles from %s.", self._port, description.calibration)
        frame = self._units.frame(self._time, self._sample)
        assert frame.voltage is not None and frame.faults is not None
        for index, (name, info) in enumerate(description.servos.items()):
            faults = [str(fault.name).lower() for fault in Fault if frame.faults[index] & fault]
            _log.info(
                "%s: %s, firmware %s, %.1f V (takes %.1f to %.1f), faults: %s",
                *(name, info.model, info.firmware, frame.voltage[index]),
                *(info.min_voltage, info.max_voltage, ", ".join(faults) or "none"),
            )
        for cause in by_cause(self.statuses(), self.arm_type.joint_names):
            _log.warning("%s: %s", cause.name, cause.message)
