"""The force limit: simulated arms commanded at full speed into a wall, and SAGE's real motions.

python benchmarks/behaviour_limit.py wall|sage [tune]
"""

import sys

import numpy as np
from arm_rig import SCORED, TUNED, Trial, report
from reference_data import SAGE_TABLE, sage, sage_profile
from scipy.ndimage import maximum_filter1d

from neural_actuator_ros.arm.trajectory import spans
from neural_actuator_ros.hardware.commands import Source
from neural_actuator_ros.hardware.reflex import Reflex
from neural_actuator_ros.physics.arm_model import ArmModel
from neural_actuator_ros.physics.rigid_body import tool_height
from neural_actuator_ros.sensing.estimator import Estimator
from neural_actuator_ros.simulation.scene import wall

LIMIT = 3.0  # N
WAYS = {"sideways": (0, 0.6), "down": (1, 0.6), "up": (2, -0.6)}  # a joint, and its turn [rad]
DEEP = 0.04  # m under the base, where SAGE's tool is surely on its table
RUN_UP = 0.15  # rad


def hit_wall(trial, joint, turn, duration=2.5):
    """Command one joint through a wall. Return the force on the tool in each cycle [N]."""
    pose = trial.cycles[-1].frame.position.copy()
    pose[joint] += np.sign(turn) * RUN_UP
    links = trial.model.body.at(pose)
    trial.scene.things["wall"] = wall(links.tool_position, turn * links.jacobian[:, joint])
    trial.scene.peak = 0.0
    name = trial.arm.joint_names[joint]
    assert not trial.loop.driver.command(Source.TOPIC, [name], [pose[joint] + turn], trial.time)
    return np.array(trial.run(duration, lambda: np.linalg.norm(trial.scene.force)))


def walls(arms):
    rows = []
    for robot, seed in arms:
        for way in WAYS.values():
            with Trial(robot, seed, force_limit=LIMIT, approach_speed=3.0) as trial:
                force = hit_wall(trial, *way)
                met = np.flatnonzero(force)[0]
                later = force[met + round(0.5 / trial.period) :].max()
                rows.append((trial.scene.peak, later, RUN_UP / (met * trial.period)))
        print(robot, seed, np.round(rows[-len(WAYS) :], 2).tolist(), flush=True)
    peak, later, speed = np.array(rows).reshape(len(arms), len(WAYS), 3).T
    report("Peak, in an arm's worst direction [N]", peak.max(axis=0), 6)
    report("Most after 0.5 s, in its worst direction [N]", later.max(axis=0), 3.5)
    print(f"Median speed of the run-up: {np.median(speed):.2f} rad/s")


def replay(recording, profile):
    """Return the reflex's force and the estimator's in each frame [N]."""
    arm, estimates = recording.arm, Estimator(recording.arm, profile).run(recording)
    reflex = Reflex(ArmModel(arm, profile, (arm.lower, arm.upper), profile.servos.p_gain))
    goals, forces = np.vstack([recording.goal[:1], recording.goal[:-1]]), []
    for cycle in zip(
        recording.frames(), goals, estimates.external_torque, estimates.actuator_torque, strict=True
    ):
        reflex.update(*cycle)
        forces.append(np.linalg.norm(reflex.force))
    return np.array(forces), np.linalg.norm(estimates.force, axis=1)


def real(part):
    minutes, stops, dips = 0.0, np.zeros(2, dtype=int), []
    for recording in sage(part):
        reflex, estimated = replay(recording, sage_profile())
        second, height = round(1 / recording.period), tool_height(recording)
        clear = ~maximum_filter1d(height <= SAGE_TABLE, second)
        minutes += clear.sum() * recording.period / 60
        for index, force in enumerate((reflex, np.fmax(reflex, estimated))):
            stops[index] += len(spans(maximum_filter1d((force > LIMIT) & clear, second // 2)))
        for start, end in spans(height <= SAGE_TABLE):
            dips.append([np.nanmax(x[start:end]) for x in (-height, reflex, estimated)])
    print(f"Stops in {minutes:.1f} min clear of the table: reflex {stops[0]}, either {stops[1]}")
    depth, reflex, estimated = np.array(dips).T
    for name, pressed in [
        (f"with the tool under {-DEEP} m", depth > DEEP),
        ("that the estimator puts over the limit", estimated > LIMIT),
    ]:
        caught = (
            (reflex > LIMIT)[pressed].sum(),
            (np.fmax(reflex, estimated) > LIMIT)[pressed].sum(),
        )
        print(f"Of {pressed.sum()} presses {name}: reflex {caught[0]}, either {caught[1]}")


if __name__ == "__main__":
    tuning = "tune" in sys.argv
    if "wall" in sys.argv:
        walls(TUNED[::2] if tuning else SCORED)
    if "sage" in sys.argv:
        real("tune" if tuning else "score")
