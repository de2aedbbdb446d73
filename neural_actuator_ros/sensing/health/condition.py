"""Each motor's condition, from what the profile and a force on the tool cannot explain."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.sensing.health.backlash import Backlash
from neural_actuator_ros.sensing.health.belief import Belief
from neural_actuator_ros.sensing.health.block import Block
from neural_actuator_ros.sensing.health.signatures import KINDS, Signatures
from neural_actuator_ros.sensing.health.tool_force import ToolForce, off_the_table

# These shares add up to a little more than a real, sound joint's friction wanders.
_TOLERANCE = 0.015  # of the stall torque
_GRAVITY_TOLERANCE = 0.05  # of the torque that the joint bears at home
_JAW_TOLERANCE = 2.5  # times that: a jaw is fast, and judged in one direction only
_SCATTERS = 2.5  # of the baseline's, if that is more
_PLAY_TOLERANCE = 0.025  # rad above the baseline
# Tolerances that each kind must reach. Those that resemble an unknown tool need more.
_MARGINS = {"friction": 1.0, "weakness": 1.0, "stiffness": 1.5, "slip": 1.0}
_ASSESSED, _ACQUAINTED = 5.0, 18.0  # nats of `Belief.certainty`
_STRANGER = 1.5  # tolerances by which friction must grow under a profile from another arm
_MEMORY = 0.1  # share of the running averages that a block of motion renews
_TOUCH = 1.5  # N at the tool, from which a late turn says nothing about backlash
_LEAST_STROKE = 0.06  # rad in a block
_FULL_BLOCK = 8  # samples of motion
# Free motion shows neither how friction grows under a load, nor where a load will act.
_LOAD_FRICTION_ERROR = 0.2
_LEVER_ERROR = 0.03  # m
_SUSPECT = 0.8  # of the severity that counts as a fault
_EARLY = 0.15  # probability of a fault at which half its torque is in doubt


@dataclass(frozen=True)
class Diagnosis:
    """The likeliest fault of one joint.

    Attributes:
        kind: friction, weakness, stiffness, slip or backlash.
        size: In N·m, a share of added effort, N·m/rad, rad and rad.
    """

    kind: str
    size: float


class Condition:
    """Judges blocks. Every attribute has one value a joint, and is replaced rather than changed.

    Attributes:
        score: 1 is healthy, 0.5 a fault at the tolerance, and NaN not yet assessed.
        tolerance: The added torque that counts as a fault [N·m].
        friction: Beyond the baseline's [N·m], whatever its cause.
        effort: The friction, dry and viscous, that the profile expects of late [N·m].
        misfit: How far each joint is from the profile, in tolerances; negative if it runs freer.
        doubt: The torque error that suspected faults cause [N·m].
    """

    def __init__(self, arm: ArmType, profile: Profile) -> None:
        joints, baseline = len(arm.joints), profile.baseline
        zeros = np.zeros(joints)
        self._identified = profile.identified
        self._signatures = Signatures(arm, profile)
        borne = np.abs(self._signatures.gravity(arm.home))
        least = _TOLERANCE * profile.servos.stall_torque + _GRAVITY_TOLERANCE * borne
        self.tolerance = np.maximum(least, _SCATTERS * baseline.get("scatter", zeros))
        if arm.gripper is not None:
            self.tolerance[arm.gripper] *= _JAW_TOLERANCE
        self._usual_friction = baseline.get("friction", zeros)
        self._most_play = baseline.get("play", zeros)
        self._force = ToolForce(self.tolerance)
        self._belief = Belief(arm, self.tolerance, KINDS if self._identified else ("friction",))
        self._backlash = Backlash(profile.servos.viscous)
        self._margin = np.array([_MARGINS[kind] for kind in KINDS])
        # The mean square of each signature, by the joint that shows it, its own joint and kind.
        self._squares, self._seen = np.zeros((joints, joints, len(KINDS))), np.full(joints, 1e-9)
        self._effort, self._assessed = zeros, np.zeros(joints, dtype=bool)
        self._stroke = zeros
        self._steady = np.isin(KINDS, ("stiffness", "slip"))
        self._severity = np.zeros_like(self._belief.size)
        self._first_friction = np.full(joints, np.nan)
        self.score = self.friction = self.effort = self._first_friction.copy()
        self.misfit = self.doubt = zeros

    def reset(self) -> None:
        """Mark that the next block does not follow on from the last."""
        self._force.reset()
        self._backlash.reset()

    def judge(self, block: Block) -> Iterator[None]:
        """Take a block in several steps, so that the caller can spread them over frames."""
        usual = block.heading * self._usual_friction
        block = off_the_table(replace(block, excess=block.excess - usual))
        if self._identified and np.abs(self._force.force).max() < _TOUCH:
            self._backlash.update(block)
        else:
            self._backlash.reset()
        moving = block.moving
        count = moving.sum(axis=0)
        if not count.any():
            return
        yield
        activity = np.minimum(count / _FULL_BLOCK, 1.0)
        signatures = self._signatures.of(block)
        self._average(block, signatures, activity)
        yield
        evidence = self._force.weigh(block, signatures)
        yield
        self._force.settle(evidence, self._belief.mix())
        drift = (block.heading * moving).sum(axis=0) / np.maximum(count, 1)
        self._belief.update(evidence, activity, drift, self._allowance(block))
        yield
        self._conclude()

    def diagnosis(self, joint: int) -> Diagnosis:
        belief = self._belief
        blame = belief.probability[joint] * (1 - _health(self._severity[joint]))
        if _health(self._play_severity()[joint]) < 1 - blame.sum():
            return Diagnosis("backlash", float(self.play[joint]))
        signature = int(np.bincount(belief.signature, blame).argmax())
        if not self._identified:
            return Diagnosis("friction", float(self.friction[joint] - self._first_friction[joint]))
        blame = blame * (belief.signature == signature) + 1e-300
        return Diagnosis(KINDS[signature], float(blame @ belief.size[joint] / blame.sum()))

    @property
    def play(self) -> Array:
        """The motion lost at a turn beyond the baseline's [rad], or NaN."""
        return self._backlash.play - self._most_play

    def _play_severity(self) -> Array:
        return np.fmax(self.play, 0.0) / _PLAY_TOLERANCE

    def _allowance(self, block: Block) -> Array:
        """Return the size of each (joint, signature) that the present load could mimic."""
        force = self._force.force
        torque = _LOAD_FRICTION_ERROR * np.abs(force @ block.jacobian).mean(axis=0)
        torque = torque[:, None] + _LEVER_ERROR * np.sqrt(force @ force) * self._steady
        return (torque[:, None] / (self._reach + 1e-6)).min(axis=0)

    def _average(self, block: Block, signatures: Array, activity: Array) -> None:
        moving, renewal = block.moving, _MEMORY * activity
        weight = moving * (renewal / np.maximum(moving.sum(axis=0), 1))
        self._seen = self._seen * (1 - renewal) + renewal
        self._effort = self._effort * (1 - renewal) + (weight * block.effort).sum(axis=0)
        stroke = block.position.max(axis=0) - block.position.min(axis=0)
        self._stroke = self._stroke * (1 - renewal) + renewal * stroke
        self._squares *= 1 - renewal[:, None, None]
        self._squares += np.einsum("si,sijk->ijk", weight, signatures * signatures)
        self._reach = np.sqrt(self._squares / self._seen[:, None, None])

    def _conclude(self) -> None:
        belief = self._belief
        probability, size = belief.probability, belief.size
        worst = (self._reach / self.tolerance[:, None, None]).max(axis=0) / self._margin
        self.effort = self._effort / self._seen
        # A weak motor counts by the effort that it adds to moving, as friction does.
        worst[:, 1] = self.effort / self.tolerance
        severity = size * worst[:, belief.signature]
        misfit = (probability * severity).sum(axis=1)
        # A shaft that only rocks in its play seems to run free.
        self.misfit = misfit * ((misfit > 0) | (self._stroke > _LEAST_STROKE * self._seen))
        self._assessed |= (belief.certainty >= _ASSESSED) | (self.misfit > _SUSPECT)
        assessed = np.where(self._assessed, 1.0, np.nan)
        per_size = np.where(belief.signature == 1, self.effort[:, None], belief.signature == 0)
        self.friction = (probability * size * per_size).sum(axis=1) * assessed

        suspected = probability * (severity > 1)
        chance = suspected.sum(axis=1, keepdims=True)
        # The force becomes doubtful long before the fault is certain.
        sizes = suspected * size * (chance / (chance * chance + _EARLY**2))
        play = self._play_severity()
        doubt = np.einsum("ijh,jh->i", self._reach[..., belief.signature], sizes)
        self.doubt = doubt + self._backlash.pulse * (play > _SUSPECT)

        if not self._identified:
            severity, known = self._growth(size)
            assessed *= known
        self._severity = severity
        healthy = (probability * _health(severity)).sum(axis=1)
        self.score = np.minimum(np.minimum(healthy, 1.0), _health(play)) * assessed

    def _growth(self, size: Array) -> tuple[Array, Array]:
        """Return severities against each joint's first friction, and NaN where nothing is known.

        Sound arms differ by as much as a fault does, so another arm's profile is no yardstick.
        """
        new = np.isnan(self._first_friction) & (self._belief.certainty >= _ACQUAINTED)
        first = self._first_friction = np.where(new, self.friction, self._first_friction)
        allowed = _STRANGER * self.tolerance + np.abs(first) / 2
        severity = np.nan_to_num((size - first[:, None]) / allowed[:, None])
        grown = (self.friction - first) / allowed > _SUSPECT
        return severity, np.where(grown | (np.abs(self.misfit) < _STRANGER), 1.0, np.nan)


def _health(severity: Array) -> Array:
    squared = np.maximum(severity, 0.0) ** 2
    return 1 / (1 + squared * squared)
