"""How probable each kind and size of fault is in each joint, given the blocks so far."""

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.sensing.health.signatures import KINDS
from neural_actuator_ros.sensing.health.tool_force import NO_FORCE, Evidence

# Friction and stiffness are in tolerances (per radian), weakness is a share, and slip in radians.
_SIZES = {
    "friction": np.array(
        [-4, -2.8, -2, -1.4, -0.9, -0.6, -0.3, 0, 0.3, 0.6, 0.85, 1.2, 1.6, 2.1, 2.8, 3.7, 5, 7, 10]
    ),
    "weakness": np.geomspace(0.1, 2.5, 13),
    "stiffness": np.geomspace(1.5, 25.0, 11),
    "slip": np.geomspace(0.15, 1.2, 8),
}
_HEALTHY_SPREAD = 0.22  # tolerances by which a sound joint's friction wanders
_FAULT_PRIOR = 2e-4  # of each kind
_RENEWAL = 0.03  # share of the belief that a block of motion returns to the prior
_BLOCK_EVIDENCE = 3.0  # the most nats for a fault from one block, so that no single event makes one
_ONE_WAY = 5.0  # the most nats by which one direction's evidence may lead the other's
_REFUTATION = 9.0  # the most nats against one, from one block
_CLEAR = 1.5  # tolerances that make "clearly more" friction
# Nats for explaining a block with no force at all, to the kinds that no steady force mimics.
_FREE_BONUS = {"friction": 4.0, "weakness": 3.6}
_BLUR = 0.03  # share that moves to each neighbouring size in a block


class Belief:
    """One distribution a joint over (signature, size), each given what is believed of the others.

    Attributes:
        signature: Each hypothesis's index in `KINDS`.
        size, probability: Of shape (joints, hypotheses).
        certainty: The evidence [nats] that each joint does not have clearly more friction than is
            believed.
    """

    def __init__(self, arm: ArmType, tolerance: Array, kinds: tuple[str, ...]) -> None:
        self.signature = np.concatenate([[i] * len(_SIZES[kind]) for i, kind in enumerate(KINDS)])
        kind = np.array(KINDS)[self.signature]
        size = np.concatenate([_SIZES[kind] for kind in KINDS])
        self.size = size * np.where(np.isin(kind, ("friction", "stiffness")), tolerance[:, None], 1)
        self._tolerance = tolerance
        self._members = np.equal.outer(self.signature, np.arange(len(KINDS))).astype(np.float64)

        prior = _FAULT_PRIOR / np.equal.outer(kind, kind).sum(axis=0) * np.isin(kind, kinds)
        healthy = np.exp(-np.abs(size) / _HEALTHY_SPREAD) * (kind == "friction")
        self._prior = np.tile(prior + healthy / healthy.sum(), (len(tolerance), 1))
        if arm.gripper is not None:
            # The jaw is judged only while it opens, when all kinds look alike.
            self._prior[arm.gripper] *= kind == "friction"
        self._prior /= self._prior.sum(axis=1, keepdims=True)
        self._bonus = np.array([_FREE_BONUS.get(name, 0.0) for name in kind])
        self._lean = np.zeros_like(self.size)
        self.probability = self._prior
        self.certainty = np.zeros(len(tolerance))
        self._frictions = len(_SIZES["friction"])

        near = np.eye(len(size), k=1) + np.eye(len(size), k=-1)
        near *= np.equal.outer(self.signature, self.signature)
        # Metropolis moves between sizes, which leave the prior as it is.
        weight = prior + healthy / healthy.sum() + 1e-300
        self._blur = _BLUR * near * np.minimum(weight / weight[:, None], 1.0)
        self._blur += np.diag(1 - self._blur.sum(axis=1))
        self._owner = np.repeat(np.eye(len(tolerance)), len(KINDS), axis=1)
        self._column = np.arange(len(tolerance))[:, None] * len(KINDS) + self.signature

    def mix(self) -> Array:
        """Return the mix of the evidence's columns that the believed faults leave unexplained."""
        return np.append(-((self.probability * self.size) @ self._members), 1.0)

    def update(self, evidence: Evidence, activity: Array, drift: Array, allowance: Array) -> None:
        """Take a block.

        Args:
            activity: How much it counts for each joint, in 0...1.
            drift: The share of each joint's motion that went up, less that which went down.
            allowance: The size of each (joint, signature) that the tool's load could mimic.
        """
        gain = self._log_ratio(evidence, allowance) * activity[:, None]
        gain = self._limited(gain, activity, drift[:, None])
        believed = (self.probability * self.size)[:, : self._frictions].sum(axis=1)
        beyond = _SIZES["friction"][:-1].searchsorted(believed / self._tolerance + _CLEAR)
        refuted = np.minimum(-gain[np.arange(len(gain)), beyond], _BLOCK_EVIDENCE)
        self.certainty = np.maximum(self.certainty + refuted, 0.0)

        weight = activity[:, None]
        renewal = _RENEWAL * weight
        belief = self.probability + weight * (self.probability @ self._blur - self.probability)
        belief = belief ** (1 - renewal) * self._prior**renewal * np.exp(gain)
        belief = belief / belief.sum(axis=1, keepdims=True)
        # The floor lets a fault that starts late, or one that ends, be found as fast as any.
        self.probability = np.maximum(belief, np.minimum(self._prior, _FAULT_PRIOR / 10))

    def _log_ratio(self, evidence: Evidence, allowance: Array) -> Array:
        """Return each hypothesis's log likelihood, less that of the most probable so far."""
        joints = np.arange(len(allowance))[:, None]
        mix = self.mix()
        others = np.tile(mix, (len(allowance), 1))
        others[:, :-1] *= 1 - self._owner
        pulled = others @ evidence.gram
        slope = pulled[:, joints, self._column]
        curvature = evidence.gram.diagonal(0, 1, 2)[:, self._column]
        misfit = (pulled * others).sum(axis=-1, keepdims=True)
        # What a load could mimic is no reason to change the belief.
        surprise = slope + curvature * mix[self._column]
        allowed = curvature * allowance[:, self.signature]
        slope -= np.minimum(np.maximum(surprise, -allowed), allowed)
        misfit = misfit + self.size * (self.size * curvature - 2 * slope)
        likelihood = evidence.log_likelihood(misfit)
        likelihood[NO_FORCE] += self._bonus
        likelihood = np.exp(likelihood - likelihood.max(axis=(0, 2), keepdims=True)).sum(axis=0)
        gain = np.log(likelihood + 1e-300)
        gain -= gain[joints, self.probability.argmax(axis=1)[:, None]]
        return np.maximum(gain, -_REFUTATION) * (self._prior > 0)

    def _limited(self, gain: Array, activity: Array, drift: Array) -> Array:
        best = np.maximum(gain.max(axis=1, keepdims=True), _BLOCK_EVIDENCE)
        won, lost = np.maximum(gain, 0.0) * (_BLOCK_EVIDENCE / best), np.minimum(gain, 0.0)
        # A push could explain what is seen in one direction, so the other must bear it out.
        won = np.minimum(won, (_ONE_WAY - self._lean * np.sign(drift)) / (np.abs(drift) + 1e-9))
        kept = np.maximum(np.abs(self._lean) * (1 - _RENEWAL * activity[:, None]) + lost, 0.0)
        self._lean = np.copysign(kept, self._lean) + won * drift
        return won + lost
