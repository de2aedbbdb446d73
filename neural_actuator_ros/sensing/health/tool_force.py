"""The force on the tool as a nuisance: what remains of a block's torques once it is allowed for.

    excess = Σ size·signature − leverage·Jᵀ·(force + ramp·r(t) + bump·b(t)) + joint errors + noise

Faults and forces both act linearly. So eliminating the nuisances from one Gram matrix gives the
likelihood of any fault of any size. The force may be as it was, a new weight or a new push, but it
is unlikely to change just when a joint turns round.
"""

import math

import numpy as np

from neural_actuator_ros.physics.compiling import MAX_JOINTS, Record, jitable, record
from neural_actuator_ros.physics.spatial import ZERO, add, apply, dot, inverse, matrix, vector
from neural_actuator_ros.sensing.health.block import moves
from neural_actuator_ros.sensing.health.signatures import SIGNATURES, signature

# Each story has its prior probability, and the spreads [N] of the force's ramp and bump and of its
# value at the block's end, each along x, y and z. The first story keeps the earlier force.
_PRIORS = np.array([0.90, 0.04, 0.03, 0.03])
_SPREADS = np.array(
    [
        (0.1, 0.1, 0.1, 0.05, 0.05, 0.05, math.inf, math.inf, math.inf),
        (0.1, 0.1, 0.1, 0.05, 0.05, 0.05, 0.1, 0.1, 0.1),
        (0.2, 0.2, 3.0, 0.1, 0.1, 2.0, 0.2, 0.2, 3.0),
        (4.0, 4.0, 4.0, 3.0, 3.0, 3.0, 4.0, 4.0, 4.0),
    ]
)
STORIES = len(_PRIORS)
NO_FORCE = 1
"""The index of the story in which nothing touches the tool."""

_START = 3.0  # N; spread of a force that is already there
_DRIFT = 0.1  # N from block to block
_DRIFT_SHARE = 0.1  # of the force
_NOISE = 0.4  # of the tolerance, in one sample
_MODEL_ERROR = 0.5  # of the tolerance, throughout a block
_FRICTION_ERROR = 0.63  # the same, of the part that turns round with the joint
_EFFORT_ERROR = 0.03  # of the friction that the profile expects
_LOAD_ERROR = 0.04  # of the motor's torque
_TAIL = 10.0  # degrees of freedom of the errors' Student distribution

# The unknowns are one joint's two errors, ramp, bump, force, the signatures, and the excess.
_RAMP, _BUMP, _FORCE, _FAULTS = 2, 5, 8, 11
COLUMNS = MAX_JOINTS * SIGNATURES + 1
_SQUARE = (float, (_FAULTS + COLUMNS,) * 2)
_STORY = record(
    gram=_SQUARE,  # its upper triangle
    log_weight=float,  # its prior, less the price of its freedom
    covariance=(float, (3, 3)),
    means=(float, (COLUMNS, 3)),  # the force that explains each column
    pulled=(float, COLUMNS),  # the Gram matrix times the believed mix of columns
    misfit=float,  # of that mix
    share=float,
    force=(float, 3),
)
TOOL_FORCE = record(
    gram=_SQUARE,
    row=(float, _FAULTS + COLUMNS),
    stories=(_STORY, STORIES),
    equations=int,  # how many samples of moving joints there were
    means=(float, (COLUMNS, 3)),
    covariance=(float, (3, 3)),
    force=(float, 3),  # what the believed faults leave to the tool, in base axes [N]
)


@jitable
def forget_force(tool: Record) -> None:
    for axis in range(3):
        tool.force[axis] = 0.0
        for column in range(COLUMNS):
            tool.means[column, axis] = 0.0
        for other in range(3):
            tool.covariance[axis, other] = _START**2 * (axis == other)


@jitable
def gram(story: Record, first: int, second: int) -> float:
    """Return an entry of the matrix G for which c·G·c is the misfit of a mix c of columns."""
    return story.gram[_FAULTS + min(first, second), _FAULTS + max(first, second)]


@jitable
def log_likelihood(tool: Record, story: Record, misfit: float) -> float:
    return story.log_weight - (_TAIL + tool.equations) / 2 * math.log(_TAIL + max(misfit, 0.0))


@jitable
def weigh_block(tool: Record, block: Record, slopes: Record, tolerance: Record) -> None:
    """Work out each story's Gram matrix."""
    joints = slopes.chain.count
    size, tool.equations = _FAULTS + joints * SIGNATURES + 1, 0
    for i in range(size):
        for j in range(i, size):
            tool.gram[i, j] = 0.0
    for joint in range(joints):
        tool.gram[0, 0] = tool.gram[1, 1] = 1.0
        for row in range(block.count):
            sample = block.samples[row, joint]
            if sample.trusted:
                tool.equations += moves(sample)
                _fill_row(tool.row, block, row, joint, slopes, tolerance[joint])
                _add_outer(tool.gram, tool.row, 0, size, 1.0)
        _eliminate(tool.gram, 0, _RAMP, size)
        for j in range(size):
            tool.gram[0, j] = tool.gram[1, j] = 0.0
    for index in range(STORIES):
        _tell_story(tool, index, size)


@jitable
def _fill_row(
    values: Record, block: Record, row: int, joint: int, slopes: Record, tolerance: float
) -> None:
    sample, joints = block.samples[row, joint], slopes.chain.count
    strain, before = _LOAD_ERROR * abs(sample.motor), 1 - row / (block.count - 1)
    # A stuck joint says the same throughout, so all its samples count as one.
    weight = 1 / math.sqrt((_NOISE * tolerance + strain) ** 2 + block.count * sample.leeway**2)
    values[0] = weight * (_MODEL_ERROR * tolerance + strain)
    rubbing = _FRICTION_ERROR * tolerance + _EFFORT_ERROR * sample.effort
    values[1] = weight * rubbing * sample.heading
    for axis in range(3):
        values[_FORCE + axis] = lever = -weight * sample.jacobian[axis] * sample.leverage
        values[_RAMP + axis], values[_BUMP + axis] = (
            lever * before,
            lever * 4 * before * (1 - before),
        )
    for faulty in range(joints):
        for kind in range(SIGNATURES):
            effect = signature(slopes, sample, joint, faulty, kind)
            values[_FAULTS + faulty * SIGNATURES + kind] = weight * effect
    values[_FAULTS + joints * SIGNATURES] = weight * sample.excess


@jitable
def _add_outer(square: Record, values: Record, start: int, size: int, scale: float) -> None:
    for i in range(start, size):
        factor = scale * values[i]
        if factor:
            for j in range(np.uintp(i), np.uintp(size)):  # Unsigned, so that it vectorises.
                square[i, j] += factor * values[j]


@jitable
def _eliminate(square: Record, start: int, stop: int, size: int) -> float:
    """Integrate out some unknowns. Return the logarithm of their block's determinant."""
    total = 0.0
    for pivot in range(start, stop):
        _add_outer(square, square[pivot], pivot + 1, size, -1 / square[pivot, pivot])
        total += math.log(square[pivot, pivot])
    return total


@jitable
def _tell_story(tool: Record, index: int, size: int) -> None:
    story, columns = tool.stories[index], size - _FAULTS
    square, freedom = story.gram, 0.0
    for i in range(_RAMP, size):
        for j in range(i, size):
            square[i, j] = tool.gram[i, j]
    for i in range(_FORCE if index == 0 else _FAULTS):
        if i >= _RAMP:
            square[i, i] += _SPREADS[index, i - _RAMP] ** -2
            freedom -= 2 * math.log(_SPREADS[index, i - _RAMP])
    if index == 0:
        held, determinant = inverse(matrix(tool.covariance))
        freedom -= math.log(determinant)
        for axis in range(3):
            for other in range(3):
                square[_FORCE + axis, _FORCE + other] += held[axis][other]
        for column in range(columns):
            pull = apply(held, vector(tool.means[column]))
            for axis in range(3):
                square[_FORCE + axis, _FAULTS + column] += pull[axis]
            for other in range(column, columns):
                square[_FAULTS + column, _FAULTS + other] += dot(pull, vector(tool.means[other]))
    freedom -= _eliminate(square, _RAMP, _FORCE, size)
    x, y, z = _FORCE, _FORCE + 1, _FORCE + 2
    xy, xz, yz = square[x, y], square[x, z], square[y, z]
    covariance = inverse(((square[x, x], xy, xz), (xy, square[y, y], yz), (xz, yz, square[z, z])))[
        0
    ]
    for axis in range(3):
        for other in range(3):
            story.covariance[axis, other] = covariance[axis][other]
        for column in range(_FAULTS, size):
            cross = square[x, column], square[y, column], square[z, column]
            story.means[column - _FAULTS, axis] = dot(covariance[axis], cross)
    freedom -= _eliminate(square, _FORCE, _FAULTS, size)
    story.log_weight = math.log(_PRIORS[index]) + freedom / 2


@jitable
def settle_force(tool: Record, mix: Record, columns: int) -> None:
    """Carry the force into the next block, given the mix of columns that is now believed."""
    for story in tool.stories:
        story.misfit, force = 0.0, ZERO
        for i in range(columns):
            story.pulled[i] = 0.0
            for j in range(columns):
                story.pulled[i] += gram(story, i, j) * mix[j]
            story.misfit += story.pulled[i] * mix[i]
            force = add(force, vector(story.means[i]), mix[i])
        story.force[0], story.force[1], story.force[2] = force
    # The narrower stories would wipe out forces that only other faults need.
    kept, new = tool.stories[0], tool.stories[STORIES - 1]
    odds = log_likelihood(tool, new, new.misfit) - log_likelihood(tool, kept, kept.misfit)
    kept.share = 1 / (1 + math.exp(odds))
    new.share = 1 - kept.share
    apart = add(vector(new.force), vector(kept.force), -1.0)
    force = add(vector(kept.force), apart, new.share)
    for axis in range(3):
        tool.force[axis] = force[axis]
        for i in range(columns):
            tool.means[i, axis] = kept.share * kept.means[i, axis] + new.share * new.means[i, axis]
        for other in range(3):
            value = kept.share * new.share * apart[axis] * apart[other]
            for story in (kept, new):  # A block that no story fits leaves the force vague.
                vague = max(story.misfit / (_TAIL + tool.equations), 1.0)
                value += story.share * vague * story.covariance[axis, other]
            tool.covariance[axis, other] = value
        tool.covariance[axis, axis] += _DRIFT**2 + _DRIFT_SHARE**2 * dot(force, force)
