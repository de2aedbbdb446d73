"""The duty of each servo: measured, or else rebuilt from its current or its goals."""

import math

from neural_actuator_ros.physics.command import (
    FIRMWARE,
    SENT,
    arrived_goal,
    cut_back,
    ramp_goal,
    send_goal,
    start_goals,
)
from neural_actuator_ros.physics.compiling import Record, jitable, record
from neural_actuator_ros.physics.servo import loop_duty, motor_current

_RAMP_STEP = 0.009  # s

DRIVE = record(
    sent=SENT,
    firmware=FIRMWARE,
    started=bool,
    inner_goal=float,  # its mean since the last frame
    inner_speed=float,
    looped=float,  # the duty that the goals call for; NaN without them
)


@jitable
def follow_goals(
    drive: Record, servo: Record, goal: float, start: float, dt: float, before: float, now: float
) -> None:
    """Run the position loop from `start` for `dt` [s], in which `goal` was the last one sent."""
    if math.isnan(goal):
        drive.started, drive.looped, drive.inner_speed = False, math.nan, 0.0
        return
    if not drive.started:
        start_goals(drive.sent, drive.firmware, goal)
        drive.started, drive.inner_goal = True, goal
    send_goal(drive.sent, start, goal)
    steps, inner = math.ceil(dt / _RAMP_STEP) if servo.ramp else 1, 0.0
    for index in range(steps):
        step = dt / steps
        arrived = arrived_goal(servo, drive.sent, start + index * step, start + (index + 1) * step)
        inner += ramp_goal(servo, drive.firmware, arrived, step) / steps
    drive.inner_speed, drive.inner_goal = (inner - drive.inner_goal) / dt, inner
    speed = (now - before) / dt
    duty = loop_duty(servo, inner - (before + now) / 2, speed)
    drive.looped = cut_back(servo, drive.firmware, duty, speed, dt)


@jitable
def rebuilt_duty(
    drive: Record, servo: Record, current: float, voltage: float, speed: float
) -> float:
    """Return the duty that a signed current shows, or else the one that the goals call for.

    The current comes first: under an outer loop, the goals are not the ones that the servo follows.
    """
    if math.isnan(current):
        return drive.looped
    coasting = motor_current(servo, 0.0, voltage, speed)
    return (current - coasting) / motor_current(servo, 1.0, voltage, 0.0)
