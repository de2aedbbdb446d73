"""Each motor's condition, from what the profile and a force on the tool cannot explain."""

import math

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.physics.compiling import MAX_JOINTS, Record, jitable, record
from neural_actuator_ros.physics.model import load_chain
from neural_actuator_ros.physics.spatial import dot, vector
from neural_actuator_ros.sensing.health import belief as beliefs
from neural_actuator_ros.sensing.health import signatures, tool_force
from neural_actuator_ros.sensing.health.backlash import BACKLASH, forget_motion, update_backlash
from neural_actuator_ros.sensing.health.belief import HYPOTHESES, SIGNATURE
from neural_actuator_ros.sensing.health.block import BLOCK, SAMPLER, moves, screen_block
from neural_actuator_ros.sensing.health.shared_friction import SHARED_FRICTION, take_off_shared
from neural_actuator_ros.sensing.health.signatures import FRICTION, KINDS, SIGNATURES, WEAKNESS
from neural_actuator_ros.sensing.health.tolerances import tolerances

FAULTY = 0.5
"""The condition under which a motor is flagged."""
PLAY_TOLERANCE = 0.025  # rad above the baseline

_RECOVERED = 0.75
_MISFIT, _FIT = 1.2, 0.7  # tolerances
# Tolerances that each kind must reach. One that resembles an unknown tool needs more.
_MARGINS = np.array([1.5 if kind == "stiffness" else 1.0 for kind in KINDS])
_ASSESSED, _ACQUAINTED = 5.0, 18.0  # nats of a belief's `certainty`
# Tolerances of friction that make a fault. Only other joints tell one from a cold day.
AMONG_OTHERS, _ALONE = 0.63, 1.0
_WANDER = 0.15  # of the effort of moving; the least friction that makes a fault
_WARM = 0.35  # the added effort that heat and a late goal may explain, however fast the joint
_STRANGER = 1.5  # tolerances by which friction must grow under a profile from another arm
_MEMORY = 0.1  # share of the running averages that a block of motion renews
_TOUCH = 1.5  # N at the tool, from which a late turn says nothing about backlash
_LEAST_STROKE = 0.06  # rad in a block
_FULL_BLOCK = 4  # samples of motion
# Free motion shows neither how friction grows under a load, nor where a load will act.
_LOAD_FRICTION_ERROR = 0.2
_LEVER_ERROR = 0.03  # m
_SUSPECT = 0.8  # of the severity that counts as a fault
_EARLY = 0.15  # probability of a fault at which half its torque is in doubt

_MOTOR = record(
    belief=beliefs.BELIEF,
    backlash=BACKLASH,
    usual_play=float,
    activity=float,  # how much the last block counts, in 0...1
    drift=float,
    seen=float,  # the weight of the running averages
    effort=float,  # the friction, dry and viscous, that the profile expects of late [N·m]
    stroke=float,
    squares=(float, (MAX_JOINTS, SIGNATURES)),  # of each faulty joint's signatures in this one
    severity=(float, HYPOTHESES),
    assessed=bool,
    friction=float,  # beyond the profile's usual one [N·m], whatever its cause
    first_friction=float,
    first_strength=float,  # the stall torque that had been learned by then [N·m]
    has_baseline=bool,
    wear=float,  # what the profile has taken in since the arm's baseline [N·m]
    growth=float,  # since the baseline, beyond what the other joints share [N·m]
    misfit=float,  # how far it is from the profile, in tolerances; negative if it runs freer
    flagged=bool,
    off=bool,  # whether the profile does not fit it
)
_ROW = (float, MAX_JOINTS)
HEALTH = record(
    identified=bool,
    sampler=SAMPLER,
    blocks=int,
    block=BLOCK,  # the last that was judged
    shared=SHARED_FRICTION,
    slopes=signatures.GRAVITY_SLOPES,
    tool=tool_force.TOOL_FORCE,
    mix=(float, tool_force.COLUMNS),  # of the columns, that the believed faults leave unexplained
    motors=(_MOTOR, MAX_JOINTS),
    tolerance=_ROW,  # the added torque that counts as a fault [N·m]
    usual_friction=_ROW,
    usual_speed=_ROW,  # the fastest that the baseline covers [rad/s]
    score=_ROW,  # 1 is healthy, 0.5 a fault at the tolerance, and NaN not yet assessed
    doubt=_ROW,  # the torque error that suspected faults cause [N·m]
)


def start_health(health: Record, arm: ArmType, profile: Profile) -> None:
    count, baseline, allowed = len(arm.joints), profile.baseline, tolerances(arm, profile)
    tolerance, chain = allowed.torque, load_chain(arm, profile)
    health["identified"], health["score"] = profile.identified, np.nan
    health["tolerance"][:count] = tolerance
    health["usual_friction"][:count] = baseline.get("friction", 0.0)
    speed = baseline.get("speed", 0.0)
    health["usual_speed"][:count] = np.where(allowed.has_baseline & (speed > 0), speed, np.inf)
    slopes, motors = health["slopes"], health["motors"][:count]
    slopes["chain"], slopes["pose"], slopes["home"][:count] = chain, np.inf, arm.home
    motors["usual_play"], motors["seen"] = baseline.get("play", 0.0), 1e-9
    motors["friction"] = motors["first_friction"] = motors["backlash"]["play"] = np.nan
    motors["wear"], motors["growth"] = allowed.wear, np.nan
    motors["has_baseline"] = allowed.has_baseline
    for index, motor in enumerate(motors):
        # The jaw is judged only while it opens, when all kinds look alike.
        told_apart = profile.identified and index != arm.gripper
        beliefs.start_belief(motor["belief"], tolerance[index], KINDS if told_apart else KINDS[:1])


@jitable
def soundness(severity: Record) -> Record:
    return 1 / (1 + np.fmax(severity, 0.0) ** 4)


@jitable
def interrupt_health(health: Record) -> None:
    """Mark that the next frame does not follow on from the last."""
    health.sampler.due, health.sampler.full = math.nan, False
    tool_force.forget_force(health.tool)
    for motor in health.motors:
        forget_motion(motor.backlash)


@jitable
def judge_block(health: Record, m: Record) -> None:
    """Empty the sampler's full block into the beliefs, the scores and the doubts."""
    health.block, health.blocks = health.sampler.block, health.blocks + 1
    health.sampler.full, health.sampler.block.count = False, 0
    block, tool, count, busy = health.block, health.tool, m.chain.count, False
    screen_block(block, count, health.usual_friction, health.usual_speed)
    if health.identified:
        take_off_shared(health.shared, block, m.arm_joints, health.tolerance)
    touched = max(abs(tool.force[0]), abs(tool.force[1]), abs(tool.force[2])) >= _TOUCH
    for i in range(count):
        if health.identified and not touched:
            update_backlash(health.motors[i].backlash, block, i, m.servos[i].viscous)
        else:
            forget_motion(health.motors[i].backlash)
        for row in range(block.count):
            busy |= moves(block.samples[row, i])
    if not busy:
        return
    signatures.update_slopes(health.slopes, block, m)
    for i in range(count):
        _average(health, i, count)
    tool_force.weigh_block(tool, block, health.slopes, health.tolerance)
    tool_force.settle_force(tool, health.mix, count * SIGNATURES + 1)
    _allow_for_load(health, count)
    for i in range(count):
        motor, friction = health.motors[i], -health.mix[i * SIGNATURES] / health.tolerance[i]
        if motor.activity:
            beliefs.weigh_hypotheses(motor.belief, tool, health.mix, i * SIGNATURES)
        beliefs.update_belief(motor.belief, motor.activity, motor.drift, friction)
        health.doubt[i] = 0.0
    for i in range(count):
        _conclude(health, i, count)
    for i in range(count):
        _score(health, i, m.servos[i].stall_torque)


@jitable
def _average(health: Record, i: int, count: int) -> None:
    """Renew a joint's running averages, and its part of the believed mix."""
    motor, block = health.motors[i], health.block
    moving, heading, lowest, highest = 0, 0.0, math.inf, -math.inf
    for row in range(block.count):
        sample = block.samples[row, i]
        moving, heading = moving + moves(sample), heading + sample.heading * sample.trusted
        lowest, highest = min(lowest, sample.position), max(highest, sample.position)
    motor.activity, motor.drift = min(moving / _FULL_BLOCK, 1.0), heading / max(moving, 1)
    renewal = _MEMORY * motor.activity
    motor.seen += renewal * (1 - motor.seen)
    motor.stroke += renewal * (highest - lowest - motor.stroke)
    weight = renewal / motor.seen / max(moving, 1)
    kept = 1 - weight * moving
    motor.effort *= kept
    for faulty in range(count):
        for kind in range(SIGNATURES):
            motor.squares[faulty, kind] *= kept
    for row in range(block.count):
        sample = block.samples[row, i]
        motor.effort += weight * sample.effort * moves(sample)
        for faulty in range(count * moves(sample)):
            for kind in range(SIGNATURES):
                effect = signatures.signature(health.slopes, sample, i, faulty, kind)
                motor.squares[faulty, kind] += weight * effect * effect
    for kind in range(SIGNATURES):
        health.mix[i * SIGNATURES + kind] = 0.0
    for h in range(HYPOTHESES):
        believed = motor.belief.probability[h] * motor.belief.size[h]
        health.mix[i * SIGNATURES + SIGNATURE[h]] -= believed
    health.mix[count * SIGNATURES] = 1.0


@jitable
def _allow_for_load(health: Record, count: int) -> None:
    force, block = vector(health.tool.force), health.block
    misplaced = _LEVER_ERROR * math.sqrt(dot(force, force))
    for i in range(count):
        torque = 0.0
        for row in range(block.count):
            torque += abs(dot(force, vector(block.samples[row, i].jacobian))) / block.count
        for faulty in range(count):
            allowance = health.motors[faulty].belief.allowance
            for kind in range(SIGNATURES):
                error = _LOAD_FRICTION_ERROR * torque + misplaced * (kind > WEAKNESS)
                size = error / (math.sqrt(health.motors[i].squares[faulty, kind]) + 1e-6)
                allowance[kind] = min(allowance[kind], size) if i else size


@jitable
def _conclude(health: Record, i: int, count: int) -> None:
    motor, tolerance = health.motors[i], health.tolerance[i]
    belief, severity = motor.belief, motor.severity
    kind, worst, misfit, friction, chance = -1, 0.0, 0.0, 0.0, 0.0
    for h in range(HYPOTHESES):
        if SIGNATURE[h] != kind:
            kind, worst = SIGNATURE[h], 0.0
            for shown in range(count):
                reach = math.sqrt(health.motors[shown].squares[i, kind])
                worst = max(worst, reach / health.tolerance[shown] / _MARGINS[kind])
            # A weak motor counts by the effort that it adds to moving, as friction does.
            worst = min(motor.effort / tolerance, 1 / _WARM) if kind == WEAKNESS else worst
        severity[h], probability = belief.size[h] * worst, belief.probability[h]
        misfit, chance = (
            misfit + probability * severity[h],
            chance + probability * (severity[h] > 1),
        )
        per_size = motor.effort if kind == WEAKNESS else 1.0 if kind == FRICTION else 0.0
        friction += probability * belief.size[h] * per_size
    # A shaft that only rocks in its play seems to run free.
    motor.misfit = misfit * (misfit > 0 or motor.stroke > _LEAST_STROKE * motor.seen)
    motor.assessed |= belief.certainty >= _ASSESSED or motor.misfit > _SUSPECT
    motor.friction = friction if motor.assessed else math.nan
    # A sound joint runs freer when it is warm, so that takes more.
    motor.off = max(motor.misfit, -0.7 * motor.misfit) > (_FIT if motor.off else _MISFIT)

    # The force becomes doubtful long before the fault is certain.
    alarm = chance / (chance * chance + _EARLY**2)
    health.doubt[i] += motor.backlash.pulse * (added_play(motor) > _SUSPECT)
    for h in range(HYPOTHESES):
        for shown in range(count * (severity[h] > 1)):
            reach = math.sqrt(health.motors[shown].squares[i, SIGNATURE[h]])
            health.doubt[shown] += reach * belief.probability[h] * belief.size[h] * alarm


@jitable
def added_play(motor: Record) -> Record:
    """Return the play beyond the baseline's, in tolerances; NaN before a few turns."""
    return (motor.backlash.play - motor.usual_play) / PLAY_TOLERANCE


@jitable
def _score(health: Record, i: int, strength: float) -> None:
    """Restate each hypothesis's severity against the baseline, and sum up the condition."""
    motor, tolerance = health.motors[i], health.tolerance[i]
    belief, severity, known = motor.belief, motor.severity, motor.assessed
    if motor.has_baseline:
        usual = -motor.wear
        allowed = tolerance * (_ALONE + (AMONG_OTHERS - _ALONE) * health.shared.trust[i])
        allowed = max(allowed, _WANDER * motor.effort)
    else:
        # Sound arms differ by as much as a fault does. So without a baseline only growth in this
        # run counts, and nothing shows that a joint is sound.
        if math.isnan(motor.first_friction) and belief.certainty >= _ACQUAINTED:
            motor.first_friction, motor.first_strength = motor.friction, strength
        usual = motor.first_friction
        # Learning the arm's strength rescales every torque, which is no growth.
        rescaled = abs(1 - motor.first_strength / strength) * motor.effort
        allowed = _STRANGER * tolerance + abs(usual) / 2 + rescaled
        known &= motor.friction - usual > _SUSPECT * allowed
    motor.growth, healthy = motor.friction - usual, 0.0
    for h in range(HYPOTHESES):
        if SIGNATURE[h] == FRICTION:
            severity[h] = (belief.size[h] - usual) / allowed
        elif not motor.has_baseline:
            severity[h] = 0.0
        healthy += belief.probability[h] * soundness(severity[h])
    if motor.has_baseline:
        healthy = min(healthy, soundness(added_play(motor)))
    health.score[i] = healthy if known else math.nan
    motor.flagged = health.score[i] < (_RECOVERED if motor.flagged else FAULTY)
