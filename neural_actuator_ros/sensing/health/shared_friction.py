"""The friction that all joints gain together, as when the arm is cold.

A real, sound arm rubs up to 0.1 N·m more on one day than on another, which is as much as the
faults that are looked for. So the other joints can excuse one. They never accuse it by running
freer, since warmth does not ease all joints alike.
"""

from neural_actuator_ros.physics.compiling import MAX_JOINTS, Record, jitable, record
from neural_actuator_ros.sensing.health.block import moves

_MEMORY = 0.005  # share of a running mean that one sample renews
_WITNESS = 0.15  # the weight from which a direction counts in full
_BASELINE_WEIGHT = 0.4  # against one other joint
MOST_SHARED = 0.4
"""In tolerances. Any more is a fault of that joint, or a wrong profile."""

_MEAN = record(total=float, weight=float)
SHARED_FRICTION = record(
    means=(_MEAN, (MAX_JOINTS, 2)),  # of each joint's excess torque along its motion, each way
    level=(float, MAX_JOINTS),  # what the other joints suggest for each [N·m]
    trust=(float, MAX_JOINTS),  # the share of it that rests on them, in 0...1
)


@jitable
def take_off_shared(shared: Record, block: Record, joints: int, tolerance: Record) -> None:
    """Learn from a block, and take what the other joints share out of each one's excess."""
    for i in range(joints):
        for row in range(block.count):
            sample = block.samples[row, i]
            if moves(sample):
                mean = shared.means[i, int(sample.heading > 0)]
                mean.total += _MEMORY * (sample.heading * sample.excess - mean.total)
                mean.weight += _MEMORY * (1 - mean.weight)
    for i in range(joints):
        total = weights = 0.0
        for other in range(joints):
            down, up = shared.means[other, 0], shared.means[other, 1]
            # A steady force cancels only between the two directions.
            weight = min(min(down.weight, up.weight) / _WITNESS, 1.0)
            if other != i and weight:
                friction = (down.total / down.weight + up.total / up.weight) / 2
                friction = min(max(friction, 0.0), MOST_SHARED * tolerance[other])
                total, weights = total + weight * friction, weights + weight
        shared.level[i] = total / (weights + _BASELINE_WEIGHT)
        shared.trust[i] = weights / (weights + _BASELINE_WEIGHT)
        for row in range(block.count):
            block.samples[row, i].excess -= block.samples[row, i].heading * shared.level[i]
