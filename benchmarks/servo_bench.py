"""Check the servo laws on two public test benches of the STS3215, neither of them ours.

    python benchmarks/servo_bench.py KSCALE_FOLDER ROBONINE_CSV

KSCALE_FOLDER is data/feetech/STS_3215_12V_20250317/raw of kscalelabs/sysid at ca1ecb1. ROBONINE_CSV
is logs/motor_telemetry_single.csv of roboninecom/Backlash-Compensation-in-STS3215-Servo-Actuators.
"""

import csv
import json
from pathlib import Path

import numba
import numpy as np
import tyro
from scipy.optimize import least_squares

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.physics.command import SENT, arrived_goal, send_goal, start_goals
from neural_actuator_ros.physics.servo import servo_records, warmth
from neural_actuator_ros.physics.stepper import shafts_at, step_shaft

ARM = load_arm_type("so101")
TICK = ARM.servo.position_step
SHIPPED = servo_records(load_profile(ARM).servos, ARM.servo)[1:2]

# By mass [kg] and length [m]: the level pendulum's torque [N·m], and its inertia [kg·m²].
PENDULUMS = {
    (0.535, 0.1): (0.542, 0.00675),
    (0.535, 0.15): (0.824, 0.01369),
    (0.741, 0.1): (0.744, 0.00927),
    (0.741, 0.15): (1.127, 0.01879),
    (0.969, 0.1): (0.968, 0.01218),
    (0.969, 0.15): (1.462, 0.02455),
    (1.168, 0.1): (1.163, 0.01462),
    (1.168, 0.15): (1.755, 0.02947),
}
UNSEEN_TORQUES, UNSEEN_GAINS = (0.744, 1.462), (16, 32)
PULLS, PULL_GAIN = (0.15, 0.29), 32  # N·m: the source leaves open which it was
PULL_ROUNDS = np.roll(np.tile([1, 0, -1, 0], 2).repeat(2), 1)  # before and after each change
LEVER = 2e-4  # kg·m², a guess
ROWS = 600
CHANNELS = ("timestamp", "goal_position", "position", "input_volts", "temp", "torque_enable")

# Each fitted parameter's first guess and upper bound.
FITTED = {
    "stall_torque": (6.0, 12.0),
    "viscous": (1.0, 3.0),
    "armature": (0.02, 0.1),
    "velocity_gain": (0.003, 0.01),
    "coulomb": (0.1, 0.5),
    "motor_friction": (0.13, 0.8),
    "load_friction": (0.3, 0.8),
    "stiction": (0.3, 2.0),
    "stribeck_speed": (0.07, 2.0),
    "delay": (0.008, 0.05),
    "ramp": (0.01, 0.1),
    "compliance": (12 * TICK, 0.1),
    "play": (9 * TICK, 0.05),
    "heat_loss": (0.003, 0.02),
}
RIGID = {"compliance": 1e-6, "play": 0.0}
VARIANTS = {
    "all laws": {},
    "speed limit alone": {"ramp": 1e-4},
    "39 rad/s²": {"ramp": 1 / 39},
    "no ramp": {"ramp": 0.0},
    "no spring or play": RIGID,
    "neither": RIGID | {"ramp": 0.0},
    "no heat": {"heat_loss": 0.0},
}


@numba.njit
def replay(servos, shafts, sent, time, goal, voltage, pull, weight, inertia):
    """Return each run's angles under a `pull` [N·m] and a pendulum's `weight`, from its goals."""
    angles = np.empty(goal.shape)
    for run in range(len(goal)):
        servo, shaft = servos[run], shafts[run]
        start_goals(sent[run], shaft.firmware, shaft.position)
        angles[run, 0] = shaft.position
        for row in range(goal.shape[1] - 1):
            send_goal(sent[run], time[run, row], goal[run, row])
            shaft.voltage, step = voltage[run, row], (time[run, row + 1] - time[run, row]) / 2
            for now in (time[run, row], time[run, row] + step):
                arrived = arrived_goal(servo, sent[run], now, now + step)
                load = pull[run, row] - weight[run] * np.sin(shaft.position + servo.zero_offset)
                step_shaft(servo, shaft, arrived, load, inertia[run], step)
            angles[run, row + 1] = shaft.position
    return angles


def simulate(servos, start, *inputs):
    shafts, sent = np.asarray(shafts_at(servos, start)), np.zeros(len(servos), SENT)
    return replay(np.asarray(servos), shafts, sent, *inputs)


def read_runs(folder):
    """Return the whole runs without position spikes, as one array for each quantity."""
    runs = []
    for path in sorted(folder.glob("*.json")):
        run = json.loads(path.read_text())
        rows = {name: np.array([e[name] for e in run["entries"]], float) for name in CHANNELS}
        if len(run["entries"]) == ROWS and np.abs(np.diff(rows["position"])).max() < 0.15:
            key = min(PENDULUMS, key=lambda k: abs(k[0] - run["mass"]) + abs(k[1] - run["length"]))
            weight, inertia = PENDULUMS[key]
            runs.append(rows | {"gain": run["kp"], "weight": weight, "inertia": inertia})
    return {name: np.array([run[name] for run in runs]) for name in runs[0]}


def select(runs, chosen):
    return {name: values[chosen] for name, values in runs.items()}


def servos_with(values, p_gain):
    servos = SHIPPED.repeat(len(p_gain))
    servos.zero_offset, servos.max_duty = 0.0, 1.0
    for name, value in values.items():
        servos[name] = value
    # The firmware's duty, in thousandths: (P/4)·(ticks − 1) + 16.
    servos.position_gain, servos.startup_duty = p_gain / 4000 / TICK, 0.016 - p_gain / 4000
    return servos


def errors(runs, values):
    """Return simulated − measured angles [rad], until a run switches the torque off."""
    servos = servos_with(values, runs["gain"])
    servos.stall_torque *= warmth(servos, np.median(runs["temp"], axis=1))
    inputs = [runs[name] for name in ("timestamp", "goal_position", "input_volts")]
    pendulum = np.zeros_like(runs["position"]), runs["weight"], runs["inertia"]
    angles = simulate(servos, runs["position"][:, 0], *inputs, *pendulum)
    return (angles - runs["position"])[runs["torque_enable"].cumprod(axis=1) > 0]


def fit(runs, fixed):
    names = [name for name in FITTED if name not in fixed]
    guess, most = np.array([FITTED[name] for name in names]).T

    def values(x):
        return fixed | dict(zip(names, x[1:] * guess, strict=True)) | {"zero_offset": x[0] - 1}

    def search(start, spacing):
        return least_squares(
            lambda x: errors(runs, values(x))[::7],
            start,
            bounds=(1e-3, [2.0, *most / guess]),
            loss="soft_l1",
            f_scale=3 * TICK,
            diff_step=spacing,
            max_nfev=20,
        ).x

    # Sticking and hunting make the cost rough, so the first slopes are taken over wide steps.
    return values(search(search(np.ones(len(names) + 1), 0.03), 0.005))


def check_pendulums(folder):
    runs = read_runs(folder)
    load, gain = np.isin(runs["weight"], UNSEEN_TORQUES), np.isin(runs["gain"], UNSEEN_GAINS)
    parts = {"fit": ~load & ~gain, "loads": load & ~gain, "gains": gain & ~load}
    parts["both"] = load & gain
    print("Mean error in degrees:", {name: f"{part.sum()} runs" for name, part in parts.items()})
    fits = {"shipped shoulder": {}}
    fits |= {name: fit(select(runs, parts["fit"]), fixed) for name, fixed in VARIANTS.items()}
    for name, values in fits.items():
        means = [np.abs(errors(select(runs, part), values)).mean() for part in parts.values()]
        print(f"{name:18}", *(f"{mean:.3f}" for mean in np.degrees(means)))
        print("   ", *(f"{key}={value:.4g}" for key, value in values.items()))
    return fits["all laws"]


def read_pulls(path):
    """Return the still servo's median offset [ticks]: pulled up, let go, pulled down, let go."""
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    goal, position, down, up = (
        np.array([float(row[name]) for row in rows])
        for name in ("target pos (5)", "pos (5)", "target pos (3)", "target pos (4)")
    )
    ends = np.flatnonzero(np.abs(np.diff([goal, down, up])).any(axis=0))
    offsets, pulled = (position - goal)[ends], (up[ends] < up[0], down[ends] > down[0])
    return [np.median(offsets[np.flatnonzero(way) + after]) for way in pulled for after in (0, 1)]


def check_pulls(path, fitted):
    """Pull a servo with K-Scale's parameters twice each way, and read the second round."""
    print("Ticks from the goal, measured:", *read_pulls(path))
    time = np.arange(800.0)[None] / 100
    eased = np.interp(time, np.arange(8).repeat(2) + np.tile([0, 0.3], 8), PULL_ROUNDS)
    variants = {"all laws": {}, "a stuck motor": {"coulomb": 1.0}, "no spring or play": RIGID}
    for name, changes in variants.items():
        for torque in PULLS:
            servos, zero = servos_with(fitted | changes, np.array([PULL_GAIN])), np.zeros(1)
            servos.startup_duty = -PULL_GAIN / 4000  # Its load register shows no added 16.
            inputs = time, 0 * time, np.full_like(time, 12.0), torque * eased, zero, zero + LEVER
            ticks = simulate(servos, zero, *inputs)[0, 499::100] / TICK
            print(f"{name}, {torque} N·m:", *ticks.round(1))


def main(kscale_folder: Path, robonine_csv: Path, /) -> None:
    check_pulls(robonine_csv, check_pendulums(kscale_folder))


if __name__ == "__main__":
    tyro.cli(main)
