"""GeAN, identified physics and the maker's stock settings, on real motions left out of fitting.

    python benchmarks/gean_sage.py [--out FOLDER]

Each left-out motion is cut into windows of 500 steps (10 s), end to end. A window that comes within
half a second of the table is scored apart, since no model here has a table. Errors are means over
the six joints, in degrees. Models that are already in --out are used again.
"""

import logging
import tempfile
from pathlib import Path

import mujoco
import numpy as np
import tyro
from replay_windows import STEPS, cut, gean_arms, replay_errors
from sage_models import ARM, SAGE, SOFT, TABLE_HEIGHT, Stock, gean_model, identified_profile, split

from neural_actuator_ros.learning.gean.data import free_stretches, near_table
from neural_actuator_ros.physics.model import load_spec
from neural_actuator_ros.recordings.load import load_recording
from neural_actuator_ros.simulation.batch.arms import Arms
from neural_actuator_ros.simulation.batch.gean import HISTORY
from neural_actuator_ros.simulation.batch.servo_arms import ServoArms


class OneByOne(Arms):
    """Takes a MuJoCo simulation, given as its data and its step, through the windows in turn."""

    def __init__(self, period, data, step):
        super().__init__(ARM, period)
        self._data, self._step = data, step

    def advance(self, goal, random=None):
        data = self._data
        for position, velocity, own_goal in zip(self.position, self.velocity, goal, strict=True):
            data.qpos[:], data.qvel[:] = position, velocity
            self._step(own_goal)
            position[:], velocity[:] = data.qpos, data.qvel


class Coasting(Arms):
    def advance(self, goal, random=None):
        self.position += self.velocity * self.period


def stock_arms(stock, period):
    """MuJoCo's own position actuators, at its default step of 2 ms, as the maker's model runs."""
    spec, substeps = load_spec(ARM), round(period / 0.002)
    spec.option.timestep = period / substeps
    spec.option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
    for joint in spec.joints:
        joint.armature, joint.frictionloss = stock.armature, stock.friction
        actuator = spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        actuator.biastype = mujoco.mjtBias.mjBIAS_AFFINE
        actuator.gainprm[0], actuator.biasprm[1:3] = stock.kp, (-stock.kp, -stock.kv)
        actuator.forcerange = (-stock.torque_limit, stock.torque_limit)
    model = spec.compile()
    model.dof_damping[:] = stock.damping
    data = mujoco.MjData(model)

    def step(goal):
        data.ctrl[:] = goal
        mujoco.mj_step(model, data, substeps)

    return OneByOne(period, data, step)


def touches(recording):
    near, rows = near_table(recording, TABLE_HEIGHT), HISTORY + 1 + STEPS
    return [near[start : start + rows].any() for start in range(0, len(near) - rows + 1, STEPS)]


def main(sage: Path = SAGE, out: Path | None = None):
    motions = [load_recording(path) for path in split(sage)[2]]
    period = motions[0].period
    long, touching = cut(motions, STEPS, STEPS), np.concatenate([touches(m) for m in motions])
    short = cut([part for m in motions for part in free_stretches(m, TABLE_HEIGHT)], 1, 13)
    with tempfile.TemporaryDirectory() as scratch:
        folder = out or Path(scratch)
        models = {
            "GeAN, position loss": gean_arms(gean_model(sage, folder, "position"), ARM),
            "GeAN, torque loss": gean_arms(gean_model(sage, folder, "torque"), ARM),
            "physics, identified": ServoArms(ARM, identified_profile(sage, folder), period),
            "stock, kp 998": stock_arms(Stock(), period),
            "stock, kp 17.8": stock_arms(SOFT, period),
        }
    print(
        f"{short[0].shape[1]} single steps; {(~touching).sum()} windows clear of the table and "
        f"{touching.sum()} that touch it, from {len(motions)} real motions"
    )
    titles = ("1 step", "500: mean", "at step 500", "worst window", "touching", "all windows")
    print(f"{'':<22}" + "".join(f"{title:>14}" for title in titles) + "   500: mean by joint")
    for name, arms in models.items():
        errors = replay_errors(arms, long)
        clear = errors[:, ~touching]
        figures = (replay_errors(arms, short), clear, clear[-1], clear.mean(axis=(0, 2)).max())
        figures += (errors[:, touching], errors)
        row = "".join(f"{np.mean(figure):14.3f}" for figure in figures)
        print(f"{name:<22}{row}   {clear.mean(axis=(0, 1)).round(2)}", flush=True)
    print(f"{'constant speed':<22}{replay_errors(Coasting(ARM, period), short).mean():14.3f}")


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    tyro.cli(main)
