"""The real and simulated recordings that the force benchmarks share, and how they are split."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.behaviours.sweep import plan_sweep
from neural_actuator_ros.identification.identify import identify
from neural_actuator_ros.physics.rigid_body import tool_height
from neural_actuator_ros.recordings.lerobot.arms import SAMPLE_FRAMES, find_arms
from neural_actuator_ros.recordings.lerobot.dataset import Dataset
from neural_actuator_ros.recordings.load import find_recordings, load_recording
from neural_actuator_ros.simulation.harder import harder_arm
from neural_actuator_ros.simulation.scenarios import Scenario, make_scenario, record
from neural_actuator_ros.simulation.simulator import Simulator

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("NEURAL_ACTUATOR_SHARED", ROOT.parent / "shared")) / "data"

# SAGE's motions: ten minutes for `identify`; of the others, every second one may be trained and
# tuned on, and the rest are only ever scored.
SAGE_IDENTIFY = (
    "friction_gravity",
    "inertia_coupling",
    "single_joint_rotation",
    "single_joint_wrist_pitch",
    "step_response",
    "workspace_sweep",
)
SAGE_TABLE = -0.015  # m; with the tool any lower, that arm may be pressing on its table
PERTURBED = ("stall_torque", "viscous", "armature", "coulomb", "motor_friction", "load_friction")


@cache
def nad(folder):
    return [load_recording(path) for path in find_recordings([DATA / "nad" / folder])]


@cache
def sage(part):
    """Return the motions of the part `identify`, `tune` or `score`."""
    paths = sorted((DATA / "sage").glob("*.parquet"))
    others = [path for path in paths if path.stem not in SAGE_IDENTIFY]
    parts = {"tune": others[::2], "score": others[1::2]}
    return [load_recording(p) for p in parts.get(part, [p for p in paths if p not in others])]


@cache
def sage_profile():
    return identify(sage("identify")).profile


@cache
def demonstrations():
    """Return the episodes of each arm of the two-arm dataset. The first arm is for tuning."""
    dataset = Dataset(DATA / "lerobot/two-arms/dataset")
    arms = find_arms(dataset, dataset.sample(SAMPLE_FRAMES), None, None, ())
    return [[arm.trajectory(e, dataset.root) for e in dataset.episodes()] for arm in arms]


@cache
def harder(robot, seed):
    """Return a harder arm, the profile that `identify` makes of its sweep, and that sweep."""
    drawn = harder_arm(robot, seed)
    motion, simulator = plan_sweep(drawn.arm), drawn.simulator()
    sweep = record(Scenario(motion.duration, motion.goal), simulator)
    sweep = replace(sweep, force=None, p_gain=simulator.p_gain)
    return drawn, identify([sweep]).profile, sweep


def clear_of_table(recording):
    return tool_height(recording) > SAGE_TABLE


@cache
def simulated(robot, scenario, seed, error=0.0):
    """Play a scenario on the default profile, with each parameter off by ±`error` at random."""
    arm, random = load_arm_type(robot), np.random.default_rng(seed)
    profile = load_profile(arm)

    def off(value):
        return value * (1 + error * random.choice([-1, 1], np.shape(value)))

    servos = replace(profile.servos, **{n: off(getattr(profile.servos, n)) for n in PERTURBED})
    profile = replace(profile, servos=servos, mass_scale=float(off(profile.mass_scale)))
    return record(make_scenario(scenario, arm, seed), Simulator(arm, profile, seed=seed))


def with_jaw_of(recording, donor):
    """Replace every channel of the jaw by the donor's first 50 rows, over and over."""
    rows, channels = np.arange(len(recording)) % 50, {}
    for name in ("position", "goal", "velocity", "duty", "current"):
        channels[name] = getattr(recording, name).copy()
        channels[name][:, -1] = getattr(donor, name)[rows, -1]
    return replace(recording, columns={}, **channels)
