"""The load in a joint's gears, from the shaft's angle and the motor's torque.

    shaft − rotor = compliance·load ± play/2
    viscous·rotor speed = motor + load − friction,  with |friction| ≤ budget

While the rotor sticks, the first equation makes the encoder a torque sensor. When it slides, the
second one sets the load and corrects the rotor's angle. Together they have one solution, given a
start. So whatever error the friction law made in the last slide stays until the next.
Stiction is left out: real rotors creep well before it is reached.
"""

import math

from neural_actuator_ros.physics.compiling import Record, jitable, record
from neural_actuator_ros.physics.servo import (
    balancing_load,
    gear_load,
    gear_twist,
    sliding_friction,
)

PLAY_MARGIN = 1.3
"""On the profile's play. Too much of it hides a little load, whereas too little invents some."""
_CLEARLY = 4.0  # times a joint's noise

GEARS = record(
    twist=float,  # by which the shaft leads the rotor [rad]
    load=float,  # N·m
    budget=float,
    sliding=float,  # 1 while the rotor slides up its angle, -1 down, 0 while it sticks
    slid=float,  # how far it did since the last frame [rad]
    hidden=float,  # half the range of the loads that friction could hold at the start
)


@jitable
def start_gears(gears: Record, servo: Record, motor: float, expected: float) -> None:
    """Take the load nearest to the `expected` one that the motor and friction can hold."""
    least = balancing_load(servo, motor, motor, 0.0, -1.0)
    most = balancing_load(servo, motor, motor, 0.0, 1.0)
    edge, width = min(max(expected, least), most), (most - least) / 2
    gears.load, gears.hidden = edge, width
    if abs(edge - expected) > _CLEARLY * servo.torque_noise:
        # Something acts already, and more than the least that it could be is likely.
        gears.hidden = min(abs(edge - expected), width)
        gears.load += math.copysign(gears.hidden / 2, edge - expected)
    gears.twist = gear_twist(servo, gears.load)


@jitable
def follow_gears(
    gears: Record, servo: Record, motor: float, spare: float, speed: float, dt: float
) -> None:
    """Take the shaft's `speed`, and what the rotor's inertia leaves of the `motor`'s torque."""
    give, stuck = dt / max(servo.viscous, 1e-3), gears.twist + speed * dt
    trial = gear_load(servo, stuck, 0.0)
    for _ in range(2):  # Friction depends on the load that is being solved for.
        gears.budget = sliding_friction(servo, motor, gears.load)
        gears.sliding = math.copysign(1.0, spare + trial) * (abs(spare + trial) > gears.budget)
        gears.twist, gears.load = stuck, trial
        if gears.sliding:
            free = stuck - give * (spare - gears.sliding * gears.budget)
            gears.load = gear_load(servo, free, give)
            gears.twist = free - give * gears.load
    gears.slid = abs(gears.twist - stuck)


@jitable
def shift_load(gears: Record, servo: Record, scale: float, shift: float) -> None:
    """Restate the load for parameters that have just changed."""
    if gears.load:
        load = gears.load * scale + shift
        gears.load = load * (load * gears.load > 0)
        gears.twist = math.copysign(servo.play / 2, gears.twist) + servo.compliance * gears.load
