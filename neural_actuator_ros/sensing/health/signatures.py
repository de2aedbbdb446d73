"""What each kind of fault adds to the joints' torques."""

from neural_actuator_ros.physics import links
from neural_actuator_ros.physics.compiling import MAX_JOINTS, Record, jitable, record
from neural_actuator_ros.physics.spatial import ZERO

KINDS = ("friction", "weakness", "stiffness", "stiffness", "stiffness", "slip", "slip")
"""The kind of each signature. Sizes are in N·m, a share of added effort, N·m/rad and rad."""
SIGNATURES = len(KINDS)
FRICTION, WEAKNESS, STIFFNESS, SLIP = 0, 1, 2, 5

_SPRING_SPACING = 0.6  # rad between the rests of three springs; a cable may pull towards anywhere
_SLIP = 0.5  # rad; gravity is not linear in a slip, so each way has a secant of its own

_ROW = (float, MAX_JOINTS)
GRAVITY_SLOPES = record(
    chain=links.CHAIN,
    home=_ROW,
    pose=_ROW,  # at which the slopes hold
    slopes=(float, (MAX_JOINTS, MAX_JOINTS, 2)),  # by the joint that shows it and the slipped one
    mean=_ROW,
    still=_ROW,
    aligned=_ROW,
)


@jitable
def signature(slopes: Record, sample: Record, shown: int, faulty: int, kind: int) -> float:
    """Return the excess torque that one unit of a fault causes in a sample of the joint `shown`."""
    if kind >= SLIP:
        return slopes.slopes[shown, faulty, kind - SLIP] * sample.leverage
    if shown != faulty:
        return 0.0
    if kind == FRICTION:
        return sample.heading
    if kind == WEAKNESS:
        # The torque that the motion needs: the measured one would also explain away any push.
        return (sample.motor - sample.excess) * abs(sample.heading)
    rest = slopes.home[shown] + _SPRING_SPACING * (kind - STIFFNESS - 1)
    return (sample.position - rest) * sample.leverage


@jitable
def update_slopes(s: Record, block: Record, m: Record) -> None:
    """Find how slipped horns would change gravity's torques, if the arm has moved on."""
    count, moved = s.chain.count, False
    for i in range(count):
        s.mean[i] = 0.0
        for row in range(block.count):
            s.mean[i] += block.samples[row, i].position / block.count
        moved |= abs(s.mean[i] - s.pose[i]) > 0.1
    for trial in range(-1, 2 * m.arm_joints if moved else -1):
        faulty, way = trial // 2, trial % 2
        for i in range(count):
            s.pose[i] = s.mean[i] + (i == faulty) * _SLIP * (1 - 2 * way)
        links.place(s.chain, s.pose, m.placed)
        links.inverse_dynamics(s.chain, m.placed, ZERO, s.still, s.still, m.work, m.torque)
        for i in range(count):
            s.pose[i] = s.mean[i]
            if trial < 0:
                s.aligned[i] = m.torque[i]
            else:
                s.slopes[i, faulty, way] = (m.torque[i] - s.aligned[i]) / _SLIP
