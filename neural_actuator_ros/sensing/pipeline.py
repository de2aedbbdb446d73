"""The estimator's compiled core, from a frame's checks to its result."""

import math

from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.physics.compiling import Record, compiled, jitable, record
from neural_actuator_ros.physics.spatial import apply, dot, matrix, vector
from neural_actuator_ros.sensing.contact import contact_probability, contact_state
from neural_actuator_ros.sensing.force_filter import FILTER, update_filter
from neural_actuator_ros.sensing.frame_check import READINGS, Problem, breaks_history, check_frame
from neural_actuator_ros.sensing.health.block import sample_mechanics
from neural_actuator_ros.sensing.health.condition import HEALTH, interrupt_health, judge_block
from neural_actuator_ros.sensing.mechanics import MECHANICS, update_mechanics

STATE = record(
    frame=READINGS,
    last=READINGS,
    mechanics=MECHANICS,
    health=HEALTH,
    filters=bool,  # false where the force comes from another model
    filter=FILTER,
    in_contact=bool,
)

# A result is a row of numbers, which ends with each joint's actuator torque, each one's external
# torque, and each one's condition.
PROBLEM, DETAIL, PROBABILITY, IN_CONTACT, GRIP = range(5)
FORCE, FORCE_IN_TOOL, SIGMA, JOINTS = range(5, 15, 3)


@compiled
def run(
    states: Record,
    time: Array,
    position: Array,
    goal: Array,
    duty: Array,
    voltage: Array,
    effort: Array,
    powered: Mask,
    results: Array,
    trace: Record,
) -> None:
    """Take frames whose channels are flattened, or empty if missing, and fill in their results.

    `trace`, unless empty, gets each usable frame's `JOINT` records. With no frame, it only judges a
    block of motion that is waiting.
    """
    state = states[0]  # An array is handed over a hundred times faster than a record.
    m, frame, health = state.mechanics, state.frame, state.health
    count = m.chain.count
    width = JOINTS + 3 * count
    for row in range(len(time) + 1):
        # Not in the frame that filled it, whose estimate is awaited.
        if health.sampler.full and (row < len(time) or not len(time)):
            judge_block(health, m)
        if row == len(time):
            return
        frame.time, frame.limp = time[row], 0
        for i in range(count):
            at = row * count + i
            frame.position[i] = position[at]
            frame.goal[i] = goal[at] if len(goal) else math.nan
            frame.duty[i] = duty[at] if len(duty) else math.nan
            frame.voltage[i] = voltage[at] if len(voltage) else math.nan
            frame.effort[i] = effort[at] if len(effort) and m.servos[i].senses_torque else math.nan
            frame.limp |= (len(powered) > 0 and not powered[at]) << i
        result = results[row * width : (row + 1) * width]
        for column in range(width):
            result[column] = math.nan

        problem, result[DETAIL] = check_frame(frame, state.last, count, m.arm_joints)
        if problem == Problem.NONE:
            state.last.time = frame.time
            update_mechanics(m, frame)
            # A torque sensor sits after the gears, and shows nothing of them.
            if not m.servos[0].senses_torque:
                sample_mechanics(health.sampler, m)
            if state.filters:
                update_filter(state.filter, m, health.doubt)
                problem = _take_filtered(state, result)
            for i in range(count):
                state.last.position[i] = frame.position[i]
                if len(trace):
                    trace[row * count + i] = m.joints[i]
        result[PROBLEM], result[IN_CONTACT] = problem.value, 0.0
        if problem == Problem.NONE:
            complete(state, result)
        elif breaks_history(problem.value):
            forget(state)


@compiled
def forget(state: Record) -> None:
    """Mark that the next frame does not follow on from the last."""
    state.last.time = state.mechanics.time = math.nan
    state.filter.started = state.in_contact = False
    interrupt_health(state.health)


@compiled
def complete(state: Record, result: Array) -> None:
    """Derive the rest of a result from its force, contact probability and external torques."""
    m, force = state.mechanics, vector(result[FORCE:])
    count = m.chain.count
    if not math.isnan(result[PROBABILITY]):
        state.in_contact = contact_state(result[PROBABILITY], state.in_contact)
    result[IN_CONTACT] = state.in_contact
    in_tool = apply(matrix(m.tool_axes), force)
    result[FORCE_IN_TOOL], result[FORCE_IN_TOOL + 1], result[FORCE_IN_TOOL + 2] = in_tool
    if m.arm_joints < count:  # The least torque with which something resists the closing jaw.
        result[GRIP] = result[JOINTS + 2 * count - 1] = max(m.joints[m.arm_joints].least, 0.0)
    for i in range(count):
        result[JOINTS + i] = m.joints[i].links - result[JOINTS + count + i]
        result[JOINTS + 2 * count + i] = state.health.score[i]


@jitable
def _take_filtered(state: Record, result: Array) -> Problem:
    m, f = state.mechanics, state.filter
    force = vector(f.force)
    size = math.sqrt(dot(force, force))
    if not math.isfinite(size):
        return Problem.NO_FORCE
    result[PROBABILITY] = f.loaded * contact_probability(size)
    for axis in range(3):
        result[FORCE + axis], result[SIGMA + axis] = force[axis], f.sigma[axis]
    for i in range(m.chain.count):
        # A twist, or a touch away from the tool, shows in joints without fitting any force.
        joint, margin = m.joints[i], 2 * f.quick[i]
        torque = dot(force, vector(joint.jacobian))
        torque = min(max(torque, joint.least - margin), joint.most + margin)
        result[JOINTS + m.chain.count + i] = torque
    return Problem.NONE
