"""GeAN against the best-fitting servo model, on two simulated joints driven by muscles.

    python benchmarks/gean_muscles.py [--out FOLDER]

GeAN learns from 60 runs of 10 s, and 20 other runs are scored, in degrees. The servo model is given
every freedom: a scale and an offset from command to goal, and parameters over ranges far wider than
any servo's, found by a global search. GeAN has no strays here: these random commands cover its
inputs, as the published ones do. Models that are already in --out are used again.
"""

import logging
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import tyro
from muscle_pair import PERIOD, record, write_arm_type
from replay_windows import STEPS, cut, gean_arms, replay_errors
from scipy.optimize import differential_evolution

from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.identification.replay import replay_error
from neural_actuator_ros.identification.windows import cut_windows, link_loads
from neural_actuator_ros.learning.gean.training import train_on
from neural_actuator_ros.learning.jobs import GeanJob
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.physics.servo import servo_records
from neural_actuator_ros.simulation.batch.gean import HISTORY
from neural_actuator_ros.simulation.batch.servo_arms import ServoArms

RANGES = {
    "position_gain": (0.02, 10.0),
    "stall_torque": (0.5, 50.0),
    "viscous": (0.01, 10.0),
    "armature": (0.001, 1.0),
    "coulomb": (0.001, 2.0),
    "startup_duty": (0.0001, 0.2),
    "motor_friction": (0.001, 0.8),
    "load_friction": (0.001, 0.8),
    "stiction": (0.001, 2.0),
}
BOUNDS = [*np.log(list(RANGES.values())), (0.1, 4.0), (-0.3, 0.3)]
"""The logarithms of the parameters above, then the command's scale and offset."""


class CommandedServos(ServoArms):
    def __init__(self, arm, unknowns):
        profile = load_profile(arm)
        super().__init__(arm, replace(profile, servos=servos_of(profile, unknowns)), PERIOD)
        self._scale, self._offset = unknowns[-2:]

    def advance(self, goal, random=None):
        return super().advance(self._scale * goal + self._offset)


def servos_of(profile, unknowns):
    values = dict(zip(RANGES, np.exp(unknowns[:-2]), strict=True))
    # The profile's own firmware and gears would only handicap the search.
    values |= dict.fromkeys(("velocity_gain", "delay", "ramp", "compliance", "play"), np.zeros(2))
    return replace(profile.servos, max_duty=np.ones(2), **values)


def fit_servos(arm, runs):
    """Search each joint on `identify`'s fast replay. The result has one column a joint."""
    profile, body = load_profile(arm), RigidBody(arm)
    windows = cut_windows(list(enumerate(runs)), [np.zeros(len(r), bool) for r in runs], profile)
    inertia = np.diag(body.at(arm.home).mass_matrix)
    load = link_loads(windows, body, inertia, holds_itself=False)[:, None]

    def cost(unknowns, joint):
        own = [joint]
        names = "position", "velocity", "goal", "voltage"
        alone = replace(windows, **{n: getattr(windows, n)[..., own].copy() for n in names})
        alone = replace(alone, goal=unknowns[-2] * alone.goal + unknowns[-1])
        servos = servo_records(servos_of(profile, unknowns), arm.servo)[None, own]
        return np.abs(replay_error(alone, servos, load[..., own], inertia[own])).mean()

    search = {"popsize": 6, "maxiter": 80, "polish": False, "seed": 0, "updating": "deferred"}
    found = [differential_evolution(cost, BOUNDS, (joint,), **search) for joint in (0, 1)]
    print(f"The servo model's error on its own data: {np.degrees([f.fun for f in found]).round(2)}")
    return np.array([result.x for result in found]).T


def main(out: Path | None = None):
    with tempfile.TemporaryDirectory() as scratch:
        folder = out or Path(scratch)
        arm = write_arm_type(folder / "leg")
        runs = record(arm, 80, HISTORY + 1 + STEPS, np.random.default_rng(0))
        fitted, scored = runs[:60], runs[60:]
        models = {"best servo model": CommandedServos(arm, fit_servos(arm, fitted[:8]))}
        for loss in ("position", "torque"):
            if not (model := folder / f"muscles-{loss}").exists():
                train_on(fitted[:48], fitted[48:], GeanJob((), model, loss=loss, strays=0.0))
            models[f"GeAN, {loss} loss"] = gean_arms(model, arm)
        short, long = cut(scored, 1, 5), cut(scored, STEPS, STEPS)
        swing = np.degrees(np.abs(long[0]).mean())
        print(f"Simulated. The joints are {swing:.1f}° from rest on average")
        print(f"{'':<22}{'1 step':>14}{'500: mean':>14}{'at step 500':>14}")
        for name, arms in models.items():
            errors = replay_errors(arms, long)
            figures = (replay_errors(arms, short), errors, errors[-1])
            print(f"{name:<22}" + "".join(f"{figure.mean():14.3f}" for figure in figures))


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    tyro.cli(main)
