"""Weighing on the harder simulated arms, and its estimator on NAD's real lifts.

python benchmarks/behaviour_weigh.py [--tuned | --real]
"""

import sys

import numpy as np
from arm_rig import SCORED, TUNED, Trial, report
from force_accuracy import left_out
from reference_data import nad

from neural_actuator_ros.behaviours.weighing import net_mass, read_load
from neural_actuator_ros.evaluation.phases import airborne_frames
from neural_actuator_ros.loop.scales import Scales
from neural_actuator_ros.physics.arm_model import ArmModel
from neural_actuator_ros.physics.links import GRAVITY

KNOWN, MASSES = 0.2, (0.02, 0.1, 0.35, 0.5)
# Near the base, with the hand pointing down: further out, a 5 V kit cannot lift these.
NEAR = {"so101": (0, -0.4, 0.4, 1.4, 0, 0.6), "omx": (0, -0.3, 0.0, 1.4, 0.2)}


def weigh(trial, scales, mass, **options):
    """Return the weight, how long it took [s], and how far the tool went below its start [mm]."""
    for share in np.linspace(0.1, 1.0, 10):  # A load that is dropped in would swing.
        trial.simulator.payload_mass += share * (mass - trial.simulator.payload_mass)
        trial.run(0.08)
    start, heights = trial.time, [trial.simulator.tool_position[2]]
    outcome = trial.perform(
        scales.prepare(**options), lambda: heights.append(trial.simulator.tool_position[2])
    )
    return scales.finish(outcome, **options), trial.time - start, 1e3 * (heights[0] - min(heights))


def simulated(arms):
    errors, within, times, dips, refused = {}, {}, [], [], []
    for robot, seed in arms:
        with Trial(robot, seed) as trial:
            scales = Scales(trial.model, trial.estimation.choice)
            trial.move(NEAR[robot])
            weigh(trial, scales, 0.0, tare=True)
            known = weigh(trial, scales, KNOWN, known_mass=KNOWN)[0]
            assert known, known.reason
            runs = [(mass, *weigh(trial, scales, mass)) for mass in MASSES]
            trial.simulator.payload_mass = 0.0
            trial.move(trial.arm.home)
            moved = weigh(trial, scales, MASSES[1])[0]
        refused += [f"{mass} kg on {robot} {seed}" for mass, weight, *_ in runs if not weight]
        refused += [f"in another pose on {robot} {seed}: {moved.reason}"] * (not moved)
        done = [(mass, weight) for mass, weight, *_ in runs if weight]
        # The same lifts as they would have read without the tare, and without either.
        raw = [(mass, *net_mass(scales.model, weight.reading)) for mass, weight in done]
        untared, sigma = net_mass(scales.model, known.reading)
        factor = scales.model.profile.mass_scale / trial.model.profile.mass_scale
        cases = {
            "tare and known mass": [(mass, weight.mass, weight.sigma) for mass, weight in done],
            "known mass alone": [(m, found * KNOWN / untared, sigma) for m, found, sigma in raw],
            "neither": [(m, *net_mass(trial.model, w.reading.times(1 / factor))) for m, w in done],
            "100 g in another pose": [(MASSES[1], moved.mass, moved.sigma)],
        }
        for name, rows in cases.items():
            true, found, sigma = np.transpose(rows)
            if np.isnan(found).any():
                continue
            errors.setdefault(name, []).append(1e3 * abs(found - true).mean())
            within.setdefault(name, []).extend(abs(found - true) / sigma)
        times.append(max(run[2] for run in runs))
        dips.append(max(run[3] for run in runs))
    for name, values in errors.items():
        report(f"Mean error, {name} (g)", values, 5)
        print("  within 1 and 2 sigma:", *(np.mean(np.less(within[name], n)) for n in (1, 2)))
    report("Longest weighing (s)", times, 10)
    report("Below the start (mm)", dips, 0)
    print("Not lifted:", refused)


def real():
    files, errors = nad("so101"), []
    for lift in files:
        if (aloft := airborne_frames(lift)).any():
            arm, unknown = lift.arm, np.full(len(lift.arm.joints), np.nan)
            model = ArmModel(arm, left_out(lift, files), (arm.lower, arm.upper), unknown)
            mass, sigma = net_mass(model, read_load(model, lift, aloft))
            true = -np.median(lift.force[aloft, 2]) / GRAVITY
            print(f"{1e3 * true:.0f} g reads {1e3 * mass:.0f} ± {1e3 * sigma:.0f} g")
            errors.append(1e3 * abs(mass - true))
    print(f"Real lifts: mean error {np.mean(errors):.1f} g, worst {max(errors):.1f} g; bar 15")


if __name__ == "__main__":
    if "--real" in sys.argv:
        real()
    else:
        simulated(TUNED if "--tuned" in sys.argv else SCORED)
