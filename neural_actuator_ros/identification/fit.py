"""Fitting the servos' and links' parameters so that a replay follows the recordings."""

from dataclasses import dataclass, fields, replace

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.servo import ServoParameters
from neural_actuator_ros.identification.replay import replay_error
from neural_actuator_ros.identification.windows import POSE_STRIDE, STEP, Windows, link_loads
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.physics.servo import servo_records

# How far each logarithm may stray from the starting profile: for all joints together, and for
# one joint against the rest. The servos are alike, so a joint that barely moved follows the others.
_SERVO_PRIORS = {
    "stall_torque": (0.5, 0.03),
    "viscous": (0.5, 0.15),
    "armature": (0.4, 0.1),
    "coulomb": (0.6, 0.25),
    "motor_friction": (0.4, 0.15),
    "load_friction": (0.4, 0.15),
    "stiction": (0.7, 0.3),
    "stribeck_speed": (0.5, 0.1),
    "play": (0.3, 0.15),
    "compliance": (0.25, 0.1),
    "delay": (2.0, 0.0),
    "ramp": (2.0, 0.0),
}
# These may be 0, so they change by this much for each unit of their "logarithm" [s].
_UNITS = {"delay": 0.02, "ramp": 0.015}
_MASS_SCALE_PRIOR = 0.025
_TOOL_MASS_PRIOR = 0.04  # kg
_LEAST_TOOL_MASS = -0.04  # kg
_TOOL_MOMENT_PRIOR = 0.003  # kg·m
_ZERO_PRIOR = 0.05  # rad
# Errors beyond the typical count less and less: rough labels and unlabelled touches cause them.
_TYPICAL_ERROR = (0.0005, 0.008)  # rad; follows the fit within this range
_INDEPENDENT_TIME = 1.0  # s between errors that tell something new
_UNSETTLED = 3  # errors at a window's start, when earlier goals still act
_OF_AN_ARM = ("stall_torque", "viscous", "coulomb", "delay")
_LEAST_WINDOWS = 5  # for a recording to be compared with the others
_NUDGE = 0.04  # finite difference, in logarithms; wide enough to span the encoder's steps
_LINK_NUDGE = 0.2  # the same for the links, in their priors' units
_ITERATIONS = 14
_BOUNDS = {f.name: f.metadata["bounds"] for f in fields(ServoParameters)}


@dataclass(frozen=True)
class Fit:
    """A profile, with its mean replay error a joint [rad] and that of the starting profile.

    `disagreement` is the share of the misfit that comes from differences between the recordings.
    """

    profile: Profile
    error: Array
    error_before: Array
    disagreement: float


def fit_dynamics(arm: ArmType, start: Profile, windows: Windows, *, lag_known: bool) -> Fit:
    """Return the most probable profile, by damped Gauss-Newton steps from `start`."""
    problem = _Problem(arm, start, windows, lag_known)
    point = np.zeros(problem.size)
    error = before = problem.errors([point])[:, 0]
    for _ in range(_ITERATIONS):
        problem.rescale(error)
        cost = problem.cost(point, error)
        hessian, gradient = problem.normal_equations(point, error)
        pinned = (point <= problem.least) & (gradient > 0)
        hessian[pinned], hessian[:, pinned], gradient[pinned] = 0.0, 0.0, 0.0
        hessian[pinned, pinned] = 1.0
        scale = np.diag(np.diag(hessian))
        newton = -np.linalg.solve(hessian, gradient)
        # Reweighting makes steps too short and sticking makes them rough, so try several.
        steps = [2 * newton, newton, newton / 3]
        steps += [-np.linalg.solve(hessian + d * scale, gradient) for d in (0.02, 0.3)]
        trials = [
            np.maximum(point + step / max(1.0, np.abs(step).max() / 3), problem.least)
            for step in steps
        ]
        errors = problem.errors(trials)
        costs = [problem.cost(trial, errors[:, i]) for i, trial in enumerate(trials)]
        best = int(np.nanargmin(costs))
        gain = cost - costs[best]
        if gain > 0:
            point, error = trials[best], errors[:, best]
        if gain < 1e-3 * cost:
            break
    return Fit(
        problem.profile(point),
        problem.mean(error),
        problem.mean(before),
        problem.disagreement(error),
    )


class _Problem:
    """The unknowns are in units of their priors: shared and per-joint logarithms, then links."""

    def __init__(self, arm: ArmType, start: Profile, windows: Windows, lag_known: bool) -> None:
        self._arm, self._start, self._windows = arm, start, windows
        joints = len(arm.joints)
        pose = windows.position.mean(axis=(0, 1))
        self._inertia = RigidBody(arm, start).at(pose).mass_matrix.diagonal().copy()
        self._load = self._link_loads(start)
        # The loads are linear in the masses, and nearly so in small zero offsets.
        nudged = (self._with_links(start, unit) for unit in np.eye(5 + arm.arm_joints.stop))
        self._load_slopes = np.array([self._link_loads(each) - self._load for each in nudged])
        # Maps the servo unknowns to the logarithm of each (parameter, joint).
        spread = np.zeros((len(_SERVO_PRIORS), joints, len(_SERVO_PRIORS), 1 + joints))
        for index, (shared, own) in enumerate(_SERVO_PRIORS.values()):
            spread[index, :, index] = np.c_[np.full(joints, shared), own * np.eye(joints)]
        for name in _UNITS:
            spread[list(_SERVO_PRIORS).index(name)] *= not lag_known
        self._spread = spread.reshape(len(_SERVO_PRIORS), joints, -1)
        self._split = self._spread.shape[-1]
        self.size = self._split + len(self._load_slopes)
        self.least = np.full(self.size, -np.inf)
        self.least[self._split + 1] = (_LEAST_TOOL_MASS - start.tool_mass) / _TOOL_MASS_PRIOR
        for name, unit in _UNITS.items():
            room = getattr(start.servos, name).min() / (unit * _SERVO_PRIORS[name][0])
            self.least[list(_SERVO_PRIORS).index(name) * (1 + joints)] = -room
        self._weight = np.full(joints, STEP * POSE_STRIDE / _INDEPENDENT_TIME)
        self._scored = windows.trust[POSE_STRIDE::POSE_STRIDE].copy()
        self._scored[:_UNSETTLED] = 0.0
        if arm.gripper is not None:
            # What the jaw holds is unknown, so it counts only in windows where it keeps up.
            lag = np.abs(windows.goal - windows.position)[..., arm.gripper]
            self._scored[..., arm.gripper] *= np.median(lag, axis=0) < 0.02

    def profile(self, point: Array) -> Profile:
        return self._with_links(
            replace(self._start, servos=self._servos(self._logs(point))), point[self._split :]
        )

    def errors(self, points: list[Array]) -> Array:
        links = np.array([point[self._split :] for point in points])
        return self._replay(np.array([self._logs(point) for point in points]), links)

    def mean(self, error: Array) -> Array:
        """Return each joint's mean error over the motion that counts [rad]."""
        return (np.abs(error) * self._scored).sum(axis=(0, 1)) / (
            self._scored.sum(axis=(0, 1)) + 1e-9
        )

    def disagreement(self, error: Array) -> float:
        """Return the share of the misfit that a few shared parameters a recording would remove."""
        count, removed = len(_SERVO_PRIORS), 0.0
        chosen = [*(list(_SERVO_PRIORS).index(name) for name in _OF_AN_ARM), count + 1]
        root = np.sqrt(self._robust_weight(error))
        slopes = np.moveaxis(self._slopes[:, chosen], 1, -1) * root[..., None]
        for source in np.unique(self._windows.source):
            own = self._windows.source == source
            if _LEAST_WINDOWS <= own.sum() < len(own):
                terms, target = (
                    slopes[:, own].reshape(-1, len(chosen)),
                    (error * root)[:, own].ravel(),
                )
                removed += np.square(terms @ np.linalg.lstsq(terms, target, rcond=None)[0]).sum()
        return removed / (np.square(error * root).sum() + 1e-12)

    def rescale(self, error: Array) -> None:
        """Trust the recordings more as the replay comes closer to them."""
        worst = self.mean(error)[self._arm.arm_joints].max()
        self._typical = float(np.clip(2 * worst, *_TYPICAL_ERROR))

    def cost(self, point: Array, error: Array) -> float:
        misfit = 2 * np.log1p((error / self._typical) ** 2 / 3) * self._weight * self._scored
        return float(misfit.sum() + point @ point / 2)

    def normal_equations(self, point: Array, error: Array) -> tuple[Array, Array]:
        """Joints are independent, so one replay nudges a parameter in all of them."""
        count, link_count = len(_SERVO_PRIORS), len(self._load_slopes)
        nudges = np.eye(count + link_count)
        logs = self._logs(point) + _NUDGE * nudges[:, :count, None]
        links = point[self._split :] + _LINK_NUDGE * nudges[:, count:]
        slopes = self._replay(logs, links) - error[:, None]
        slopes /= np.r_[[_NUDGE] * count, [_LINK_NUDGE] * link_count][:, None, None]
        self._slopes, weight = slopes, self._robust_weight(error)
        hessian, gradient = np.eye(self.size), point.copy()
        for joint in range(error.shape[-1]):
            chain = np.zeros((count + link_count, self.size))
            chain[:count, : self._split] = self._spread[:, joint]
            chain[count:, self._split :] = np.eye(link_count)
            slope = np.moveaxis(slopes[..., joint], 1, 0).reshape(len(chain), -1)
            weighted = slope * weight[..., joint].ravel()
            hessian += chain.T @ (weighted @ slope.T) @ chain
            gradient += chain.T @ (weighted @ error[..., joint].ravel())
        return hessian, gradient

    def _robust_weight(self, error: Array) -> Array:
        return 4 * self._weight * self._scored / (3 * self._typical**2 + error**2)

    def _logs(self, point: Array) -> Array:
        return self._spread @ point[: self._split]

    def _servos(self, logs: Array) -> ServoParameters:
        changed = {}
        for name, log in zip(_SERVO_PRIORS, logs, strict=True):
            value = getattr(self._start.servos, name)
            value = value + _UNITS[name] * log if name in _UNITS else value * np.exp(log)
            changed[name] = np.clip(value, *_BOUNDS[name])
        return replace(self._start.servos, **changed)

    def _replay(self, logs: Array, links: Array) -> Array:
        servos = servo_records(self._servos(np.moveaxis(logs, 0, 1)), self._arm.servo)
        load = self._load[:, None] + np.moveaxis(np.tensordot(links, self._load_slopes, 1), 0, 1)
        return replay_error(self._windows, servos, load, self._inertia)

    def _with_links(self, profile: Profile, links: Array) -> Profile:
        """The links' unknowns are mass scale, tool mass, tool moment and zero offsets."""
        mass = profile.tool_mass + _TOOL_MASS_PRIOR * links[1]
        moment = np.array(profile.tool_moment) + _TOOL_MOMENT_PRIOR * links[2:5]
        zero = profile.servos.zero_offset.copy()
        zero[self._arm.arm_joints] += _ZERO_PRIOR * links[5:]
        return replace(
            profile,
            servos=replace(profile.servos, zero_offset=zero),
            mass_scale=profile.mass_scale + _MASS_SCALE_PRIOR * links[0],
            tool_mass=mass,
            tool_moment=tuple(moment),
        )

    def _link_loads(self, profile: Profile) -> Array:
        body = RigidBody(self._arm, profile)
        return link_loads(self._windows, body, self._inertia, self._arm.servo.senses_torque)
