"""The simulated arm: MuJoCo's links, driven by the servo laws and read through their registers."""

import math
from collections import deque
from collections.abc import Callable

import mujoco
import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.profile import Profile, load_profile
from neural_actuator_ros.arm.rigid_body import GRAVITY, PAYLOAD_BODY, load_spec
from neural_actuator_ros.arm.servo import friction_budget, loop_duty, motor_current, motor_torque
from neural_actuator_ros.simulation.faults import JointFaults

MAX_STEP = 0.0042  # s; four steps to NAD's frame
STOP_MARGIN = 0.2  # rad from the URDF's limits to the hard stops
_SPEED_WINDOW = 0.02  # s over which a servo counts ticks for its speed register
_IDLE_TEMPERATURE = 32.0  # °C
_HEATING = 0.25  # °C/s per A²: a jaw stalled at half duty passes 50 °C within a minute
_COOLING_TIME = 600.0  # s
_RIGID = (0.9999, 0.9999, 1e-3, 0.5, 2.0)  # MuJoCo's default impedance lets stuck joints creep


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
        self._home = arm.home
        self._jacobian = np.zeros((3, self.model.nv))
        self._play, self._duty, self._current, self._load = np.zeros((4, joints))
        self._contact_torque = np.zeros(joints)
        self._voltage = self.supply_voltage
        self._ticks = deque([(self.time, self._encoder())])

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
        limit = self.duty_limit * self.torque_enabled
        self._duty = (
            np.add.reduce([self._step(duration / steps, limit) for _ in range(steps)]) / steps
        )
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

    def _step(self, step: float, duty_limit: Array) -> Array:
        """Take one step of `step` seconds and return its duty."""
        model, data, servos, faults = self.model, self.data, self._servos, self.faults
        joints = slice(self._joints)
        mujoco.mj_step1(model, data)
        velocity, bias = data.qvel[joints], data.qfrc_bias[joints]
        duty = loop_duty(servos, self.arm.servo, self.goal - self._encoder(), velocity)
        duty = np.minimum(np.maximum(duty, -duty_limit), duty_limit)
        motor = motor_torque(servos, duty, self._voltage) * (1 - faults.weakness)
        if self.arm.servo.senses_torque:
            motor += bias
        mujoco.mj_jacBody(model, data, self._jacobian, None, self._tool)
        external = self.force_in_base @ self._jacobian[:, joints]
        external -= faults.stiffness * (data.qpos[joints] - self._home)
        load = external - bias
        if self._has_scene:
            load += self._contact_torque
        budget = friction_budget(servos, motor, load, velocity)
        model.dof_frictionloss[joints] = budget + faults.friction
        data.qfrc_applied[joints] = motor + external
        if faults.backlash.any():
            self._play = faults.advance_play(self._play, load, velocity, step)
        mujoco.mj_step2(model, data)
        if self._has_scene:
            self._contact_torque = self._solved_contact_torque()
        if self.arm.servo.senses_torque:
            inertial = np.empty(model.nv)
            mujoco.mj_mulM(model, data, inertial, data.qacc)
            self._load = load - inertial[joints] + servos.armature * data.qacc[joints]
        return duty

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


def quantise(values: Array, step: float) -> Array:
    return np.rint(values / step) * step
