"""The load in a joint's gears, from the shaft's angle and the motor's torque.

    shaft − rotor = compliance·load ± play/2
    viscous·rotor speed = motor + load − friction,  with |friction| ≤ budget

While the rotor sticks, the first equation makes the encoder a torque sensor. When it slides, the
second one sets the load and corrects the rotor's angle. Together they have one solution, given a
start. So two are followed, from the two ends of what friction can hide, and with the friction law
taken to be off by its usual error either way. They meet while a loaded joint moves, and stay apart
where it is not known which flank the teeth are on.
"""

import math

from neural_actuator_ros.physics.compiling import Record, jitable, record
from neural_actuator_ros.physics.servo import (
    balancing_load,
    gear_load,
    gear_twist,
    sliding_friction,
    stribeck,
)

_BOUND = record(twist=float, load=float, sliding=float)
GEARS = record(
    bounds=(_BOUND, 2),
    least=float,  # load [N·m]
    most=float,
    sliding=float,  # 1 while the rotor slides up its angle, -1 down, 0 while it sticks
)


@jitable
def start_gears(gears: Record, servo: Record, motor: float) -> None:
    for side in range(2):
        bound, sign = gears.bounds[side], 2.0 * side - 1
        bound.load = balancing_load(servo, motor, motor - sign * servo.torque_noise, 0.0, sign)
        bound.twist = gear_twist(servo, bound.load)


@jitable
def follow_gears(
    gears: Record, servo: Record, motor: float, spare: float, speed: float, dt: float
) -> None:
    """Take the shaft's `speed`, and what the rotor's inertia leaves of the `motor`'s torque."""
    give, error = dt / max(servo.viscous, 1e-3), servo.torque_noise
    stiction = stribeck(servo, speed)
    for side in range(2):
        bound, push = gears.bounds[side], spare - (2 * side - 1) * error
        stuck = bound.twist + speed * dt
        trial = gear_load(servo, stuck, 0.0)
        for _ in range(2):  # Friction depends on the load that is being solved for.
            budget = sliding_friction(servo, motor, bound.load) * stiction
            bound.sliding = math.copysign(1.0, push + trial) * (abs(push + trial) > budget)
            bound.twist, bound.load = stuck, trial
            if bound.sliding:
                free = stuck - give * (push - bound.sliding * budget)
                bound.load = gear_load(servo, free, give)
                bound.twist = free - give * bound.load
    low, high = gears.bounds[0], gears.bounds[1]
    # The assumed error is given back, except inside the play, where there is no load to be off.
    least, most = low.load + min(error, abs(low.load)), high.load - min(error, abs(high.load))
    gears.least, gears.most = min(least, most), max(least, most)
    gears.sliding = (low.sliding + high.sliding) / 2


@jitable
def shift_load(gears: Record, servo: Record, scale: float, shift: float) -> None:
    """Restate the load for parameters that have just changed."""
    for bound in gears.bounds:
        if bound.load:
            load = bound.load * scale + shift
            bound.load = load * (load * bound.load > 0)
            bound.twist = math.copysign(servo.play / 2, bound.twist) + servo.compliance * bound.load
