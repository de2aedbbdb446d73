"""The simulated arm: MuJoCo's links, driven by the servo laws and read through their registers."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array, Frame
from neural_actuator_ros.arm.profile import Profile, load_profile
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.physics.links import GRAVITY
from neural_actuator_ros.physics.model import PAYLOAD_BODY, load_spec
from neural_actuator_ros.physics.servo import motor_current, servo_records
from neural_actuator_ros.simulation.drive import DRIVE, PUSH, drive_links
from neural_actuator_ros.simulation.faults import JointFaults
from neural_actuator_ros.simulation.registers import (
    IDLE_TEMPERATURE,
    SUPPLY_RESISTANCE,
    quantise,
    read_registers,
    sagged,
    warmed,
)
from neural_actuator_ros.simulation.scene import Scene

MAX_STEP = 0.0042  # s; four steps to NAD's frame
STOP_MARGIN = 0.1  # rad from the URDF's limits to the hard stops
_SPEED_WINDOW = 0.02  # s over which a servo counts ticks for its speed register
_RIGID = (0.9999, 0.9999, 1e-3, 0.5, 2.0)  # MuJoCo's default impedance lets stuck joints creep
_DRAG, _BEARING = 0.02, 0.05  # shares of `viscous` and `coulomb` that act outside the gears
_DRIFT_TIME = 120.0  # s


@dataclass(frozen=True)
class Quirks:
    """What an arm has beyond its profile.

    Attributes:
        temperature: Of its idle servos [°C].
        flex: Compliance of each link, which the encoder does not see [rad/(N·m)].
        ripple: The share by which friction swings with the angle.
        drift: The share by which friction wanders over minutes, as a standard deviation.
        jitter: By how much a goal may arrive early or late [s].
        day: On each, the same arm's friction has wandered elsewhere.
    """

    temperature: float = IDLE_TEMPERATURE
    flex: float = 0.0
    ripple: float = 0.0
    drift: float = 0.0
    jitter: float = 0.0
    day: int = 0


class Touch(NamedTuple):
    """A force [N] at a point [m] of one of the URDF's links."""

    link: str
    point_in_link: ArrayLike
    force_in_base: ArrayLike


class Simulator:
    """An arm that follows `goal` as time is advanced. Set the attributes below at any time.

    MuJoCo's joints are the links. Each hangs on its servo's rotor by a spring with play.

    Attributes:
        goal: Servo goals [rad].
        torque_enabled: Which servos are powered.
        duty_limit: A cap on each duty, below the profile's own.
        force_in_base: A push on the tool frame [N].
        touch: A push on any link, as a `Touch` or its three fields. `true_force` leaves it out.
        scene: Surfaces and hands that meet the tool, and an item to grip.
        payload_mass: A weight held at the tool frame [kg].
        jaw_stop: The angle [rad] at which the gripper meets something rigid and weightless.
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
        quirks: Quirks | None = None,
        seed: int = 0,
        bodies: Callable[[mujoco.MjSpec], None] | None = None,
    ) -> None:
        """Start at rest. `bodies` may add some to the model, for the arm to meet."""
        self.arm, self.profile = arm, load_profile(arm, profile)
        self._servos = self.profile.servos
        self._joints = joints = len(arm.joints)
        self.quirks = quirks = quirks or Quirks()
        self._records = np.asarray(servo_records(self._servos, arm.servo))
        self._drives, self._pushes = np.zeros(joints, DRIVE), np.zeros(2, PUSH)
        self.model = self._compile(bodies)
        self.data = mujoco.MjData(self.model)
        self._tool = self.model.body(arm.tool_frame).id
        self._payload = self.model.body(PAYLOAD_BODY).id
        self._random = np.random.default_rng(seed)

        self.time = 0.0
        self.goal = np.array(arm.home if position is None else position, dtype=np.float64)
        self.torque_enabled = np.ones(joints, dtype=bool)
        self.duty_limit = np.ones(joints)
        self.force_in_base = np.zeros(3)
        self.touch: Touch | tuple[str, ArrayLike, ArrayLike] | None = None
        self.scene = Scene()
        self.payload_mass = 0.0
        self.jaw_stop: float | None = None
        self.supply_voltage = supply_voltage or float(self._servos.supply_voltage[0])
        self.supply_resistance = 0.0 if arm.servo.senses_torque else SUPPLY_RESISTANCE
        self.temperature = np.full(joints, quirks.temperature)
        self.faults = JointFaults.none(joints)

        self.data.qpos[:joints] = self.goal
        mujoco.mj_forward(self.model, self.data)
        drives, data = self._drives, self.data
        drives["home"], drives["flex"], drives["ripple"] = arm.home, quirks.flex, quirks.ripple
        # A stream of its own, so that reading more frames does not change what the arm does.
        self._chance = np.random.default_rng([seed, 1])
        drives["phase"] = self._chance.uniform(0.0, math.tau, joints)
        if quirks.day:
            self._chance = np.random.default_rng([seed, 1, quirks.day])
        drives["drift"] = self._chance.normal(0.0, quirks.drift, joints)
        self._aim(0, arm.tool_frame)
        self._arrays = (
            *(data.qpos, data.qvel, data.qfrc_bias, data.qfrc_applied, self.model.dof_frictionloss),
            *(data.xpos, data.xmat, data.subtree_com, data.cdof),
        )
        self._duty, self._current, self._load = np.zeros((3, joints))
        self._bend = np.zeros(joints)
        self._voltage = float(self.supply_voltage)
        self._ticks = deque([(self.time, self._encoder())])
        # Compiled now, on copies: an emulator would else fall silent just as it is powered.
        copies = tuple(array.copy() for array in self._arrays)
        drive_links(self._records, drives.copy(), self._pushes, copies, 0.0, 0.0, MAX_STEP)

    @property
    def position(self) -> Array:
        """The shafts' true angles [rad]."""
        return self.data.qpos[: self._joints] - self._bend - self.faults.slip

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
        self._records["position_gain"] = self._servos.position_gain

    def true_force(self) -> Array:
        """Return the push, the scene's force and the payload's weight, in base axes [N]."""
        return (
            self.force_in_base
            + self.scene.force
            - np.array([0.0, 0.0, GRAVITY * (self.payload_mass + self.scene.carried_mass)])
        )

    def advance(self, duration: float) -> None:
        """Let `duration` seconds pass."""
        if duration <= 0:
            return
        steps = math.ceil(duration / MAX_STEP)
        self.model.opt.timestep = duration / steps
        self.model.body_mass[self._payload] = self.payload_mass + self.scene.carried_mass
        if (jaw := self.arm.gripper) is not None:
            # An object cannot appear inside a jaw that is already closed further.
            stop = -math.inf if self.jaw_stop is None else self.jaw_stop
            if stop != self.model.jnt_range[jaw, 0]:
                stop = min(stop, self.data.qpos[jaw])
            self.model.jnt_range[jaw, 0] = max(stop, self.arm.joints[jaw].lower)
        self._set_inputs(duration)
        model, data, step = self.model, self.data, duration / steps
        records = self._records, self._drives, self._pushes, self._arrays
        for index in range(steps):
            mujoco.mj_step1(model, data)
            if self.scene.active:
                met = self.scene.act(data.xpos[self._tool], step)
                self._pushes["force_in_base"][0] = self.force_in_base + met
            drive_links(*records, self._voltage, self.time + index * step, step)
            damping = self._squeeze(step)
            mujoco.mj_step2(model, data)
            if damping:
                model.dof_damping[self._joints - 1] -= damping
        self._duty = self._drives["duty"] / steps
        self._bend = self.quirks.flex * self._drives["load"]
        if self.arm.servo.senses_torque:
            self._load = self._sensed_load()
        self.time += duration
        self._warm_and_sag(duration)
        self._ticks.append((self.time, self._encoder()))
        while len(self._ticks) > 2 and self.time - self._ticks[1][0] >= _SPEED_WINDOW:
            self._ticks.popleft()

    def frame(self, stamp: float | None = None) -> Frame:
        """Return what the servos' registers hold now, with another clock's time if given."""
        stamp = self.time if stamp is None else stamp
        family, position = self.arm.servo, self._encoder()
        true = {"position": position}
        if family.senses_torque:
            noise = self._random.normal(0.0, self._servos.torque_noise / 4)
            true |= {"velocity": self.velocity, "effort": noise - self._load}
        else:
            then, earlier = self._ticks[0]
            true["velocity"] = (position - earlier) / max(self.time - then, 1e-3)
            true |= {"duty": self._duty, "current": self._current, "temperature": self.temperature}
            true["voltage"] = np.array(self._voltage)
        channels: dict[str, Any] = read_registers(family, true, self._random)
        powered = None if family.senses_torque else self.torque_enabled
        return Frame(stamp, goal=self.goal, torque_enabled=powered, **channels)

    def _compile(self, bodies: Callable[[mujoco.MjSpec], None] | None) -> mujoco.MjModel:
        spec, servos, drives = load_spec(self.arm, self.profile), self._servos, self._drives
        inertia, viscous = servos.armature, servos.viscous
        if not self.arm.servo.senses_torque:
            # Light links borrow enough of the rotor's inertia for the spring to be stable.
            compliance = np.maximum(servos.compliance, 3 * MAX_STEP**2 / servos.armature)
            inertia, viscous = MAX_STEP**2 / compliance, _DRAG * servos.viscous
            self._records["compliance"], drives["bearing"] = compliance, _BEARING * servos.coulomb
            drives["rotor_inertia"] = servos.armature - inertia
            drives["rotor_viscous"] = servos.viscous - viscous
        for index, joint in enumerate(spec.joints):
            joint.armature, joint.frictionloss = inertia[index], drives["bearing"][index]
            joint.solimp_friction = joint.solimp_limit = _RIGID
            joint.solref_friction = joint.solref_limit = (2 * MAX_STEP, 1.0)
            joint.range = joint.range + np.array([-STOP_MARGIN, STOP_MARGIN])
        # MuJoCo lets neighbouring links overlap, unless one of them is fixed to the world.
        first = spec.joints[0].parent
        spec.add_exclude(bodyname1=first.parent.name, bodyname2=first.name)
        if bodies:
            bodies(spec)
        model = spec.compile()
        model.dof_damping[: self._joints] = viscous
        return model

    def _aim(self, push: int, link: str) -> None:
        model, pushes = self.model, self._pushes
        body = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_BODY, link)
        if body < 0:
            raise InputError(f"The {self.arm.name} has no link '{link}'. See {self.arm.urdf}.")
        pushes["body"][push], pushes["root"][push] = body, model.body_rootid[body]
        pushes["joints"][push] = model.body_dofadr[model.body_weldid[body]] + 1

    def _set_inputs(self, duration: float) -> None:
        drives, quirks, forces = self._drives, self.quirks, self._pushes["force_in_base"]
        forces[0], forces[1] = self.force_in_base, 0.0
        if self.touch:
            link, self._pushes["point_in_body"][1], forces[1] = self.touch
            self._aim(1, link)
        drives["goal"], drives["duty"], drives["temperature"] = self.goal, 0.0, self.temperature
        drives["duty_limit"], drives["powered"] = self.duty_limit, self.torque_enabled
        sent_at = self.time + quirks.jitter * (2 * self._chance.random() - 1)
        drives["sent_at"] = max(sent_at, drives["sent_at"][0])
        for kind, sizes in vars(self.faults).items():
            drives[kind] = sizes
        self._records["play"] = self._servos.play + self.faults.backlash
        if quirks.drift:
            kept = math.exp(-duration / _DRIFT_TIME)
            fresh = self._chance.normal(0.0, quirks.drift * math.sqrt(1 - kept**2), self._joints)
            drives["drift"] = kept * drives["drift"] + fresh

    def _squeeze(self, step: float) -> float:
        """Let the item resist the jaw. Return the damping added, which keeps a hard one stable."""
        item, jaw, data, index = self.scene.item, self.arm.jaw, self.data, self._joints - 1
        if not (item and jaw):
            return 0.0
        if not item.press(jaw.width(angle := data.qpos[index]), data.xpos[self._tool], step):
            return 0.0
        lever = jaw.lever(angle)
        damping = item.stiffness * lever**2 * step
        data.qfrc_applied[index] += item.squeeze * lever - damping * data.qvel[index]
        self.model.dof_damping[index] += damping
        return damping

    def _sensed_load(self) -> Array:
        inertial, joints = np.empty(self.model.nv), self._joints
        mujoco.mj_mulM(self.model, self.data, inertial, self.data.qacc)
        links = inertial[:joints] - self._servos.armature * self.data.qacc[:joints]
        return self._drives["load"] + self._solved_contact_torque() - links

    def _solved_contact_torque(self) -> Array:
        is_contact = self.data.efc_type >= int(mujoco.mjtConstraint.mjCNSTR_CONTACT_FRICTIONLESS)
        torque = np.zeros(self.model.nv)
        mujoco.mj_mulJacTVec(self.model, self.data, torque, self.data.efc_force * is_contact)
        return torque[: self._joints]

    def _warm_and_sag(self, duration: float) -> None:
        rigid = self.arm.servo.senses_torque
        speed = self.velocity if rigid else self._drives["rotor_speed"]
        current = motor_current(self.arm.servo, self._duty, self._voltage, speed)
        self._current = current = current * self.torque_enabled
        self.temperature[:] = warmed(self.temperature, self.quirks.temperature, current, duration)
        drop = self.supply_resistance * float(np.abs(current * self._duty).sum())
        self._voltage = sagged(self._voltage, self.supply_voltage, drop)

    def _encoder(self) -> Array:
        return quantise(self.position, self.arm.servo.position_step)
