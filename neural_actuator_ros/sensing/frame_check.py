"""Which frames the estimator can trust, and what is wrong with the others."""

import enum
import math
from collections.abc import Sequence

from neural_actuator_ros.physics.compiling import MAX_JOINTS, Record, jitable, record

MAX_GAP = 0.5  # s; after a longer one the force may be anything
MAX_ANGLE = 7.0  # rad; past a full turn
_MAX_SPEED = 15.0  # rad/s; three times the servos' own
_MAX_JUMP = 0.15  # rad that jitter in the stamps can add to a step
_MAX_DUTY, _MAX_EFFORT, _MAX_CURRENT = 1.05, 1e3, 10.0
_LEAST_VOLTS, _MOST_VOLTS = 3.0, 30.0

_ROW = (float, MAX_JOINTS)
READINGS = record(
    time=float,
    limp=int,
    **dict.fromkeys(
        ("position", "goal", "duty", "voltage", "effort", "current", "temperature"), _ROW
    ),
)
"""A frame. A channel that is missing is NaN, and `limp` has a bit for each joint without torque."""


class Problem(enum.IntEnum):
    NONE = 0
    # After these, earlier frames no longer describe the arm either.
    LIMP = enum.auto()
    BACKWARDS = enum.auto()
    GAP = enum.auto()
    NO_FORCE = enum.auto()
    # After these they do.
    NO_POSITION = enum.auto()
    POSITION = enum.auto()
    NO_TIME = enum.auto()
    REPEAT = enum.auto()
    JUMP = enum.auto()
    GOAL = enum.auto()
    DUTY = enum.auto()
    EFFORT = enum.auto()
    CURRENT = enum.auto()
    NO_DRIVE = enum.auto()
    VOLTAGE = enum.auto()
    WARMING_UP = enum.auto()
    # These are of the telemetry as a whole.
    OUTSIDE = enum.auto()
    SLOW = enum.auto()
    SWAPPED = enum.auto()
    DUTY_SIGN = enum.auto()
    DUTY_SCALE = enum.auto()
    ORDER = enum.auto()


_TEXTS = {
    Problem.NONE: "",
    Problem.LIMP: "Torque is off in {joints}. Switch it on.",
    Problem.BACKWARDS: "Time ran backwards by {number:.3g} s. Check the clock.",
    Problem.GAP: (
        "A gap of {number:.3g} s in the telemetry. Check the bus, and that time is in seconds, "
        "not milliseconds."
    ),
    Problem.NO_FORCE: "The model gives no force for this telemetry. Check its units.",
    Problem.NO_POSITION: "The position of {joints} is NaN. Check that the servo answers.",
    Problem.POSITION: "The position of {joints} is beyond ±7. Give it as radians.",
    Problem.NO_TIME: "The time is NaN. Stamp each frame, in seconds.",
    Problem.REPEAT: "The frame repeats the last one's time. Stamp each anew.",
    Problem.JUMP: "{joints} jumped faster than a servo can. Check the calibration.",
    Problem.GOAL: "The goal of {joints} is beyond ±7. Give it as radians.",
    Problem.DUTY: "The duty of {joints} is beyond ±1. Give it as a share of full power, -1 to 1.",
    Problem.EFFORT: "The effort of {joints} is beyond ±1000. Give it as N·m.",
    Problem.CURRENT: "The current of {joints} is beyond ±10. Give it in amperes.",
    Problem.NO_DRIVE: "Goal and duty are both missing or NaN. Give one for every joint.",
    Problem.VOLTAGE: "The voltage reads {number:g}. Give it in volts.",
    Problem.WARMING_UP: "The model is filling its history. Wait a moment.",
    Problem.OUTSIDE: (
        "{joints} is far outside its range. Check the order of the joints, and the calibration."
    ),
    Problem.SLOW: "Frames come at {number:.2g} Hz, which is too slow. Give 10 a second or more.",
    Problem.SWAPPED: (
        "The positions do not trail the goals, as a servo's do. Check that the two are not "
        "swapped, and that the goals are those that were sent."
    ),
    Problem.DUTY_SIGN: (
        "The duty pushes away from the goals. LeRobot's Present_Load has that sign: give it "
        "divided by -1000. Or else position and goal are swapped."
    ),
    Problem.DUTY_SCALE: (
        "The duty is {number:.0f} times what the goals call for. Give it as a share of full "
        "power, -1 to 1, and not in percent."
    ),
    Problem.ORDER: (
        "The joints carry the arm's weight as they would in another order. Give them in this "
        "order: {order}."
    ),
}


def describe(problem: int, detail: float, joint_names: Sequence[str]) -> str:
    """Put a problem into words. Its detail is a number, or has a bit for each joint concerned."""
    bits = int(detail) if math.isfinite(detail) else 0
    joints = ", ".join(name for index, name in enumerate(joint_names) if bits >> index & 1)
    return _TEXTS[Problem(problem)].format(
        joints=joints, number=detail, order=", ".join(joint_names)
    )


@jitable
def breaks_history(problem: int) -> bool:
    return Problem.NONE < problem <= Problem.NO_FORCE


@jitable
def check_frame(frame: Record, last: Record, count: int, arm_joints: int) -> tuple[Problem, float]:
    """Compare a frame with the last good one, whose time is NaN if there is none.

    A channel with a missing reading becomes NaN throughout.
    """
    if frame.limp & ((1 << arm_joints) - 1):
        return Problem.LIMP, float(frame.limp)
    missing = jumped = 0
    elapsed = frame.time - last.time
    for i in range(count):
        missing |= math.isnan(frame.position[i]) << i
        jumped |= (
            abs(frame.position[i] - last.position[i]) > _MAX_SPEED * elapsed + _MAX_JUMP
        ) << i
    if missing:
        return Problem.NO_POSITION, float(missing)
    beyond = _beyond(frame.position, count, MAX_ANGLE)
    if beyond:
        return Problem.POSITION, beyond
    if not math.isfinite(frame.time):
        return Problem.NO_TIME, 0.0
    if elapsed < 0:
        return Problem.BACKWARDS, -elapsed
    if elapsed < 1e-5:
        return Problem.REPEAT, 0.0
    if elapsed > MAX_GAP:
        return Problem.GAP, elapsed
    if jumped:
        return Problem.JUMP, float(jumped)
    for problem, channel, limit in (
        (Problem.GOAL, frame.goal, MAX_ANGLE),
        (Problem.DUTY, frame.duty, _MAX_DUTY),
        (Problem.EFFORT, frame.effort, _MAX_EFFORT),
        (Problem.CURRENT, frame.current, _MAX_CURRENT),
        (Problem.VOLTAGE, frame.voltage, math.inf),
    ):
        beyond = _beyond(channel, count, limit)
        if beyond:
            return problem, beyond
    if math.isnan(frame.goal[0]) and math.isnan(frame.duty[0]) and math.isnan(frame.effort[0]):
        return Problem.NO_DRIVE, 0.0
    for i in range(count):
        if frame.voltage[i] < _LEAST_VOLTS or frame.voltage[i] > _MOST_VOLTS:
            return Problem.VOLTAGE, frame.voltage[i]
    return Problem.NONE, 0.0


@jitable
def _beyond(channel: Record, count: int, limit: float) -> float:
    """Return a bit for each joint past ±`limit`; or, if any is NaN, make all so and return 0."""
    beyond = 0
    for i in range(count):
        beyond |= (abs(channel[i]) > limit) << i
        if math.isnan(channel[i]):
            for j in range(count):
                channel[j] = math.nan
            return 0.0
    return float(beyond)
