"""The simulator, wired to emulated servos."""

from dataclasses import replace
from zlib import crc32

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile, load_profile
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.hardware.calibration import TICK, JointScale, file_scale
from neural_actuator_ros.hardware.calibration_files import CalibrationFile, StoredRange
from neural_actuator_ros.hardware.registers import STS3215, TICKS_PER_TURN, VOLT, servo_model
from neural_actuator_ros.hardware.units import velocity_unit
from neural_actuator_ros.simulation.emulator.bus import EmulatedBus
from neural_actuator_ros.simulation.emulator.dynamixel import DynamixelServo, dynamixel_settings
from neural_actuator_ros.simulation.emulator.feetech import FeetechServo, feetech_settings
from neural_actuator_ros.simulation.emulator.servo import EmulatedServo
from neural_actuator_ros.simulation.scenarios import Scenario
from neural_actuator_ros.simulation.simulator import Quirks, Simulator

KIT_VOLTAGE = 5.0
_HAND_STIFFNESS, _HAND_DAMPING = 8.0, 0.1  # N·m/rad and N·m·s/rad at each joint

# The 7.4 V STS3215 gives 16.5 kg·cm at 6 V against 30 at 12 V, and turns faster per volt.
LOW_VOLTAGE = {"stall_torque": 1.1, "viscous": 0.6}
_LOW_VOLTAGE_LIMIT = 8.0  # V
# The servos ramp, clamp and cut back as their registers say, so the simulator must not.
_BY_REGISTERS = {"ramp": 0.0, "least_goal": -np.inf, "most_goal": np.inf, "overload_duty": 1.0}
# A leader has about half the gearing.
_LEADER = {"stall_torque": 0.5, "viscous": 0.25, "armature": 0.25, "coulomb": 0.2}


class EmulatedArm:
    """An arm whose servos listen to `bus`. It rests on a stand until it is first powered.

    Attributes:
        hand: Where a leader's operator wants each joint [rad]; `None` for a follower.
        scenario: Loads a follower, or moves a leader's hand.
    """

    def __init__(
        self,
        arm: ArmType,
        profile: Profile | None = None,
        *,
        position: Array | None = None,
        calibration: CalibrationFile | None = None,
        supply_voltage: float | None = None,
        low_voltage: bool = False,
        leader: bool = False,
        p_gain: int | None = None,
        quirks: Quirks | None = None,
        seed: int = 0,
    ) -> None:
        self.arm, self._model = arm, servo_model(arm)
        if self._model is not STS3215 and (low_voltage or calibration):
            raise InputError(
                f"The {arm.name} has no 7.4 V variant and no calibration file. Leave those out."
            )
        profile = load_profile(arm, profile)
        for factors in [LOW_VOLTAGE] * low_voltage + [_LEADER] * leader:
            scaled = {key: getattr(profile.servos, key) * share for key, share in factors.items()}
            profile = replace(profile, servos=replace(profile.servos, **scaled))
        supply_voltage = supply_voltage or (KIT_VOLTAGE if low_voltage else None)
        low_voltage |= bool(profile.servos.supply_voltage.max() < _LOW_VOLTAGE_LIMIT)
        self._ramps = profile.servos.ramp
        left_out = {name: np.full(len(arm.joints), off) for name, off in _BY_REGISTERS.items()}
        profile = replace(profile, servos=replace(profile.servos, **left_out))
        self.simulator = simulator = Simulator(
            arm, profile, position=position, supply_voltage=supply_voltage, quirks=quirks, seed=seed
        )
        if p_gain:
            simulator.p_gain = np.full(len(arm.joints), float(p_gain))
        self.scenario: Scenario | None = None
        self.hand: Array | None = simulator.position if leader else None
        if leader:
            simulator.model.opt.gravity[:] = 0.0  # The hand carries the weight.
            simulator.model.jnt_stiffness[:] = _HAND_STIFFNESS
            simulator.model.dof_damping[:] += _HAND_DAMPING
        self.servos = [self._servo(i, calibration, low_voltage) for i in range(len(arm.joints))]
        self.bus = EmulatedBus(self.servos, seed)
        self.time = 0.0
        self._on_stand = not leader
        self._sense(0.0)

    def advance(self, duration: float) -> None:
        """Let `duration` seconds pass."""
        if duration <= 0:
            return
        simulator, servos = self.simulator, self.servos
        if self.scenario and self.hand is not None:
            self.hand = self.scenario.goal_at(self.arm, self.time)
        elif self.scenario:
            self.scenario.apply(simulator, self.time, move=False)
        if self.hand is not None:
            simulator.model.qpos_spring[:] = self.hand
        angles = zip(servos, self._angles, strict=True)
        simulator.goal = np.array([servo.setpoint(angle, duration) for servo, angle in angles])
        simulator.torque_enabled[:] = [servo.powered for servo in servos]
        simulator.duty_limit[:] = [servo.duty_limit for servo in servos]
        gains = np.array([max(servo["p_gain"], 1e-3) for servo in servos])
        if (gains != simulator.p_gain).any():
            simulator.p_gain = gains
        self._on_stand &= not simulator.torque_enabled.any()
        if not self._on_stand:
            simulator.advance(duration)
        self.time += duration
        self._sense(duration)

    def _sense(self, duration: float) -> None:
        frame, family = self.simulator.frame(), self.arm.servo
        assert frame.velocity is not None and frame.duty is not None and frame.current is not None
        assert frame.voltage is not None and frame.temperature is not None
        direction = np.array([servo.direction for servo in self.servos])
        counts = {
            "velocity": np.clip(direction * frame.velocity / velocity_unit(self.arm), -3e4, 3e4),
            "duty": direction * frame.duty * self._model.duty_sign / family.duty_step,
            "current": frame.current / family.current_step * direction**family.signed_current,
            "voltage": np.clip(frame.voltage / VOLT, 0, 255),
            "temperature": np.clip(frame.temperature, 0, 255),
        }
        rows = np.rint(np.array(list(counts.values()))).astype(int).T.tolist()
        self._angles = frame.position.tolist()
        for servo, angle, row in zip(self.servos, self._angles, rows, strict=True):
            servo.sense(angle, dict(zip(counts, row, strict=True)), duration)

    def _servo(self, index: int, file: CalibrationFile | None, low_voltage: bool) -> EmulatedServo:
        arm, joint = self.arm, self.arm.joints[index]
        own = {"id": joint.servo_id, "p_gain": round(self.simulator.p_gain[index])}
        if self._model is not STS3215:
            settings = dynamixel_settings(index == arm.gripper)
            return DynamixelServo(arm.servo, JointScale(TICKS_PER_TURN // 2), settings | own)
        entry = file.joints[joint.name] if file else self._typical_range(index)
        if isinstance(entry, StoredRange):
            own["homing_offset"] = entry.homing_offset
            own["min_position"], own["max_position"] = entry.min_position, entry.max_position
        settings = feetech_settings(index == arm.gripper, low_voltage)
        servo = FeetechServo(arm.servo, file_scale(arm, index, entry), settings | own)
        servo.least_ramp = float(self._ramps[index])
        return servo

    def _typical_range(self, index: int) -> StoredRange:
        """Return what calibrating would have stored: a little more than the URDF's range."""
        joint, middle = self.arm.joints[index], TICKS_PER_TURN // 2
        offset = (-1) ** index * (250 * index + 100) % 2000 - 1000
        # Another emulated arm must not pass for this one.
        offset += crc32(self.simulator.profile.servos.stall_torque[index:].tobytes()) % 50
        if index == self.arm.gripper:
            return StoredRange(offset, middle, middle + round((joint.upper - joint.lower) / TICK))
        half = min(round((max(joint.upper, -joint.lower) + 0.1) / TICK), middle - 1)
        return StoredRange(offset, middle - half, middle + half)
