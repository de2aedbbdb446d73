"""The simulated arm: MuJoCo's links, driven by the servo laws and read through their registers."""

import math
from collections import deque
from collections.abc import Callable

import mujoco
import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.profile import Profile, load_profile
from neural_actuator_ros.physics.compiling import Record, compiled, record
from neural_actuator_ros.physics.links import GRAVITY
from neural_actuator_ros.physics.model import PAYLOAD_BODY, load_spec
from neural_actuator_ros.physics.servo import (
    friction_budget,
    loop_duty,
    motor_current,
    motor_torque,
    servo_records,
)
from neural_actuator_ros.physics.stepper import STOP_MARGIN
from neural_actuator_ros.simulation.faults import JointFaults

MAX_STEP = 0.0042  # s; four steps to NAD's frame
_SPEED_WINDOW = 0.02  # s over which a servo counts ticks for its speed register
_IDLE_TEMPERATURE = 32.0  # °C
_HEATING = 0.25  # °C/s per A²: a jaw stalled at half duty passes 50 °C within a minute
_COOLING_TIME = 600.0  # s
_RIGID = (0.9999, 0.9999, 1e-3, 0.5, 2.0)  # MuJoCo's default impedance lets stuck joints creep
_PLAY_DRAG = 0.05  # N·m·s/rad on a link that swings free inside its backlash
_DRIVE = record(
    **dict.fromkeys(("goal", "duty_limit", "home", "contact", "play", "duty", "load"), float),
    **dict.fromkeys(vars(JointFaults.none(0)), float),
)


class Simulator:
    """An arm that follows `goal` as time is advanced. Set the attributes below at any time.

    Attributes:
        goal: Servo goals [rad].
        torque_enabled: Which servos are powered.
        duty_limit: A cap on each duty, below the profile's own.
        force_in_base: A push on the tool frame [N].
        payload_mass: A weight held at the tool frame [kg].
        jaw_stop: The angle [rad] at which the gripper meets an object, if it holds one.
        supply_voltage: The supply with no load [V].
        supply_resistance: Of the supply and its wires [Ω].
        temperature: Of each servo [°C].
    """

    def __init__(
        self,
        arm: ArmType,
        profile: Profile | None = None,
        *,
        position: Array | None = None,
        supply_voltage: float | None = None,
        seed: int = 0,
        scene: Callable[[mujoco.MjSpec], None] | None = None,
    ) -> None:
        """Start at rest. `scene` may add bodies to the model, which turns contacts on."""
        self.arm, self.profile = arm, load_profile(arm, profile)
        self._servos = self.profile.servos
        self._joints = joints = len(arm.joints)
        self.model = self._compile(scene)
        self.data = mujoco.MjData(self.model)
        self._has_scene = scene is not None
        self._tool = self.model.body(arm.tool_frame).id
        self._payload = self.model.body(PAYLOAD_BODY).id
        self._random = np.random.default_rng(seed)

        self.time = 0.0
        self.goal = np.array(arm.home if position is None else position, dtype=np.float64)
        self.torque_enabled = np.ones(joints, dtype=bool)
        self.duty_limit = np.ones(joints)
        self.force_in_base = np.zeros(3)
        self.payload_mass = 0.0
        self.jaw_stop: float | None = None
        self.supply_voltage = supply_voltage or float(self._servos.supply_voltage[0])
        self.supply_resistance = 0.0 if arm.servo.senses_torque else 0.3
        self.temperature = np.full(joints, _IDLE_TEMPERATURE)
        self.faults = JointFaults.none(joints)

        self.data.qpos[:joints] = self.goal
        mujoco.mj_forward(self.model, self.data)
        self._records = np.asarray(servo_records(self._servos, arm.servo))
        self._drives, self._force = np.zeros(joints, _DRIVE), np.zeros(3)
        self._drives["home"], self._play = arm.home, self._drives["play"]
        self._jacobian = np.zeros((3, self.model.nv))
        data, friction = self.data, self.model.dof_frictionloss
        self._arrays = (
            self._jacobian,
            data.qpos,
            data.qvel,
            data.qfrc_bias,
            data.qfrc_applied,
            friction,
        )
        self._duty, self._current, self._load = np.zeros((3, joints))
        self._voltage = float(self.supply_voltage)
        self._ticks = deque([(self.time, self._encoder())])
        # Compiled now, on copies: an emulator would else fall silent just as it is powered.
        copies = (array.copy() for array in self._arrays)
        _drive(self._records, self._drives.copy(), self._voltage, self._force, MAX_STEP, *copies)

    @property
    def position(self) -> Array:
        """The shafts' true angles [rad]."""
        return self.data.qpos[: self._joints] + self._play - self.faults.slip

    @property
    def velocity(self) -> Array:
        return self.data.qvel[: self._joints].copy()

    @property
    def tool_position(self) -> Array:
        """The tool frame's origin in the base frame [m]."""
        return self.data.xpos[self._tool].copy()

    @property
    def p_gain(self) -> Array:
        """The P gain registers. Assign a whole array to change them."""
        return self._servos.p_gain.copy()

    @p_gain.setter
    def p_gain(self, registers: Array) -> None:
        self._servos = self.profile.servos.at_p_gain(np.asarray(registers, dtype=np.float64))
        self._records[:] = servo_records(self._servos, self.arm.servo)

    def true_force(self) -> Array:
        """Return the push and the payload's weight together, in base axes [N]."""
        return self.force_in_base - np.array([0.0, 0.0, GRAVITY * self.payload_mass])

    def advance(self, duration: float) -> None:
        """Let `duration` seconds pass."""
        if duration <= 0:
            return
        steps = math.ceil(duration / MAX_STEP)
        self.model.opt.timestep = duration / steps
        self.model.body_mass[self._payload] = self.payload_mass
        if (jaw := self.arm.gripper) is not None:
            # An object cannot appear inside a jaw that is already closed further.
            stop = -math.inf if self.jaw_stop is None else self.jaw_stop
            if stop != self.model.jnt_range[jaw, 0]:
                stop = min(stop, self.data.qpos[jaw])
            self.model.jnt_range[jaw, 0] = max(stop, self.arm.joints[jaw].lower)
        drives, self._force[:] = self._drives, self.force_in_base
        drives["goal"], drives["duty"] = self.goal, 0.0
        drives["duty_limit"] = self.duty_limit * self.torque_enabled
        for kind, sizes in vars(self.faults).items():
            drives[kind] = sizes
        for _ in range(steps):
            self._step(duration / steps)
        self._duty = drives["duty"] / steps
        self.time += duration
        self._warm_and_sag(duration)
        self._ticks.append((self.time, self._encoder()))
        while len(self._ticks) > 2 and self.time - self._ticks[1][0] >= _SPEED_WINDOW:
            self._ticks.popleft()

    def frame(self, stamp: float | None = None) -> Frame:
        """Return what the servos' registers hold now, with another clock's time if given."""
        stamp = self.time if stamp is None else stamp
        family = self.arm.servo
        position = self._encoder()
        if family.senses_torque:
            noise = self._random.normal(0.0, self._servos.torque_noise / 4)
            effort = noise - self._load
            return Frame(stamp, position, self.goal, velocity=self.velocity, effort=effort)
        then, earlier = self._ticks[0]
        speed = (position - earlier) / max(self.time - then, 1e-3)
        current = self._current if family.signed_current else self._supply_current()
        voltage = self._voltage + self._random.normal(0.0, 0.04, self._joints)
        return Frame(
            stamp,
            position,
            self.goal,
            velocity=quantise(speed, family.velocity_step),
            duty=quantise(self._duty, family.duty_step),
            current=quantise(current, family.current_step),
            voltage=voltage.round(1),
            temperature=self.temperature.round(),
            torque_enabled=self.torque_enabled,
        )

    def _compile(self, scene: Callable[[mujoco.MjSpec], None] | None) -> mujoco.MjModel:
        spec = load_spec(self.arm, self.profile)
        for index, joint in enumerate(spec.joints):
            joint.armature = self._servos.armature[index]
            joint.frictionloss = 1.0
            joint.solimp_friction = joint.solimp_limit = _RIGID
            joint.solref_friction = joint.solref_limit = (2 * MAX_STEP, 1.0)
            joint.range = joint.range + np.array([-STOP_MARGIN, STOP_MARGIN])
        if scene:
            scene(spec)
        else:
            spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
        model = spec.compile()
        model.dof_damping[: self._joints] = self._servos.viscous
        return model

    def _step(self, step: float) -> None:
        model, data, joints = self.model, self.data, self._joints
        mujoco.mj_step1(model, data)
        mujoco.mj_jacBody(model, data, self._jacobian, None, self._tool)
        _drive(self._records, self._drives, self._voltage, self._force, step, *self._arrays)
        mujoco.mj_step2(model, data)
        if self._has_scene:
            self._drives["contact"] = self._solved_contact_torque()
        if self.arm.servo.senses_torque:
            inertial = np.empty(model.nv)
            mujoco.mj_mulM(model, data, inertial, data.qacc)
            rotor = self._servos.armature * data.qacc[:joints]
            self._load = self._drives["load"] - inertial[:joints] + rotor

    def _solved_contact_torque(self) -> Array:
        is_contact = self.data.efc_type >= int(mujoco.mjtConstraint.mjCNSTR_CONTACT_FRICTIONLESS)
        torque = np.zeros(self.model.nv)
        mujoco.mj_mulJacTVec(self.model, self.data, torque, self.data.efc_force * is_contact)
        return torque[: self._joints]

    def _warm_and_sag(self, duration: float) -> None:
        current = motor_current(self.arm.servo, self._duty, self._voltage, self.velocity)
        self._current = current * self.torque_enabled
        cooling = (self.temperature - _IDLE_TEMPERATURE) / _COOLING_TIME
        self.temperature += (_HEATING * self._current**2 - cooling) * duration
        sag = self.supply_resistance * float(self._supply_current().sum())
        # Halfway each frame, as capacitors would; at once, a weak supply would oscillate.
        self._voltage = (self._voltage + max(self.supply_voltage - sag, 0.0)) / 2

    def _supply_current(self) -> Array:
        return np.abs(self._current * self._duty)

    def _encoder(self) -> Array:
        return quantise(self.position, self.arm.servo.position_step)


@compiled
def _drive(
    servos: Record,
    drives: Record,
    voltage: float,
    force: Array,
    step: float,
    jacobian: Array,
    position: Array,
    velocity: Array,
    bias: Array,
    applied: Array,
    friction: Array,
) -> None:
    """Give MuJoCo each joint's torque and friction for one step, and add up the duties."""
    for i in range(len(servos)):
        servo, drive, speed = servos[i], drives[i], velocity[i]
        ticks = np.rint((position[i] + drive.play - drive.slip) / servo.position_step)
        duty = loop_duty(servo, drive.goal - ticks * servo.position_step, speed)
        duty = min(max(duty, -drive.duty_limit), drive.duty_limit)
        motor = motor_torque(servo, duty, voltage) * (1 - drive.weakness)
        motor += bias[i] * servo.senses_torque
        external = -drive.stiffness * (position[i] - drive.home)
        for axis in range(3):
            external += force[axis] * jacobian[axis, i]
        drive.load, drive.duty = external - bias[i] + drive.contact, drive.duty + duty
        friction[i] = friction_budget(servo, motor, drive.load, speed) + drive.friction
        applied[i] = motor + external
        # The shaft follows its load until the teeth meet.
        play = drive.play + (drive.load / _PLAY_DRAG - speed) * step
        drive.play = min(max(play, -drive.backlash / 2), drive.backlash / 2)


def quantise(values: Array, step: float) -> Array:
    return np.rint(values / step) * step
