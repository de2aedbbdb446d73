"""The smallest push that a harder simulated arm feels after `identify`, moving and at rest.

A push lasts 2 s near the home pose. It is felt if contact is reported before it ends. The figure
is the least size [N] of a ladder that is felt, found by bisection.
"""

import numpy as np
from reference_data import harder

from neural_actuator_ros import Estimator

LADDER = (0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8, 12, 16)  # N
PERIOD, START, END = 0.016, 1.5, 3.5  # s
SEED = 1000  # used by no tuning


def felt(robot, force, moving):
    drawn, profile, _ = harder(robot, SEED)
    arm = drawn.arm
    simulator, estimator = drawn.simulator(position=arm.home - 0.1), Estimator(arm, profile)
    for time in np.arange(0, END, PERIOD):
        swing = -0.25 * np.cos(2 * time) if moving else -0.1 * max(1 - time, 0)
        simulator.goal = arm.home + swing + 0.15 * moving
        simulator.force_in_base = force * np.clip((time - START) / 0.3, 0, 1)
        contact = estimator.step(simulator.frame()).in_contact
        if contact and time > START:
            return True
        simulator.advance(PERIOD)
    return False


def smallest(robot, direction, moving):
    low, high = -1, len(LADDER)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (
            (low, middle) if felt(robot, LADDER[middle] * direction, moving) else (middle, high)
        )
    return f"{LADDER[high]:g}" if high < len(LADDER) else f"over {LADDER[-1]}"


if __name__ == "__main__":
    print("| Arm | Outward | Inward | Left | Right | Up | Down |\n" + "|---" * 7 + "|")
    directions = [sign * axis for axis in np.eye(3) for sign in (1, -1)]
    for name in ("so101", "omx"):
        for moving in (True, False):
            sizes = [smallest(name, way, moving) for way in directions]
            print(
                f"| {name}, {'moving' if moving else 'at rest'} | {' | '.join(sizes)} |", flush=True
            )
