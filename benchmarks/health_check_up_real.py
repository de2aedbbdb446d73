"""The check-up's fit on SAGE's real SO-101, as a test of its measures.

    python benchmarks/health_check_up_real.py

These are not the check-up's motions, and they have no duties, so the duties are rebuilt from the
goals by the default profile's loop. The figures show how far one real arm's measures scatter.
"""

from dataclasses import replace

import numpy as np
from reference_data import sage

from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.check_up.fit import RATED_VOLTAGE, fit_joints
from neural_actuator_ros.check_up.timing import evened
from neural_actuator_ros.physics.servo import loop_duty, servo_records

SECONDS = 50
SHOWN = {"coulomb": 0.06, "play": 0.13}  # the greatest `Fit.spread` at which a value counts


def fitted(take):
    servos = servo_records(load_profile(take.arm).servos, take.arm.servo)
    before = np.vstack([take.position[:1], take.position[:-1]])
    error = np.vstack([take.goal[:1], take.goal[:-1]]) - (take.position + before) / 2
    duty = np.asarray(loop_duty(servos, error, 0.0))
    return fit_joints(evened(replace(take, duty=duty, voltage=RATED_VOLTAGE + 0 * duty)), 0.0)


def main():
    np.set_printoptions(precision=2, suppress=True)
    motions = sage("identify") + sage("tune")
    arm, pairs = motions[0].arm, []
    for motion in motions:
        frames = round(SECONDS / motion.period)
        if len(motion) >= 2 * frames:
            pairs.append([fitted(motion[start : start + frames]) for start in (0, frames)])
    for kind, vaguest in SHOWN.items():
        unit = arm.servo.position_step if kind == "play" else 1.0
        values = np.array([[fit.servos[kind] / unit for fit in pair] for pair in pairs])
        known = np.array([[fit.spread[kind] < vaguest for fit in pair] for pair in pairs]).all(1)
        for joint, name in enumerate(arm.joint_names):
            if len(found := values[known[:, joint], :, joint]):
                low, middle, high = np.percentile(found, [25, 50, 75])
                apart = np.median(abs(np.log(found[:, 1] / found[:, 0])))
                print(
                    f"{kind} of {name}, {len(found)} motions: median {middle:.3g}, quartiles "
                    f"{low:.3g} to {high:.3g}; a motion's two parts differ by {apart:.0%}"
                )


if __name__ == "__main__":
    main()
