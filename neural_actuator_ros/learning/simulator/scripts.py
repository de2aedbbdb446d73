"""What the simulated fleet does: random motions and loads, or variations of real recordings."""

from collections.abc import Sequence

import numpy as np

from neural_actuator_ros.arm.frame import Array, Mask
from neural_actuator_ros.arm.trajectory import Trajectory, spans
from neural_actuator_ros.learning.simulator.fleet import Script
from neural_actuator_ros.physics.rigid_body import tool_height
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout
from neural_actuator_ros.sensing.networks.neural_actuator.rate import resample

FRAMES = 768
_REACH = 0.9  # rad either side of home
_OVERLOAD_TIME, _OVERLOAD_DUTY = 2.0, 0.2  # a stalled STS3215 gripper eases off, as LeRobot sets it
_SQUEEZE = 0.08  # rad from the jaw to its goal, beyond the lag of a jaw that moves freely
_LIFT_OFF, _LIFTED = 0.004, 0.02  # m above where a weight was picked up or put down


def random_script(
    layout: Layout, arms: int, max_force: float, pushes: bool, random: np.random.Generator
) -> Script:
    """Wander with pauses, and now and then take a load of up to `max_force` [N].

    Some loads come with an idle jaw and some squeezes with no load, so that the jaw alone does not
    give the answer. Loads are weights, and with `pushes` half of them point anywhere.
    """
    arm, period = layout.arm, layout.period
    goal = arm.home + _wander(random, (arms, len(arm.joints)), _REACH, period)
    goal = np.clip(goal, arm.lower, arm.upper)
    force, squeezes = np.zeros((FRAMES, arms, 3)), np.zeros((FRAMES, arms), dtype=bool)
    jaw_limit, time = np.ones((FRAMES, arms)), period * np.arange(FRAMES)[:, None]
    start = random.uniform(-3.0, 2.0, arms)
    while (start < time[-1]).any():
        end = start + random.uniform(3.0, 9.0, arms)
        kind = random.random(arms)
        squeeze = (time > start) & (time < end) & (kind < 0.8)
        squeezes |= squeeze
        jaw_limit[squeeze & (time > start + _OVERLOAD_TIME) & (random.random(arms) < 0.7)] = (
            _OVERLOAD_DUTY
        )
        direction = np.tile([0.0, 0.0, -1.0], (arms, 1))
        if pushes:
            direction[::2] = random.normal(size=direction[::2].shape)
        size = random.uniform(0.1, 1.0, arms) * max_force * (kind > 0.15)
        rise = np.minimum(time - start - random.uniform(0.3, 1.5, arms), end - 0.2 - time) / 0.25
        unit = direction / np.linalg.norm(direction, axis=1, keepdims=True)
        force += (np.clip(rise, 0.0, 1.0) * size)[..., None] * unit
        start = end + random.uniform(1.0, 4.0, arms)

    stop = arm.lower[-1] + random.uniform(0.1, 0.7, arms)
    if arm.gripper is not None:
        idle = np.abs(goal[..., -1] - arm.home[-1])
        depth = np.exp(random.uniform(np.log(0.05), np.log(0.45), arms))
        goal[..., -1] = stop + _eased(
            np.where(squeezes, -depth, idle), random.uniform(0.1, 0.3, arms)
        )
    first = goal[0] + random.normal(0.0, 0.015, goal[0].shape)
    if arm.gripper is not None:
        first[:, -1] = np.maximum(first[:, -1], stop)
    jaw_stop = np.broadcast_to(stop, jaw_limit.shape)
    return Script(first, goal, force, force, jaw_stop, jaw_limit, np.full(arms, FRAMES))


def varied_script(
    layout: Layout,
    recordings: Sequence[Trajectory],
    arms: int,
    max_force: float,
    random: np.random.Generator,
) -> Script:
    """Repeat recordings at other speeds, in other places and with other loads, labelled alike."""
    arm, joints = layout.arm, len(layout.arm.joints)
    templates = [_template(recording) for recording in recordings]
    rows, lengths = np.empty((FRAMES, arms, templates[0].shape[1])), np.empty(arms, dtype=np.intp)
    for index in range(arms):
        choice = index % len(recordings)
        time = recordings[choice].time
        at = layout.period * np.arange(FRAMES) * random.lognormal(0.08, 0.15)
        spare = time[-1] - time[0] - at[-1]
        # From the start if possible: how a joint came to rest decides what its effort means.
        at += time[0] + (random.uniform(0.0, spare) if spare > at[-1] / 4 else 0.0)
        rows[:, index] = resample(templates[choice], time, at)
        lengths[index] = max(np.searchsorted(at, time[-1]), 2)
    position, goal, label, airborne, jaw_limit = np.split(
        rows, np.cumsum([joints, joints, 3, 1]), 2
    )

    shift = random.normal(0.0, 0.1, (arms, joints)) + _wander(
        random, (arms, joints), 0.05, layout.period
    ) * (random.random((arms, joints)) < 0.6)
    shift += (goal - goal[0]) * random.normal(0.0, 0.2, (arms, joints))
    if arm.gripper is not None:
        shift[..., -1] = random.normal(0.0, 0.06, arms)
        # Squeeze harder or softer, so that the goal does not give away where the jaw stopped.
        depth = np.maximum(position[..., -1] - goal[..., -1] - _SQUEEZE, 0.0)
        deepest = np.maximum(depth.max(axis=0), _SQUEEZE / 2)
        goal[..., -1] -= depth * (random.uniform(0.1, 0.6, arms) ** 2 / deepest - 1)
        idle = random.random(arms) < 0.08
        goal[:, idle, -1] = position[:, idle, -1] = position[0, idle, -1]
    position, goal = position + shift, goal + shift
    start = position[0] + random.normal(0.0, 0.01, (arms, joints)) * (
        np.arange(joints) != arm.gripper
    )

    peak = np.maximum(np.linalg.norm(label, axis=2).max(axis=0), 1e-6)
    size = random.uniform(0.2, 1.0, arms) * max_force * (random.random(arms) > 0.1)
    label = label * (size / peak)[:, None]
    force = _eased(label * airborne, 0.15)
    return Script(start, goal, force, label, position[..., -1], jaw_limit[..., 0], lengths)


def _template(recording: Trajectory) -> Array:
    """Return position, goal, label, whether the load is off the table, and the jaw's duty limit."""
    position, label = recording.position, recording.force_or_zero()
    # The Franka's commands are sparse waypoints, so there the pose stands in for them.
    goal = (
        position if recording.goal is None or recording.arm.servo.senses_torque else recording.goal
    )
    jaw_limit = np.ones(len(recording))
    if recording.duty is not None:
        jaw_limit[np.isclose(recording.duty[:, -1], -_OVERLOAD_DUTY)] = _OVERLOAD_DUTY
    return np.column_stack([position, goal, label, _airborne(recording, label), jaw_limit])


def _airborne(recording: Trajectory, label: Array) -> Mask:
    """NAD labels a weight also while it still, or again, stands on the table. Find those rows."""
    airborne = np.ones(len(recording), dtype=bool)
    if label[:, :2].any():
        return airborne
    height = tool_height(recording)
    for start, end in spans(label[:, 2] != 0):
        for rows in (np.arange(start, end), np.arange(start, end)[::-1]):
            above = height[rows] - height[rows[0]]
            if above.max() > _LIFTED:
                airborne[rows[: np.argmax(above > _LIFT_OFF)]] = False
    return airborne


def _wander(
    random: np.random.Generator, shape: tuple[int, int], reach: float, period: float
) -> Array:
    """Return a teleoperator's moves within ±reach: large and small, joints together and alone."""
    target = random.uniform(-reach, reach, shape)
    ramp, speed, path = target.copy(), np.zeros(shape), np.empty((FRAMES, *shape))
    for row in range(FRAMES):
        together = random.random((shape[0], 1)) < period / 3.0
        moves = random.random(shape) < np.where(together, 0.7, period / 4.0)
        count = int(moves.sum())
        step = random.uniform(-reach, reach, count) - target[moves]
        step *= np.minimum(np.exp(random.uniform(-4.0, 1.5, count)), 1.0)
        target[moves] += step
        speed[moves] = np.minimum(np.abs(step) / random.uniform(0.3, 1.5, count), 2.0)
        ramp += np.clip(target - ramp, -speed * period, speed * period)
        path[row] = ramp
    return _eased(path, 0.15)


def _eased(values: Array, share: Array | float) -> Array:
    """Low-pass along the first axis, closing `share` of the gap in each frame."""
    eased = values.copy()
    for row in range(1, len(eased)):
        eased[row] = eased[row - 1] + share * (values[row] - eased[row - 1])
    return eased
