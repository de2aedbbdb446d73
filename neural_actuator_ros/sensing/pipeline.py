"""The estimator's compiled core, from a frame's checks to its result."""

import math

from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.physics.compiling import Record, compiled, jitable, record
from neural_actuator_ros.physics.spatial import apply, dot, matrix, vector
from neural_actuator_ros.sensing.adaptation import WEAKNESS, prime
from neural_actuator_ros.sensing.contact import contact_state
from neural_actuator_ros.sensing.force_filter import FILTER, update_filter
from neural_actuator_ros.sensing.force_modes import MODES, SITE
from neural_actuator_ros.sensing.frame_check import (
    MAX_GAP,
    READINGS,
    Problem,
    breaks_history,
    check_frame,
)
from neural_actuator_ros.sensing.health.block import sample_mechanics
from neural_actuator_ros.sensing.health.condition import HEALTH, interrupt_health, judge_block
from neural_actuator_ros.sensing.mechanics import MECHANICS, update_mechanics
from neural_actuator_ros.sensing.plausibility import PLAUSIBILITY, check_plausibility
from neural_actuator_ros.sensing.torque_errors import margin
from neural_actuator_ros.sensing.wrench import WRENCH, find_wrench

STATE = record(
    frame=READINGS,
    last=READINGS,
    after_gap=float,  # the time of a frame that followed a gap, until one follows it in good time
    mechanics=MECHANICS,
    plausibility=PLAUSIBILITY,
    health=HEALTH,
    filters=bool,  # false where the force comes from another model
    filter=FILTER,
    wrench=WRENCH,
    in_contact=bool,
)

# A result is a row of numbers, which ends with each joint's actuator torque, each one's external
# torque, and each one's condition.
PROBLEM, DETAIL, PROBABILITY, IN_CONTACT, GRIP, LINK, LINK_PROBABILITY, LEARNING = range(8)
FORCE, TORQUE, FORCE_IN_TOOL, TORQUE_IN_TOOL, SIGMA, POINT, JOINTS = range(8, 27, 3)
_LEARNED = 0.05  # the uncertainty of the servos' strength from which an arm counts as known


@compiled
def run(
    states: Record,
    time: Array,
    channels: tuple[Array, ...],
    powered: Mask,
    results: Array,
    trace: Record,
) -> None:
    """Take frames and fill in their results. Channels are flattened, or empty if missing.

    They are position, goal, duty, voltage, effort, signed current and temperature. `trace`, unless
    empty, gets the `JOINT` records. With no frame, only a block of motion that waits is judged.
    """
    state = states[0]  # An array is handed over a hundred times faster than a record.
    m, frame, health = state.mechanics, state.frame, state.health
    count = m.chain.count
    width = JOINTS + 3 * count
    targets = (
        frame.position,
        frame.goal,
        frame.duty,
        frame.voltage,
        frame.effort,
        frame.current,
        frame.temperature,
    )
    for row in range(len(time) + 1):
        # Not in the frame that filled it, whose estimate is awaited.
        if health.sampler.full and (row < len(time) or not len(time)):
            judge_block(health, m)
        if row == len(time):
            return
        frame.time, frame.limp = time[row], 0
        for index, target in enumerate(targets):
            channel = channels[index]
            for i in range(count):
                target[i] = channel[row * count + i] if len(channel) else math.nan
        for i in range(count if len(powered) else 0):
            frame.limp |= (not powered[row * count + i]) << i
        result = results[row * width : (row + 1) * width]
        for column in range(width):
            result[column] = math.nan

        problem, result[DETAIL] = _take_frame(state)
        if problem == Problem.NONE and state.filters:
            problem = _take_filtered(state, result)
        result[PROBLEM], result[IN_CONTACT] = problem.value, 0.0
        if problem == Problem.NONE:
            complete(state, result)
            for i in range(count if len(trace) else 0):
                trace[row * count + i] = m.joints[i]
        elif breaks_history(problem.value):
            forget(state)
        state.after_gap = frame.time if problem == Problem.GAP else math.nan


@jitable
def _take_frame(state: Record) -> tuple[Problem, float]:
    m, frame = state.mechanics, state.frame
    problem, detail = check_frame(frame, state.last, m.chain.count, m.arm_joints)
    if frame.time - state.after_gap > MAX_GAP:
        return Problem.GAP, frame.time - state.after_gap
    if problem != Problem.NONE:
        return problem, detail
    state.last.time = frame.time
    for i in range(m.chain.count):
        state.last.position[i] = frame.position[i]
    update_mechanics(m, frame)
    problem, detail = check_plausibility(state.plausibility, m, frame)
    if problem != Problem.NONE:
        state.filter.started, state.in_contact, state.health.sampler.due = False, False, math.nan
    elif not m.servos[0].senses_torque:  # A torque sensor shows nothing of the gears before it.
        sample_mechanics(state.health.sampler, m, vector(state.health.tool.force))
    return problem, detail


@compiled
def forget(state: Record) -> None:
    """Mark that the next frame does not follow on from the last."""
    state.last.time = state.mechanics.time = state.after_gap = math.nan
    state.filter.started = state.in_contact = False
    interrupt_health(state.health)


@compiled
def complete(state: Record, result: Array) -> None:
    """Derive the rest of a result from its force, contact probability and external torques."""
    m = state.mechanics
    count = m.chain.count
    if not math.isnan(result[PROBABILITY]):
        state.in_contact = contact_state(result[PROBABILITY], state.in_contact)
    result[IN_CONTACT] = state.in_contact
    for source, at in ((FORCE, FORCE_IN_TOOL), (TORQUE, TORQUE_IN_TOOL)):
        in_tool = apply(matrix(m.tool_axes), vector(result[source:]))
        result[at], result[at + 1], result[at + 2] = in_tool
    if m.arm_joints < count:  # The least torque with which something resists the closing jaw.
        result[GRIP] = result[JOINTS + 2 * count - 1] = max(m.joints[m.arm_joints].external, 0.0)
    for i in range(count):
        tared = dot(vector(m.tare), vector(m.joints[i].jacobian))
        result[JOINTS + i] = m.joints[i].links - tared - result[JOINTS + count + i]
        result[JOINTS + 2 * count + i] = state.health.score[i]


@jitable
def _take_filtered(state: Record, result: Array) -> Problem:
    m, f, w = state.mechanics, state.filter, state.wrench
    if f.learned.active and not f.learned.primed:
        prime(f.learned, m, state.frame)
    update_filter(f, m, state.health.doubt)
    find_wrench(w, f, m)
    if not math.isfinite(dot(vector(w.force), vector(w.sigma))):
        return Problem.NO_FORCE
    result[PROBABILITY], result[LINK] = w.contact_probability, w.link
    result[LINK_PROBABILITY] = w.link_probability
    result[LEARNING] = f.learned.active and f.learned.covariance[WEAKNESS, WEAKNESS] > _LEARNED**2
    for axis in range(3):
        result[FORCE + axis], result[SIGMA + axis] = w.force[axis], w.sigma[axis]
        result[TORQUE + axis], result[POINT + axis] = w.torque[axis], w.point[axis]
    for i in range(m.arm_joints):
        torque = 0.0
        for index in range(MODES):
            mode, site = f.modes[index], f.places.sites[SITE[index]]
            torque += mode.weight * dot(vector(mode.mean), vector(site.jacobian[i]))
        # A twist shows in joints without fitting any force.
        seen, within = m.joints[i].external, margin(f.errors.joints[i])
        if f.heard[i] and not result[LEARNING]:
            torque = min(max(torque, seen - within), seen + within)
        result[JOINTS + m.chain.count + i] = torque
    return Problem.NONE
