"""False alarms on real healthy recordings, and friction added to SAGE's motions.

    python benchmarks/health_real.py healthy strangers friction restricted other_fits

`healthy` and `friction` identify SAGE's arm on ten minutes and score the other motions;
`strangers` uses the shipped profiles.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from reference_data import demonstrations, nad, sage, sage_profile
from scipy.ndimage import gaussian_filter1d

from neural_actuator_ros.identification.identify import identify
from neural_actuator_ros.sensing.health.baseline import measure_baseline
from neural_actuator_ros.sensing.health.condition import FAULTY
from neural_actuator_ros.sensing.health.report import report_health

# The monitor's settings were chosen on these, so they are counted apart.
TUNED_ON = """actuator_bandwidth boundary_exploration center_workspace coupled_joints diagonal_sweep
dual_joint_rotation_pitch figure_eight gripper_cycles large_amplitude multisine
oscillation_med_freq prbs_excitation reach_and_return single_joint_elbow single_joint_wrist_roll
spiral_motion static_holding symmetric_motion triangle_wave""".split()  # noqa: SIM905
FRICTION = 0.15  # N·m at the shaft
LIMIT = 30.0  # s
LEAST_TRAVEL = 0.5  # rad in that time


def name(recording):
    path = Path(recording.source)
    return path.stem if path.suffix == ".parquet" else "/".join(path.parts[-4:-2])


def groups():
    motions = sage("tune") + sage("score")
    yield "unseen", [motion for motion in motions if name(motion) not in TUNED_ON]
    yield "tuned on", [motion for motion in motions if name(motion) in TUNED_ON]


def count_flags(title, recordings, profile=None):
    reports = [report_health([recording], profile) for recording in recordings]
    for recording, report in zip(recordings, reports, strict=True):
        if any(report.findings) or (report.lowest < 0.75).any():
            print(f"  {name(recording)}: {report.lowest.round(2)} {report.findings}")
    print(
        f"{title}: flagged in {sum(any(r.findings) for r in reports)} of {len(reports)} recordings "
        f"({sum(r.time[-1] for r in reports) / 60:.0f} min), "
        f"lowest condition {np.fmin.reduce([r.lowest for r in reports], None):.2f}, "
        f"profile does not fit in {sum('not fit' in r.profile.message for r in reports)}",
        flush=True,
    )


def healthy():
    for group, motions in groups():
        count_flags(f"SAGE {group}, own profile", motions, sage_profile())
    for side, episodes in enumerate(demonstrations()):
        first, later = episodes[: len(episodes) // 2], episodes[len(episodes) // 2 :]
        count_flags(f"Dataset, arm {side + 1}, own profile", later, identify(first).profile)
    for title, recordings in (("NAD SO-101", nad("so101")), ("NAD OpenManipulator-X", omx())):
        for index, recording in enumerate(recordings):
            profile = identify(recordings[:index] + recordings[index + 1 :]).profile
            count_flags(f"{title} {name(recording)}, the others' profile", [recording], profile)


def other_fits():
    """Baselines from six motions drawn at random, many of which leave much of the arm unseen."""
    motions, random = sage("identify") + sage("tune") + sage("score"), np.random.default_rng(1)
    for draw in range(6):
        order = random.permutation(len(motions))
        profile = identify([motions[index] for index in order[:6]]).profile
        count_flags(f"SAGE, random fit {draw + 1}", [motions[i] for i in order[6:]], profile)


def omx():
    return nad("force_sensor") + nad("motor_condition/pick_place_empty")


def strangers():
    count_flags("NAD SO-101 payloads, default profile", nad("so101"))
    count_flags("NAD OpenManipulator-X healthy and pushed, default profile", omx())
    for group, motions in groups():
        count_flags(f"SAGE {group}, default profile", motions)


def with_friction(motion, joint):
    """The same path, with the goal leading it by enough to overcome `FRICTION` more."""
    servos = sage_profile().servos
    # The gears take their share of what the motor adds.
    stiffness = servos.stall_torque * servos.position_gain * (1 - servos.motor_friction)
    speed = np.gradient(gaussian_filter1d(motion.position[:, joint], 3), motion.time)
    goal = motion.goal.copy()
    goal[:, joint] += FRICTION / stiffness[joint] * np.tanh(speed / 0.02)
    return replace(motion, goal=goal)


def friction():
    for group, motions in groups():
        times, cases, wrong, unassessed = [], 0, 0, 0
        for motion in motions:
            start = motion[motion.time < motion.time[0] + LIMIT]
            travel = np.abs(np.diff(start.position[::10, :-1], axis=0)).sum(axis=0)
            for joint in np.flatnonzero(travel > LEAST_TRAVEL):
                report = report_health([with_friction(start, joint)], sage_profile())
                blamed = report.condition[:, joint] < FAULTY
                others = (np.delete(report.lowest, joint) < FAULTY).any()
                cases, wrong = cases + 1, wrong + others
                unassessed += np.isnan(report.lowest[joint])
                if blamed.any():
                    times.append(report.time[blamed.argmax()])
                if others or not blamed.any():
                    lowest = report.lowest.round(2)
                    print(f"  {name(motion)} joint {joint + 1}, {travel[joint]:.1f} rad: {lowest}")
        print(
            f"SAGE {group} with friction: found in {len(times)} of {cases} cases, after a median "
            f"{np.median(times):.0f} s; {unassessed} not assessed; another joint blamed in {wrong}",
            flush=True,
        )


def restricted():
    """NAD's OpenManipulator-X with joint 3 restricted, against its one healthy recording."""
    sound = nad("motor_condition/pick_place_empty")
    (worn,) = (r for r in nad("motor_condition") if r.source != sound[0].source)
    profile = identify(sound).profile
    for title, recording in (("healthy", sound[0]), ("restricted", worn)):
        report = report_health([recording], profile)
        print(f"OpenManipulator-X, {title}: lowest condition {report.lowest.round(2)}", end=", ")
        friction = measure_baseline(recording.arm, profile, [recording])["friction"]
        print(f"added friction {(friction - profile.baseline['friction']).round(3)} N·m")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("healthy", "strangers", "friction", "restricted", "other_fits"):
        globals()[part]()
