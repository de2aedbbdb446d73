"""What `health --port` finds on the harder simulated arms, in simulated time.

    python benchmarks/health_check_up.py [--tuned] [--keep FILE] [--disturbed]

Each arm gets a baseline and five healthy check-ups, each on another day, at 25 to 50 °C and with
its supply up to 3% off. Each fault is then put on one joint, which is the next for every run.
`--keep` stores the measures, so that a change to the verdicts can be scored without simulating.
`--disturbed` then also pushes and loads each healthy arm.
"""

import argparse
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import msgspec
import numpy as np
from arm_rig import SCORED, TUNED
from scipy.special import ndtr, ndtri

from neural_actuator_ros.arm.history import CheckUp
from neural_actuator_ros.behaviours.behaviour import Outcome
from neural_actuator_ros.behaviours.exercise import Exercise, plan_exercise
from neural_actuator_ros.check_up.measure import measure
from neural_actuator_ros.check_up.verdict import judge
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.simulation.harder import harder_arm

Results = dict[str, tuple[CheckUp, list[CheckUp | str], list[tuple[str, str, CheckUp | str]]]]

HEALTHY = 5
FRICTION = ("coulomb", "motor_friction", "load_friction")
FAULTS = {
    # Each has the kind that should be named, factors on the servo, and `JointFaults`.
    "15% more friction": ("friction", dict.fromkeys(FRICTION, 1.15), {}),
    "30% more friction": ("friction", dict.fromkeys(FRICTION, 1.3), {}),
    "10% less strength": ("strength", {}, {"weakness": 0.1}),
    # More resistance, as from worn brushes, also lessens the back-EMF's braking.
    "10% less strength, by resistance": ("strength", {"viscous": 0.9}, {"weakness": 0.1}),
    "5 ticks more play": ("play", {}, {"backlash": 5 * np.pi / 2048}),
    "a worn tooth of 0.15 N·m": ("bump", {}, {"tooth": 0.15}),
    "a worn tooth of 0.3 N·m": ("bump", {}, {"tooth": 0.3}),
}


def exercised(simulator, each=lambda: None):
    """Return the recording of a check-up, and the rounds done at each frame."""
    arm = simulator.arm
    exercise = Exercise(arm, plan_exercise(arm, simulator.position, arm.lower, arm.upper))
    while not isinstance(goal := exercise.step(simulator.frame(), None), Outcome):
        simulator.goal = goal
        each()
        simulator.advance(arm.period)
    if not goal:
        raise InputError(goal.reason)
    return exercise.recording()


def visit(drawn, day, earlier, fault=None, joint=0):
    """Return one day's check-up, or why it was refused."""
    random = np.random.default_rng([drawn.seed, day])
    drawn = drawn.later(day, random.uniform(25.0, 50.0))
    _, factors, sizes = FAULTS.get(fault, (None, {}, {}))
    servos, worn = drawn.profile.servos, np.arange(len(drawn.arm.joints)) == joint
    changed = {k: getattr(servos, k) * np.where(worn, f, 1.0) for k, f in factors.items()}
    simulator = drawn.simulator(
        profile=replace(drawn.profile, servos=replace(servos, **changed)),
        supply_voltage=servos.supply_voltage[0] * random.uniform(0.97, 1.03),
    )
    for kind, size in sizes.items():
        getattr(simulator.faults, kind)[joint] = size
    try:
        entry = measure(*exercised(simulator), earlier)
    except InputError as error:
        return str(error)
    return msgspec.structs.replace(entry, time=entry.time + timedelta(day))


def examine(number, robot, seed):
    drawn = harder_arm(robot, seed)
    baseline = visit(drawn, 1, [])
    assert not isinstance(baseline, str), baseline
    healthy = [visit(drawn, 2 + day, [baseline]) for day in range(HEALTHY)]
    faulty = []
    for index, fault in enumerate(FAULTS):
        joint = (number + index) % drawn.arm.arm_joints.stop
        entry = visit(drawn, 10 + index, [baseline], fault, joint)
        faulty.append((fault, drawn.arm.joint_names[joint], entry))
    return baseline, healthy, faulty


def flags(history):
    return {(name, kind) for name, v in judge(history).present.items() for kind in v.flagged}


def score(results):
    alarms, refused, limits = [], [], defaultdict(list)
    found = defaultdict(Counter)
    for arm, (baseline, healthy, faulty) in results.items():
        refused += [(arm, e) for e in (*healthy, *(f[2] for f in faulty)) if isinstance(e, str)]
        history = [baseline, *(entry for entry in healthy if not isinstance(entry, str))]
        for end, entry in enumerate(history[1:], 2):
            if raised := flags([baseline, entry]) | flags(history[:end]):
                alarms.append((arm, raised))
            for verdict in judge([baseline, entry]).present.values():
                for kind, change in verdict.changes.items():
                    limits[kind].append(change)
        for fault, joint, entry in faulty:
            raised, later = (
                set() if isinstance(entry, str) else flags([*past, entry])
                for past in ([baseline], history)
            )
            right = (joint, FAULTS[fault][0])
            found[fault].update(
                {
                    "anything raised": bool(raised),
                    "that joint alone": {name for name, _ in raised} == {joint},
                    "and that kind": raised == {right},
                    "the same, after the healthy five": later == {right},
                }
            )
            if raised != {right} and "15%" not in fault:
                print(f"  missed or misnamed: {arm}, {fault} at {joint}: {raised or 'nothing'}")
    print(f"Healthy: {len(alarms)} of {HEALTHY * len(results)} raised something {alarms}")
    print(f"Refused: {len(refused)} {refused}")
    for kind, changes in limits.items():
        values, limit = np.transpose(changes)
        print(f"Healthy {kind}: scatter {values.std():.3g}, median limit {np.median(limit):.3g}")
    for fault, counts in found.items():
        print(f"{fault}, of {len(results)}:", ", ".join(f"{k} {n}" for k, n in counts.items()))


def best_possible():
    """Print what a perfect gauge would find, knowing by how much each arm's friction wanders."""
    wander, kept = np.linspace(0.02, 0.05, 100), 48 / 120  # as `harder_arm` and `Simulator` have it
    scatter = wander * np.sqrt(4 * (kept - 1 + np.exp(-kept))) / kept  # between two runs' means
    limit = ndtri(0.5 ** (1 / 570))  # even odds of no false alarm in 100 check-ups' joints
    found = ndtr(np.log(1.15) / scatter - limit).mean()
    print(f"A perfect gauge finds 15% more friction in {found:.0%}")


def disturbed(name, baseline, newtons, grams):
    """Return what comes of a push of two seconds in any direction, or of a load."""
    robot, seed = name.split()
    simulator = harder_arm(robot, int(seed)).later(30, 35.0).simulator()
    random = np.random.default_rng(int(seed))
    start, way = random.uniform(2.0, 44.0), random.normal(size=3)
    simulator.payload_mass = grams / 1000

    def push():
        pushing = start < simulator.time < start + 2
        simulator.force_in_base = pushing * newtons * way / np.linalg.norm(way)

    try:
        entry = measure(*exercised(simulator, push), [baseline])
    except InputError:
        return "refused"
    return "false alarm" if flags([baseline, entry]) else "rightly ok"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuned", action="store_true")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--disturbed", action="store_true")
    options = parser.parse_args()
    if options.keep and options.keep.exists():
        results = msgspec.json.decode(options.keep.read_bytes(), type=Results)
    else:
        arms = TUNED if options.tuned else SCORED
        results = {f"{r} {s}": examine(n, r, s) for n, (r, s) in enumerate(arms)}
        if options.keep:
            options.keep.write_bytes(msgspec.json.encode(results))
    score(results)
    best_possible()
    for newtons, grams in [(0.4, 0), (1, 0), (0, 20), (0, 50)] * options.disturbed:
        counts = Counter(disturbed(arm, found[0], newtons, grams) for arm, found in results.items())
        print(f"A push of {newtons} N and a load of {grams} g: {dict(counts)}", flush=True)


if __name__ == "__main__":
    main()
