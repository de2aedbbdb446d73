"""How probable each kind and size of fault is in one joint, given the blocks so far.

    belief ← blurred(belief)^(1−r) · prior^r · exp(limited log likelihood ratio)

Each joint has one distribution over (signature, size), given what is believed of the others.
"""

import math

import numpy as np

from neural_actuator_ros.physics.compiling import Record, jitable, record
from neural_actuator_ros.sensing.health.signatures import KINDS, SIGNATURES
from neural_actuator_ros.sensing.health.tool_force import NO_FORCE, STORIES, gram, log_likelihood

# Friction and stiffness are in tolerances (per radian), weakness is a share, and slip in radians.
_FRICTIONS = np.r_[-4, -2.8, -2, -1.4, np.arange(-4, 6) / 4, 1.6, 2.1, 2.8, 3.7, 5, 7, 10]
_SIZES = {
    "friction": _FRICTIONS,
    "weakness": np.geomspace(0.1, 2.5, 13),
    "stiffness": np.geomspace(1.5, 25.0, 11),
    "slip": np.geomspace(0.15, 1.2, 8),
}
SIGNATURE = np.concatenate([[index] * len(_SIZES[kind]) for index, kind in enumerate(KINDS)])
"""Each hypothesis's index in `KINDS`."""
HYPOTHESES = len(SIGNATURE)

_HEALTHY_SPREAD = 0.07  # tolerances by which a sound joint's friction wanders
_FAULT_PRIOR = 2.5e-3  # of each kind
_MIMIC_SHARE = 0.08  # of that, for the kinds that a steady force on the tool resembles
_RENEWAL = 0.035  # share of the belief that a block of motion returns to the prior
_BLOCK_EVIDENCE = 3.4  # the most nats for a fault from one block, so that no single event makes one
_ONE_WAY = 6.4  # the most nats by which one direction's evidence may lead the other's
_REFUTATION = 11.0  # the most nats against one, from one block
_CLEAR = 1.5  # tolerances that make "clearly more" friction
# Nats for explaining a block with no force at all, to the kinds that no steady force mimics.
_FREE_BONUS = np.array([{"friction": 5.6, "weakness": 5.0}.get(kind, 0.0) for kind in KINDS])
_BLUR = 0.03  # share that moves to each neighbouring size in a block

_EACH = (float, HYPOTHESES)
BELIEF = record(
    size=_EACH,
    prior=_EACH,
    probability=_EACH,
    blur_up=_EACH,
    blur_down=_EACH,
    imbalance=_EACH,  # by how much the evidence of upward motion leads [nats]
    evidence=_EACH,
    log_likelihood=(float, (STORIES, HYPOTHESES)),
    certainty=float,  # the evidence [nats] that there is not clearly more friction than believed
    allowance=(float, SIGNATURES),  # the size of each that the tool's load could mimic
)


def start_belief(belief: Record, tolerance: float, kinds: tuple[str, ...]) -> None:
    """Set the prior of a joint in which only these kinds of fault can be told."""
    kind, size = np.array(KINDS)[SIGNATURE], np.concatenate([_SIZES[kind] for kind in KINDS])
    belief["size"] = size * np.where((kind == "friction") | (kind == "stiffness"), tolerance, 1)
    healthy = np.exp(-np.abs(size) / _HEALTHY_SPREAD) * (kind == "friction")
    faulty = _FAULT_PRIOR * np.where(np.isin(kind, ("stiffness", "slip")), _MIMIC_SHARE, 1.0)
    prior = faulty / np.equal.outer(kind, kind).sum(axis=0) + healthy / healthy.sum()
    # Metropolis moves between sizes, which leave the prior as it is.
    blur, ratio = _BLUR * (np.diff(SIGNATURE) == 0), prior[1:] / prior[:-1]
    belief["blur_up"][:-1] = blur * np.minimum(ratio, 1)
    belief["blur_down"][1:] = blur * np.minimum(1 / ratio, 1)
    prior *= np.isin(kind, kinds)
    belief["prior"] = belief["probability"] = prior / prior.sum()


@jitable
def weigh_hypotheses(belief: Record, tool: Record, mix: Record, first: int) -> None:
    """Set the log likelihoods, less the most probable one's. Its columns start at `first`."""
    highest, likeliest = -math.inf, 0
    for index in range(STORIES):
        story = tool.stories[index]
        base = story.misfit  # without this joint's own believed faults
        for i in range(first, first + SIGNATURES):
            base -= 2 * mix[i] * story.pulled[i]
            for j in range(first, first + SIGNATURES):
                base += mix[i] * gram(story, i, j) * mix[j]
        kind, slope, curvature = -1, 0.0, 0.0
        for h in range(HYPOTHESES):
            if not belief.prior[h]:
                continue
            if SIGNATURE[h] != kind:
                kind = SIGNATURE[h]
                column = first + kind
                slope, curvature = story.pulled[column], gram(story, column, column)
                for j in range(first, first + SIGNATURES):
                    slope -= gram(story, column, j) * mix[j]
                # What a load could mimic is no reason to change the belief.
                allowed = curvature * belief.allowance[kind]
                slope -= min(max(slope + curvature * mix[column], -allowed), allowed)
            misfit = base + belief.size[h] * (belief.size[h] * curvature - 2 * slope)
            value = log_likelihood(tool, story, misfit) + _FREE_BONUS[kind] * (index == NO_FORCE)
            belief.log_likelihood[index, h], highest = value, max(highest, value)
    for h in range(HYPOTHESES):
        total = 1e-300
        for index in range(STORIES if belief.prior[h] else 0):
            total += math.exp(belief.log_likelihood[index, h] - highest)
        belief.evidence[h] = math.log(total)
        likeliest = h if belief.probability[h] > belief.probability[likeliest] else likeliest
    reference = belief.evidence[likeliest]
    for h in range(HYPOTHESES):
        belief.evidence[h] = max(belief.evidence[h] - reference, -_REFUTATION) * (
            belief.prior[h] > 0
        )


@jitable
def update_belief(belief: Record, activity: float, drift: float, friction: float) -> None:
    """Take a block's evidence.

    Args:
        activity: How much it counts, in 0...1.
        drift: The share of the joint's motion that went up, less that which went down.
        friction: The added friction that is believed so far, in tolerances.
    """
    evidence, probability, renewal = belief.evidence, belief.probability, _RENEWAL * activity
    best = _BLOCK_EVIDENCE
    for h in range(HYPOTHESES):
        best = max(best, evidence[h] * activity)
    for h in range(HYPOTHESES):
        support = max(evidence[h], 0.0) * activity * _BLOCK_EVIDENCE / best
        refutation, imbalance = min(evidence[h], 0.0) * activity, belief.imbalance[h]
        # A push could explain what is seen in one direction, so the other must bear it out.
        support = min(support, (_ONE_WAY - imbalance * np.sign(drift)) / (abs(drift) + 1e-9))
        kept = max(abs(imbalance) * (1 - renewal) + refutation, 0.0)
        belief.imbalance[h] = math.copysign(kept, imbalance) + support * drift
        evidence[h] = support + refutation
    beyond = 0
    while beyond < len(_FRICTIONS) - 1 and _FRICTIONS[beyond] < friction + _CLEAR:
        beyond += 1
    belief.certainty = max(belief.certainty + min(-evidence[beyond], _BLOCK_EVIDENCE), 0.0)

    total = inflow = 0.0
    for h in range(HYPOTHESES):
        above = min(h + 1, HYPOTHESES - 1)
        outflow = probability[h] * belief.blur_up[h]
        outflow -= probability[above] * belief.blur_down[above] * (above > h)
        blurred, inflow = probability[h] + activity * (inflow - outflow), outflow
        if belief.prior[h]:
            probability[h] = blurred * math.exp(
                renewal * math.log(belief.prior[h] / blurred) + evidence[h]
            )
        total += probability[h]
    for h in range(HYPOTHESES):
        # The floor lets a fault that starts late, or one that ends, be found as fast as any.
        probability[h] = max(probability[h] / total, min(belief.prior[h], _FAULT_PRIOR / 10))
