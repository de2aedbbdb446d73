"""Grip forces, and the cap on a jaw that is slammed shut, on the harder simulated arms."""

import sys

import numpy as np
from arm_rig import SCORED, TUNED, Trial, report

from neural_actuator_ros.behaviours.grip import Grip
from neural_actuator_ros.hardware.commands import Source
from neural_actuator_ros.simulation.scene import Item

FORCES = (1.0, 2.0, 5.0, 10.0)


def command(trial, angle, duration):
    """Step the jaw's target, and return its angle and squeezing duty in each cycle."""
    target = trial.arm.to_urdf(np.append(trial.arm.home[:-1], angle))[-1:]
    trial.loop.driver.command(Source.TOPIC, trial.arm.joint_names[-1:], target, trial.time)
    trial.loop.driver.release(Source.TOPIC, hold=False)
    frames = trial.run(duration, lambda: trial.cycles[-1].frame)
    return np.array([[frame.position[-1], -frame.duty[-1]] for frame in frames]).T


def offer(trial, random):
    """Open the jaw 5 mm wider than a new item."""
    item = Item(random.uniform(0.025, 0.05), np.exp(random.uniform(np.log(2e3), np.log(5e4))))
    angles = np.linspace(trial.arm.lower[-1], trial.arm.upper[-1], 200)
    trial.scene.item = None
    command(trial, np.interp(item.width + 0.005, [*map(trial.arm.jaw.width, angles)], angles), 0.8)
    trial.scene.item = item
    return item


def grips(trial, random):
    """Return a row for each force that is not refused, and how often empty and held were mixed."""
    rows, mixed = [], 0
    for force in FORCES:
        item = offer(trial, random)
        grip = trial.perform(Grip(trial.model, force))
        if "raise grip_duty" in grip.reason or "friction allows" in grip.reason:
            continue
        trial.run(0.3)
        mixed += not (grip.ok and trial.loop.driver.jaw.holding)
        squeeze, width = item.squeeze, item.width - item.squeeze / item.stiffness
        trial.scene.item, start = None, trial.time
        while trial.loop.driver.jaw.holding and trial.time < start + 5:
            trial.step()
        error = abs(squeeze - force) / max(0.25 * force, 0.5)
        rows.append([error, item.peak / force, 1e3 * abs(grip.width - width), trial.time - start])
        if "-v" in sys.argv:
            print(f"  {force} N: {squeeze:.2f}, peak {item.peak:.2f}. {grip.reason}", rows[-1][3])
    trial.scene.item = None
    command(trial, trial.arm.lower[-1] + 0.5, 0.6)
    empty = trial.perform(Grip(trial.model, FORCES[1]))
    if "-v" in sys.argv:
        print(f"  Empty: {empty.reason}")
    return np.array(rows), mixed + empty.ok


def slam(trial, capped):
    """Return the time to close 1 rad empty, and a 3 cm item's time over the cap and last force."""
    trial.loop.driver.jaw.caps, trial.scene.item = capped, None
    shut, cap = trial.arm.lower[-1], trial.loop.driver.settings.grip_duty
    command(trial, shut + 1.3, 1.3)
    closing = trial.period * (command(trial, shut, 1.2)[0] > shut + 0.3).sum()
    command(trial, shut + 1.3, 1.3)
    trial.scene.item = item = Item(0.03, 2e4)
    angle, duty = command(trial, shut, 1.3)
    over = (duty > cap + 0.005) & (np.array([*map(trial.arm.jaw.width, angle)]) < item.width)
    return closing, trial.period * over.sum(), item.squeeze, item.peak


if __name__ == "__main__":
    results, slams, mixed = [], [], 0
    for robot, seed in TUNED if "--tune" in sys.argv else SCORED:
        with Trial(robot, seed, approach_speed=3.0) as trial:
            rows, wrong = grips(trial, np.random.default_rng(seed))
            slams.append([*slam(trial, True), *slam(trial, False)])
        results.append(rows)
        mixed += wrong
        print(robot, seed, len(rows), wrong, rows.max(0).round(2), np.round(slams[-1], 2))
    worst, slams = np.array([rows.max(0) for rows in results]).T, np.array(slams).T
    print(f"{sum(map(len, results))} grips and {len(results)} empty ones; {mixed} told wrongly")
    report("Each arm's worst error, over 25% or 0.5 N", worst[0], 1)
    report("Its worst peak over the request", worst[1], 1.5)
    report("Its worst width error [mm]", worst[2], "none")
    report("Its longest time to notice a loss [s]", worst[3], "none")
    titles = ("Closing 1 rad empty [s]", "Over grip_duty [s]", "Last force [N]", "Peak [N]")
    for index, values in enumerate(slams):
        report(f"{titles[index % 4]}, {'un' * (index > 3)}capped", values, "none")
