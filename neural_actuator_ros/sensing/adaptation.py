"""Learning an unknown arm while it runs: the few things in which arms differ most.

The force filter carries five more states, shared by all joints: how much weaker the servos are than
the profile says, the hand's added mass, and added viscous friction, dry friction and delay. Their
mean is moved into the parameters after every frame, so they stay small and the equations linear.
They never drift, and only the mode without a force learns them, while the jaw is idle. So a
weight or a fault that comes later is not taken for a property of the arm.
"""

import math

from neural_actuator_ros.physics.compiling import MAX_JOINTS, Record, jitable, record
from neural_actuator_ros.physics.links import GRAVITY
from neural_actuator_ros.sensing.gears import shift_load

TRAITS = 5
WEAKNESS, HAND_MASS, VISCOUS, COULOMB, DELAY = range(TRAITS)

# On their usual supply, servos of one kind are alike. Otherwise the kit or the gain may differ.
_SAME_SUPPLY = 0.1
_KNOWN_SPREADS = (0.06, 0.03, 0.15, 0.2, 0.0)
_SPREADS = (0.4, 0.03, 0.3, 0.45, 0.025)  # shares, except in kg and s
_REACH = 3.0  # of those spreads
_RINGING = 5.0  # rad/s², from which the laws say little
_OWN_WEIGHT = 2.5  # N at the tool that load the joints as the arm's own links do
_MOVING, _DRIVEN = 0.05, 0.01  # rad/s of a joint, and of its goal
LEARNING_TIME = 90.0  # s of motion

ADAPTATION = record(
    active=bool,
    primed=bool,
    calm=bool,
    moved_for=float,
    reach=(float, TRAITS),  # the most that is believed of each
    total=(float, TRAITS),  # what has been moved into the parameters
    covariance=(float, (TRAITS, TRAITS)),
    effects=(float, (MAX_JOINTS, TRAITS)),  # on each joint's apparent external torque
)


@jitable
def prime(a: Record, m: Record, frame: Record) -> None:
    """Set the first uncertainty, by what the telemetry has."""
    same = abs(frame.voltage[0] / m.servos[0].supply_voltage - 1) < _SAME_SUPPLY
    measured = not math.isnan(frame.duty[0])
    spreads = _KNOWN_SPREADS if same and measured else _SPREADS
    for trait in range(TRAITS):
        a.covariance[trait, trait] = spreads[trait] ** 2
        a.reach[trait] = _REACH * spreads[trait]
    # The goals' delay matters only where they give the torque.
    a.covariance[DELAY, DELAY] *= not measured and math.isnan(frame.current[0])
    a.primed = True


@jitable
def find_effects(a: Record, m: Record) -> None:
    """Work out what one unit of each trait adds to the external torque that the joints show."""
    moving, a.calm = False, True
    for i in range(m.arm_joints):
        joint, servo, effects = m.joints[i], m.servos[i], a.effects[i]
        # A joint that turns while its goal rests is being pushed, which says nothing of the arm.
        driven = abs(joint.goal_speed) > _DRIVEN or not m.drives[i].started
        moving |= driven and abs(joint.velocity) > _MOVING
        a.calm &= joint.shake < _RINGING
        effects[WEAKNESS], effects[HAND_MASS] = -joint.links, -GRAVITY * joint.jacobian[2]
        # What friction has put into the gears stays there while they stick.
        sliding, load = joint.gears.sliding, joint.gears.load
        give = m.dt / max(servo.viscous, 1e-3)
        share = 1.0 if not m.age else abs(sliding) * give / (give + servo.compliance)
        leverage = 1 / (1 - servo.load_friction * sliding * math.copysign(1.0, load))
        stiffness = servo.stall_torque * servo.position_gain * (abs(joint.duty) < servo.max_duty)
        for trait, effect in (
            (VISCOUS, servo.viscous * joint.velocity),
            (COULOMB, servo.coulomb * sliding),
            (DELAY, stiffness * joint.goal_speed * (1 - servo.motor_friction)),
        ):
            effects[trait] += share * (-leverage * effect - effects[trait])
    a.calm &= moving  # At rest there is only one reading, however long it lasts.
    a.moved_for += m.dt * a.calm


@jitable
def bounded(a: Record, trait: int, change: float) -> float:
    """Return a change of a trait, cut to what such an arm could have."""
    reach = a.reach[trait]
    return min(max(a.total[trait] + change, -reach * (trait != DELAY)), reach) - a.total[trait]


@jitable
def adapt(a: Record, m: Record, traits: Record) -> None:
    """Move these traits into the parameters."""
    for trait in range(TRAITS):
        a.total[trait] += traits[trait]
    scale = math.exp(-traits[WEAKNESS])
    m.hand_mass = a.total[HAND_MASS]
    for i in range(m.chain.count):
        joint, servo, effects = m.joints[i], m.servos[i], a.effects[i]
        servo.stall_torque *= scale
        servo.armature *= scale
        servo.viscous *= scale * math.exp(traits[VISCOUS])
        servo.coulomb *= scale * math.exp(traits[COULOMB])
        servo.delay = servo.delay + traits[DELAY]
        joint.motor *= scale
        joint.first_stage.motor *= scale
        shift = effects[VISCOUS] * traits[VISCOUS] + effects[COULOMB] * traits[COULOMB]
        before = joint.gears.load
        shift_load(joint.gears, servo, scale, -shift - effects[DELAY] * traits[DELAY])
        joint.load += joint.gears.load - before
        joint.first_stage.load += joint.gears.load - before


@jitable
def force_doubt(a: Record) -> float:
    """Return the standard deviation [N] of the false force that the unknown traits could cause."""
    weight = GRAVITY * math.sqrt(a.covariance[HAND_MASS, HAND_MASS])
    return weight + _OWN_WEIGHT * math.sqrt(a.covariance[WEAKNESS, WEAKNESS])
