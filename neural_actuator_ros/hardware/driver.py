"""The control cycle around any arm: read, make the commands safe, write."""

import logging
import math
import time as clock
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from neural_actuator_ros.arm.frame import Array, Bits, Fault, Frame
from neural_actuator_ros.arm.servo_family import ServoInfo
from neural_actuator_ros.arm.status import Status
from neural_actuator_ros.errors import InputError, MotionRefused
from neural_actuator_ros.hardware import diagnostics
from neural_actuator_ros.hardware.backend import ArmDescription, Backend, Reading
from neural_actuator_ros.hardware.commands import CommandGate, Source
from neural_actuator_ros.hardware.force_limit import ForceReport
from neural_actuator_ros.hardware.goal_ramp import GoalRamp
from neural_actuator_ros.hardware.protection import Protection
from neural_actuator_ros.hardware.servo_watch import ServoWatch
from neural_actuator_ros.hardware.settings import DriverSettings
from neural_actuator_ros.physics.arm_model import ArmModel

_log = logging.getLogger(__name__)

_OUTAGE = 0.25  # s without telemetry after which the last command no longer counts
_REST_TIME = 1.0  # s of cycles in which goals may go to rest
_EXIT_TIME = 3.0  # s that backing off may take at exit


class Driver:
    """The guards around a backend. Call it from one thread, with one clock."""

    def __init__(self, arm: Backend, settings: DriverSettings | None = None) -> None:
        self.arm = arm
        self.settings = settings = settings or DriverSettings()
        arm_type = arm.arm_type
        self._gate = CommandGate(arm_type, settings.max_jump)
        self._protection = Protection(arm_type, settings)
        self._guards, self.jaw = self._protection.guards, self._protection.jaw
        self._watches: list[ServoWatch] = []
        self._limits = (arm_type.lower, arm_type.upper)
        self._ramp: GoalRamp | None = None
        self._report: ForceReport | None = None
        self._rest, self._rest_left = arm_type.home, 0.0
        self.position = arm_type.home
        self._limp: list[str] = []
        self._torque = self._stopped = self._halted = False
        self._overloaded = np.zeros(len(arm_type.joints), dtype=bool)
        self._scripted = True
        self._time = self._read_time = -math.inf
        self._refusals, self._pace = diagnostics.Refusals(), diagnostics.Pace(settings.rate)
        self._unpowered = diagnostics.LIMP
        self._elapsed, self._is_serial, self._complete = 0.0, False, False

    @property
    def hindrance(self) -> str:
        """Why the arm takes no commands now, with the remedy; "" if it does."""
        if not self.arm.takes_goals:
            return "A recording cannot be moved. Use a simulated or a serial arm."
        if self._stopped:
            return "The arm is stopped. Clear the stop: call Arm.enable(), or stop with false."
        if not self._torque or self._arm_is_limp():
            return self._unpowered.text
        if self._halted:
            return diagnostics.HALTED.text
        if self._ramp is None or self._time - self._read_time > _OUTAGE:
            return "The arm sends no telemetry. Check its cable and its power."
        if self._lacks_estimate():
            return "The force estimate is stale. Send it again when there is one."
        return ""

    def configure(self, settings: DriverSettings) -> None:
        """Go by other settings from the next cycle on."""
        if settings.rate != self.settings.rate:
            self._pace = diagnostics.Pace(settings.rate)
        if self._ramp and settings.force_limit != self.settings.force_limit:
            self._ramp.start_over()  # The old limit may have kept the goals far from their targets.
        self.settings, self._gate.max_jump = settings, settings.max_jump
        self._protection.configure(settings)
        if self._ramp:
            self._ramp.settings = settings

    def set_model(self, model: ArmModel) -> None:
        """Give the guards the model of this arm, which `force_limit` needs."""
        self._protection.force_limit.set_model(model)

    def watch_senders(self, is_present: Callable[[str], bool]) -> None:
        """Give the guards a way to tell whether a sender of commands is still there."""
        self._gate.is_present = is_present

    def carry(self, weight: float) -> None:
        """Keep a load's weight [N] out of `force_limit`, until called with 0."""
        self._protection.force_limit.carry(weight)

    def connect(self, prepare: Callable[[ArmDescription], None] = lambda _: None) -> ArmDescription:
        """Open the arm without moving it, or raise `InputError`. `prepare` runs before torque."""
        arm_type = self.arm.arm_type
        description = self.arm.connect()
        try:
            prepare(description)
        except BaseException:
            self.arm.close()
            raise
        servos = [description.servos.get(name, ServoInfo()) for name in arm_type.joint_names]
        self._watches = [ServoWatch(i, info, arm_type.servo) for i, info in enumerate(servos)]
        for guard, info in zip(self._guards, servos, strict=True):
            guard.servo = info
        self._limits = description.limits(arm_type)
        self.jaw.connect(servos[-1], self._limits[0][-1])
        if self.settings.release_on_exit:
            _log.warning("release_on_exit is set: the arm will fall when the driver stops.")
        if self.settings.torque_on_start:
            try:
                self.set_torque(True)
            except InputError as error:
                _log.error("%s", error)  # The telemetry is still worth having.
        self._is_serial = description.hardware == "serial"
        return description

    def cycle(self, time: float) -> Reading | None:
        """Run one cycle at `time` [s]. Return fresh telemetry, with the goals just sent."""
        reading = self.read(time)
        return reading and self.write(reading)

    def read(self, time: float) -> Reading | None:
        """Begin the cycle at `time` [s], and return fresh telemetry if there is any."""
        self._time = time
        if (reading := self.arm.read(time)) is None:
            return None
        self._elapsed, self._read_time = time - self._read_time, time
        self._pace.note(time)
        for watch in self._watches:
            watch.update(reading.frame)
        self._complete = self.arm.takes_goals and bool(np.isfinite(reading.frame.position).all())
        if self._complete:
            self._synchronise(reading.frame, self._elapsed)
        return reading

    def write(self, reading: Reading) -> Reading:
        """End the cycle: send the guarded goals, and return the reading with them."""
        ramp = self._ramp
        if not (ramp and self._complete and self._torque) or len(self._limp) == len(self._guards):
            return reading
        script = self.arm.script() if self._scripted else None
        if script is not None and not (self._stopped or self._limp or self._halted):
            ramp.aim(script)
        if self._lacks_estimate() and not self._stopped:
            # Forgotten, because a new estimator starts blind to a force that is already there.
            ramp.hold()
        # A late cycle must not make up for lost time in one step.
        dt = min(max(self._elapsed, 0.0), 2 / self.settings.rate)
        if self._rest_left > 0:
            ramp.aim(self._rest)
            arrived = not (abs(ramp.limit(self._rest) - ramp.goal) > 1e-9).any()
            self._rest_left = 0.0 if arrived else self._rest_left - dt
        hot = [watch.hot for watch in self._watches]
        target = self._protection.target(ramp, reading.frame, self.fresh_report, hot, dt)
        self.arm.write(ramp.step(dt, target))
        return Reading(replace(reading.frame, goal=ramp.goal), reading.force_label)

    def command(
        self,
        source: Source,
        names: Sequence[str],
        positions: Iterable[float],
        time: float,
        sender: str = "",
    ) -> str:
        """Aim some or all joints at URDF positions [rad or m]. Return why not, or "".

        `sender` tells apart the programs that share a source.
        """
        if source is Source.CONTROLLER and not self._gate.controlled:
            return "No controller is active. Activate one."  # Usual at start: not a diagnostic.
        self.end_script()
        try:
            self._gate.check_free(source, sender, time)
            wanted = self._gate.admit(source, names, positions)
            ramp = self._movable_ramp()
            self._gate.check_distance(source, wanted, ramp.goal, ramp.target)
            if sender and source is Source.TOPIC:
                self._gate.succeed(sender, wanted)
            self._aim(ramp, source, wanted, time, sender)
        except MotionRefused as refusal:
            self._refusals.note(time, source, sender, str(refusal))
            return str(refusal)
        return ""

    def aim(self, source: Source, wanted: Array) -> None:
        """Aim at shaft angles [rad] in this cycle, or raise `MotionRefused`. NaN leaves a joint."""
        self.end_script()
        self._gate.check_free(source, "", self._time)
        ramp = self._movable_ramp()
        if source is not Source.LEADER:  # It is approached slowly, from however far.
            self._gate.check_distance(source, wanted, ramp.goal, ramp.target)
        self._aim(ramp, source, wanted, self._time)

    def rest(self, goal: Array) -> None:
        """End a push by going to nearby goals [rad], even during a stop or after an outage.

        A new command or a loss of torque cancels that. NaN leaves a joint.
        """
        self._rest, self._rest_left = goal, _REST_TIME

    def release(self, source: Source, *, hold: bool) -> None:
        """End the turn of `source`, if it has the arm. With `hold`, its last targets end too."""
        if self._gate.release(source) and hold and not self._stopped:
            self._hold()

    def set_controlled_joints(self, names: Iterable[str]) -> None:
        """Name the joints that active ros2_control controllers command; none when all are idle."""
        controlled = frozenset(names).intersection(self.arm.arm_type.joint_names)
        if controlled:
            self.end_script()
        if self._gate.controlled - controlled:
            self._hold()
        self._gate.controlled = controlled

    def set_torque(self, enabled: bool) -> None:
        """Power the servos at their measured pose or let them go limp; or raise `InputError`."""
        self._ramp, self._torque = None, self._torque and enabled
        self._unpowered = diagnostics.LIMP
        try:
            self.arm.set_torque(enabled)
        except MotionRefused as refusal:  # Asking again would not help, so that is not advised.
            self._unpowered = diagnostics.LIMP._replace(text=str(refusal))
            raise
        self._torque, self._halted = enabled, False
        self._overloaded[:] = False

    def set_stopped(self, stopped: bool) -> None:
        """Hold the arm and refuse commands, until called with `False`."""
        if stopped == self._stopped:
            return
        self._stopped = stopped
        self._hold()
        if stopped and self._ramp:
            # Else a joint that a hand holds back would leap to its goal on being let go.
            self._ramp.rein_in(self.position, self.arm.arm_type.arm_joints)

    def report_force(self, report: ForceReport) -> None:
        """Take the newest force estimate. One with NaN in it counts as missing."""
        torque = report.external_torque[self.arm.arm_type.arm_joints]
        usable = np.isfinite(report.force).all() and np.isfinite(torque).all()
        self._report = report if usable else None

    def shutdown(self, sleep: Callable[[float], None] = clock.sleep) -> None:
        """Leave the arm holding, with stalls backed off, or limp if so set. Then close it."""
        try:
            self.set_stopped(True)
            if self.settings.release_on_exit:
                self.set_torque(False)
                return
            for guard in self._guards:
                guard.patience = 0.2
            period = 1 / self.settings.rate
            for _ in range(round(_EXIT_TIME / period)):
                busy = self.jaw.busy or any(each.busy for each in self._guards)
                if not (self._torque and (busy or self._rest_left > 0)):
                    break
                sleep(period)
                self.cycle(self._time + period)
        finally:
            self.arm.close()

    def statuses(self, time: float) -> list[Status]:
        """Return the diagnostics: "bus", "commands", and one for each joint."""
        own = [self._pace.status(is_serial=self._is_serial)]
        joints = zip(self.arm.arm_type.joint_names, self._watches, self._guards, strict=False)
        for name, watch, guard in joints:
            jaw = self.jaw.findings() if guard is self._guards[-1] else []
            own.append(Status.of(name, watch.findings() + guard.findings() + jaw, watch.values()))
        stale = time - self._read_time > _OUTAGE
        bus, *servos = diagnostics.merged(own, self.arm.statuses(), stale=stale)
        return [bus, self._command_status(time), *servos]

    def _command_status(self, time: float) -> Status:
        moves, owner = self.arm.takes_goals, self._gate.owner(time)
        findings = self._protection.force_limit.findings()
        findings += [diagnostics.NO_ESTIMATE] * (moves and self._lacks_estimate())
        findings += [diagnostics.HALTED] * self._halted + [diagnostics.STOPPED] * self._stopped
        if moves and not self._torque:
            powered = self._ramp and len(self._limp) < len(self._guards)
            findings.append(diagnostics.UNGUARDED if powered else self._unpowered)
        elif self._limp:
            findings.append(diagnostics.dropped_out(self._limp))
        findings += self._refusals.findings(time)
        values = {"source": owner.value if owner else "none", "refused": str(self._refusals.count)}
        doing = f"Following the {owner.value}" if owner else "Holding"
        return Status.of("commands", findings, values, doing if moves else "OK")

    def _synchronise(self, frame: Frame, elapsed: float) -> None:
        """Start from the goals that the servos really hold, and hold after any upset."""
        arm_type = self.arm.arm_type
        held = frame.position if frame.goal is None else frame.goal
        held = np.where(np.isfinite(held), held, frame.position)
        self._limp = []
        if frame.torque_enabled is not None and not frame.torque_enabled.all():
            held = np.where(frame.torque_enabled, held, frame.position)
            self._limp = [arm_type.joint_names[i] for i in np.flatnonzero(~frame.torque_enabled)]
            if not frame.torque_enabled[-1]:
                self.jaw.let_go()
        upset = False
        if frame.faults is not None and (frame.faults.any() or self._overloaded.any()):
            upset, held = self._take_faults(frame.faults, frame.position, held)
        self.position = frame.position
        if upset or self._halted or self._arm_is_limp() or not self._torque:
            self._rest_left = 0.0
        if self._ramp is None or elapsed > _OUTAGE or upset:
            self._ramp = GoalRamp(held, *self._limits, self.settings)
            for guard in self._guards:
                guard.reset()
            self.jaw.reset()
        elif frame.goal is not None:
            # Within rounding the ramp's own goal stands, or slow motion would never start.
            differs = abs(held - self._ramp.goal) > arm_type.servo.position_step
            self._ramp.goal = np.where(differs, held, self._ramp.goal)
        if self._arm_is_limp():
            self._ramp.hold()

    def _take_faults(self, faults: Bits, position: Array, held: Array) -> tuple[bool, Array]:
        """Return whether a servo has just restarted or tripped, and the goals to hold."""
        overloaded = (faults & Fault.OVERLOAD.value) != 0
        if (gripper := self.arm.arm_type.gripper) is not None:
            overloaded[gripper] = False  # LeRobot's settings make that an ordinary grip.
        tripped, self._overloaded = overloaded & ~self._overloaded, overloaded
        restarted = bool((faults & Fault.RESET.value).any())
        if restarted and not self._halted:
            self._halted = True  # The power switch is the user's emergency stop.
            _log.warning(diagnostics.HALTED.text)
        # A tripped servo sinks until its goal comes back to it, and would then climb unasked.
        return restarted or bool(tripped.any()), np.where(tripped, position, held)

    def _aim(
        self, ramp: GoalRamp, source: Source, wanted: Array, time: float, sender: str = ""
    ) -> None:
        self._rest_left = 0.0
        if self._gate.claim(source, sender, time):
            ramp.start_over()
        if source is Source.SWEEP:  # `identify` would take a script's loads for part of the arm.
            self.arm.unload()
        ramp.aim(wanted)

    def _movable_ramp(self) -> GoalRamp:
        if hindrance := self.hindrance:
            raise MotionRefused(hindrance)
        assert self._ramp is not None
        return self._ramp

    def _arm_is_limp(self) -> bool:
        arm = self.arm.arm_type
        return any(name in arm.joint_names[arm.arm_joints] for name in self._limp)

    @property
    def fresh_report(self) -> ForceReport | None:
        report = self._report
        fresh = report and abs(self._time - report.time) <= self.settings.estimate_timeout
        return report if fresh else None

    def _lacks_estimate(self) -> bool:
        return bool(self.settings.force_limit) and self.fresh_report is None

    def end_script(self) -> None:
        """Stop following a simulated arm's scenario, for good."""
        if self._scripted:
            self._scripted = False
            self._hold()

    def _hold(self) -> None:
        if self._ramp:
            self._ramp.hold()
