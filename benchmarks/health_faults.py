"""The smallest simulated fault of each kind that is found and placed within 30 s.

    python benchmarks/health_faults.py so101 omx healthy

The arm wanders through the `free` scenario with the fault from the start. The monitor has the
arm's true profile, and a baseline from another run. Sizes are searched by bisection, one run each.
"""

import sys
from dataclasses import replace

import numpy as np
from arm_rig import SCORED
from reference_data import harder

from neural_actuator_ros import Estimator
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.sensing.estimator import estimate_trajectory
from neural_actuator_ros.sensing.health.baseline import measure_baseline
from neural_actuator_ros.sensing.health.condition import FAULTY
from neural_actuator_ros.simulation.scenarios import make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator

SIZES = {
    "friction": (0.08, 0.1, 0.125, 0.15, 0.2, 0.3, 0.5),
    "weakness": (0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.6),
    "stiffness": (0.3, 0.4, 0.6, 0.8, 1.0, 1.5, 2.0),
    "slip": (0.25, 0.35, 0.5, 0.6, 0.75, 0.9, 1.0),
    "backlash": (0.03, 0.04, 0.05, 0.06, 0.08, 0.1, 0.15),
}
LIMIT = 30.0  # s
AFTERWARDS = 3.0  # s in which no other joint may be blamed either


def seconds(simulator, scenario):
    while True:
        frames = []
        for _ in range(60):
            scenario.apply(simulator, simulator.time)
            frames.append(simulator.frame())
            simulator.advance(simulator.arm.period)
        yield Trajectory.from_frames(simulator.arm, frames)


def trial(arm, profile, kind, joint, size):
    """Return when and as what the fault was found, "" if it was not, or which joint was blamed."""
    simulator, estimator = Simulator(arm, profile), Estimator(arm, profile)
    monitor = estimator.health
    getattr(simulator.faults, kind)[joint] = size
    found, end = "", LIMIT
    parts = seconds(simulator, make_scenario("free", arm, 20 + joint))
    for frame in (frame for part in parts for frame in part.frames()):
        estimator.step(frame)
        for blamed in np.flatnonzero(monitor.condition < FAULTY):
            if blamed != joint:
                return f"blames {arm.joint_names[blamed]}"
            if not found:
                found, end = f"{frame.time:.0f} s", frame.time + AFTERWARDS
        if frame.time > end:
            break
    return found and f"{found} as {monitor.diagnosis(joint).kind}"


def smallest(arm, profile, kind, joint):
    sizes, results = SIZES[kind], {}
    missed, found = -1, len(sizes)
    while found - missed > 1:
        middle = (missed + found) // 2
        results[middle] = result = trial(arm, profile, kind, joint, sizes[middle])
        missed, found = (missed, middle) if " as " in result else (middle, found)
    wrong = [f"{sizes[i]} {text}" for i, text in results.items() if text.startswith("blames")]
    best = f"{sizes[found]} in {results[found]}" if found < len(sizes) else f"not {sizes[-1]}"
    return "; ".join([best, *wrong])


def main(robot):
    arm = load_arm_type(robot)
    profile = replace(load_profile(arm), identified=True, baseline={})
    healthy = record(make_scenario("free", arm, 10), Simulator(arm, profile), duration=80.0)
    profile = replace(profile, baseline=measure_baseline(arm, profile, [healthy]))
    for kind in SIZES:
        for joint, name in enumerate(arm.joint_names[arm.arm_joints]):
            print(f"{robot} {kind} {name}: {smallest(arm, profile, kind, joint)}", flush=True)


def healthy():
    """Count false alarms on harder arms that are colder or warmer than when they were fitted."""
    flagged = []
    for robot, seed in SCORED[::2]:
        drawn, profile, _ = harder(robot, seed)
        for day, name in enumerate(("pushes", "payloads", "free", "squeeze"), 1):
            simulator = drawn.later(day, (25.0, 50.0)[(day + seed // 2) % 2]).simulator()
            take = record(make_scenario(name, drawn.arm, seed), simulator, duration=60.0)
            flagged.append((estimate_trajectory(take, profile).condition < FAULTY).any())
    print(f"Healthy harder arms: flagged in {sum(flagged)} of {len(flagged)} minutes")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("so101", "omx", "healthy"):
        healthy() if name == "healthy" else main(name)
