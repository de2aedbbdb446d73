"""Fits each joint's motor and gears to a recording that has duties and voltages.

Each rotor is driven by the duty that its servo reported, so the loop's gains, delay and ramp play
no part. Nor does any profile: a check-up must mean the same after `identify` as before it.
Wherever the teeth are known to touch, the shaft must lead that rotor by the play and the wind-up.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter1d
from scipy.signal import savgol_filter

from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.check_up.rotor import rotor_angles, surprises
from neural_actuator_ros.check_up.timing import GAP, resampled
from neural_actuator_ros.physics.compiling import Record, blank
from neural_actuator_ros.physics.model import add_payload
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.physics.servo import SERVO

METHOD = 1
"""Raise it with any change, here or in the motion, that shifts what a check-up measures."""
RATED_VOLTAGE = 12.0

# Each joint's own values are fitted as logarithms, with these spreads about the typical ones.
_OWN = {
    "stall_torque": 1.0,
    "viscous": 1.0,
    "coulomb": 1.0,
    "load_friction": 0.3,
    "play": 1.0,
    "compliance": 1.0,
}
_KNOWN = ("stall_torque", "viscous", "coulomb", "load_friction", "armature", "stiction")
_TYPICAL = {
    "sts3215": dict(zip(_KNOWN, (7.0, 1.1, 0.18, 0.32, 0.015, 0.22), strict=True)),
    "xm430": dict(zip(_KNOWN, (6.0, 0.9, 0.05, 0.25, 0.022, 0.28), strict=True)),
}
_STRIBECK_SPEED = 0.075  # rad/s
_MOTOR_SHARE = 0.5  # `motor_friction` over `load_friction`
# Spreads of what all joints share: `Fit.lag`, `hand_mass`, its three moments [kg·m], and `pull`.
_SHARED = np.array([0.008, 0.1, 0.005, 0.005, 0.005, 1.0, 1.0])

_MOVING = 0.1  # rad/s
_LOADED = 0.05  # N·m that keep the teeth together whichever way they turn
_LIGHT = 0.2  # N·m
_COASTING = (0.005, 0.01)  # N·m, and more for each rad/s, with which a link can run ahead
_SHAFT_INERTIA = 0.001  # kg·m² that turn with each link, at most
_SETTLED, _BOUNCE = 7, 2  # frames
_WANDER = 30.0  # ticks² a second by which a rotor strays from its model
_OUTLIER = 2.0  # ticks
_CORRELATED = 20  # frames
_FRESH = 0.2  # of a value's error; the rest is the same in every check-up of an arm
_NUDGE, _ITERATIONS = 0.01, 7


@dataclass(frozen=True, eq=False)
class Fit:
    """The arrays have one row a frame and one column a joint.

    Attributes:
        servos: One `SERVO` a joint, at `RATED_VOLTAGE`.
        spread: For each fitted field of those, the share by which it scatters between runs.
        lag: How much later than the angles the duties are reported [s].
        hand_mass: Beyond the URDF's [kg].
        pull: A steady, level force on the tool [N].
        speed: Of the shafts [rad/s].
        bare_load: What the URDF's links alone exert on them [N·m].
        surplus: The torque on each that the model lacks [N·m]; 0 around a gap in the frames.
    """

    servos: Record
    spread: dict[str, Array]
    lag: float
    hand_mass: float
    pull: float
    speed: Array
    bare_load: Array
    surplus: Array


class _Inputs(NamedTuple):
    """`voltage` and `load` hold for the period that ends at each frame, the last at the frame."""

    voltage: Array
    load: Array
    smooth_load: Array


def fit_joints(take: Trajectory, lag: float | None = None) -> Fit:
    """Fit by Gauss-Newton steps. A `lag` [s] that is given is kept."""
    model, joints = _Model(take), len(take.arm.joints)
    split = len(_OWN) * joints
    values = np.zeros(split + len(_SHARED))
    own, shared = values[:split].reshape(-1, joints), values[split:]  # Views.
    shared[0] = (lag or 0.0) / _SHARED[0]
    free = np.flatnonzero((np.arange(len(values)) != split) | (lag is None))
    for iteration in range(_ITERATIONS):
        inputs = model.inputs(shared)
        if iteration in (0, 3):  # Again once the hand's mass is known.
            model.find_flanks(inputs.smooth_load)
        residual = model.residual(own, inputs)
        seen = np.maximum(np.count_nonzero(model.flank, axis=0), 1)
        variance = (residual**2).sum(axis=0) / seen + (residual / _OUTLIER) ** 2
        scale = np.sqrt(_CORRELATED * (variance + 1e-6))
        # No joint's own values touch another's residual, so all joints are nudged at once.
        nudged = [model.residual(own + step[:, None], inputs) for step in _NUDGE * np.eye(len(own))]
        nudged += [
            model.residual(own, model.inputs(shared + step))
            for step in _NUDGE * np.eye(len(shared))
        ]
        slopes = (np.array(nudged) - residual) / (_NUDGE * scale)
        curvature, gradient = np.eye(len(values)), values.copy()
        for joint in range(joints):
            at = np.r_[joint:split:joints, split : len(values)]
            curvature[np.ix_(at, at)] += slopes[..., joint] @ slopes[..., joint].T
            gradient[at] += slopes[..., joint] @ (residual / scale)[:, joint]
        covariance = np.linalg.inv(curvature[np.ix_(free, free)])
        values[free] -= np.clip(covariance @ gradient[free], -0.5, 0.5)
    deviations = np.sqrt(covariance.diagonal()[:split]).reshape(own.shape)
    spread = {name: _FRESH * _OWN[name] * row for name, row in zip(_OWN, deviations, strict=True)}
    found, mass, *_, pull_x, pull_y = (shared * _SHARED).tolist()
    servos, pull = model.servos(own), float(np.hypot(pull_x, pull_y))
    straying = np.gradient(model.stray(own, model.inputs(shared)), take.time, axis=0)
    surplus = servos.viscous * straying * model.unbroken
    return Fit(servos, spread, found, mass, pull, model.speed, model.bare_load, surplus)


class _Model:
    def __init__(self, take: Trajectory) -> None:
        assert take.duty is not None and take.voltage is not None
        self._take, arm, time = take, take.arm, take.time
        self._periods = np.diff(time, prepend=time[0] - take.period)
        # One supply feeds all servos, so their coarse readings are averaged.
        usual = np.median(take.voltage, axis=0)
        swing = np.clip(take.voltage - usual, -usual / 2, usual / 10).mean(axis=1, keepdims=True)
        self._winding = take.duty * (usual + swing)
        # What the duty did in a gap is unknown, and the filters nearby are misled.
        gaps = self._periods > GAP * take.period
        self._wander = np.where(gaps, 1e4, _WANDER * self._periods)
        self.unbroken = minimum_filter1d(~gaps, 9)[:, None]
        self.speed = savgol_filter(take.position, 7, 3, deriv=1, delta=take.period, axis=0)
        self.flank = np.zeros_like(self.speed)
        steps = np.diff(take.position, axis=0, prepend=take.position[:1])
        speed = steps / self._periods[:, None]
        self._acceleration = np.gradient(speed, time, axis=0)
        motion = take.position - steps / 2, speed, self._acceleration
        bare = RigidBody(arm).at(*motion)
        self.bare_load = -bare.torque
        weight = abs(RigidBody(arm).at(take.position).torque).max(axis=0)
        self._weightless, self._light = weight < _LOADED / 2, weight < _LIGHT

        def per_kilogram(place_in_tool: Array) -> Array:
            add_payload((body := RigidBody(arm)).chain, 1.0, place_in_tool)
            return bare.torque - body.at(*motion).torque

        moments = [(per_kilogram(axis) - per_kilogram(-axis)) / 2 for axis in np.eye(3)]
        pulls = bare.jacobian[:, 0], bare.jacobian[:, 1]
        self._added_loads = np.array([per_kilogram(np.zeros(3)), *moments, *pulls])
        self._typical = typical = blank(SERVO, len(arm.joints))
        for name, value in _TYPICAL[arm.servo.name].items():
            typical[name] = value
        typical.play, typical.compliance = arm.servo.play, arm.servo.compliance
        typical.supply_voltage, typical.stribeck_speed = RATED_VOLTAGE, _STRIBECK_SPEED

    def servos(self, own: Array) -> Record:
        servos = self._typical.copy()
        for (name, spread), values in zip(_OWN.items(), own, strict=True):
            servos[name] *= np.exp(spread * values)
        # Without a load, friction in proportion to the torque cannot be told from a weaker motor.
        servos.load_friction[self._light] = self._typical.load_friction[self._light]
        servos.motor_friction = _MOTOR_SHARE * servos.load_friction
        return servos

    def inputs(self, shared: Array) -> _Inputs:
        (lag, *added), time = shared * _SHARED, self._take.time
        load = self.bare_load + np.tensordot(added, self._added_loads, 1)
        voltage = resampled(self._winding, time, time + lag)
        smooth = savgol_filter(load, 7, 2, axis=0)
        return _Inputs(voltage, load, (smooth + np.roll(smooth, -1, axis=0)) / 2)

    def find_flanks(self, load: Array) -> None:
        """Set `flank` to 1 where the shaft surely leads its rotor, -1 where it trails, else 0."""

        def lasting(holds: Mask, frames: int) -> Mask:
            return minimum_filter1d(holds, frames, axis=0, origin=(frames - 1) // 2)

        load = load - _SHAFT_INERTIA * savgol_filter(self._acceleration, 7, 2, axis=0)
        coasting = _COASTING[0] + _COASTING[1] * abs(self.speed)
        self.flank[:] = 0.0
        for side in (1.0, -1.0):
            driven = (-side * self.speed > _MOVING) & (-side * load < coasting)
            loaded = side * load > _LOADED
            # A joint that bears no weight can rattle, and then touches only in its bounces.
            bouncing = lasting(loaded, _BOUNCE) & self._weightless
            self.flank += side * (lasting(driven | loaded, _SETTLED) | bouncing)
        self.flank *= self.unbroken

    def stray(self, own: Array, inputs: _Inputs) -> Array:
        servos = self.servos(own)
        rotor = rotor_angles(np.asarray(servos), self._periods, inputs.voltage, inputs.load)
        twist = servos.compliance * inputs.smooth_load + servos.play / 2 * self.flank
        return self._take.position - rotor - twist

    def residual(self, own: Array, inputs: _Inputs) -> Array:
        ticks = self.stray(own, inputs) / self._take.arm.servo.position_step
        return surprises(ticks, self.flank != 0, self._wander)
