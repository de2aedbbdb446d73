"""`touch`, `press` and `guide` on harder simulated arms, through the serial driver.

python benchmarks/behaviour_contact.py [--tune] [touch] [press] [guide]
"""

import sys

import numpy as np
from arm_rig import SCORED, TUNED, Trial, report

from neural_actuator_ros.behaviours.guide import Guide
from neural_actuator_ros.behaviours.press import Press
from neural_actuator_ros.behaviours.touch import Touch
from neural_actuator_ros.errors import MotionRefused
from neural_actuator_ros.simulation.scene import Hand, wall

DOWN, AHEAD, LEFT = np.array([[0.0, 0, -1], [1, 0, 0], [0, 1, 0]])
FREE_MOVES = 5  # an arm
REST = 60.0  # s


def somewhere(trial, random):
    pose = trial.arm.home
    pose[:4] += random.uniform(-0.25, 0.25, 4)
    trial.scene.things.clear()
    trial.move(pose)
    return pose


def put_wall(trial, direction, gap):
    trial.scene.things["wall"] = wall(trial.simulator.tool_position + gap * direction, direction)
    trial.scene.peak = 0.0


def touch(trial, random):
    peaks, spreads, false_stops = [], [], 0
    for direction in (DOWN, AHEAD, LEFT):
        pose, depths = somewhere(trial, random), []
        put_wall(trial, direction, 0.025)
        for _ in range(3):
            found = trial.perform(Touch(trial.model, direction, 0.06))
            trial.run(0.3)
            depths.append(found.position @ direction if found else np.nan)
            trial.move(pose)
        peaks.append(trial.scene.peak)
        spreads.append(1000 * np.nan_to_num(np.ptp(depths), nan=1.0))
    somewhere(trial, random)
    for _ in range(FREE_MOVES):
        found = trial.perform(Touch(trial.model, random.normal(size=3), 0.04))
        false_stops += not found.reason.startswith("Nothing")
    return {
        ("peak force (N)", 2.5): np.mean(peaks),
        ("spread of three touches (mm)", 1): np.mean(spreads),
        (f"false stops in {FREE_MOVES} free moves", 0): false_stops,
    }


def press(trial, random):
    found = {}
    for name, speed in (("at rest", 0.0), ("sliding", 0.02)):
        errors, swings = [], []
        for direction, across, force in ((DOWN, LEFT, 2), (DOWN, AHEAD, 6), (AHEAD, LEFT, 4)):
            somewhere(trial, random)
            put_wall(trial, direction, 0.01)
            forces = []
            try:
                behaviour = Press(trial.model, direction, force, 2.5, speed * across)
                behaviour.check(trial.cycles[-1].frame.position)
            except MotionRefused:
                continue
            trial.perform(behaviour, lambda f=forces, d=direction: f.append(-d @ trial.scene.force))
            held = np.array(forces[-round(1.8 / trial.period) : -round(0.35 / trial.period)])
            errors.append(held.mean() - force)
            swings.append(held.std())
        found[f"{name}: error of the mean (N)", 0.5] = np.mean(np.abs(errors))
        found[f"{name}: standard deviation (N)", "no oscillation"] = np.mean(swings)
    return found


def guide(trial, random):
    simulator, scene, found = trial.simulator, trial.scene, {}
    for name, mass in (("empty", 0.0), ("200 g", 0.2)):
        somewhere(trial, random)
        simulator.payload_mass = mass
        trial.estimation.set_payload(mass, np.zeros(3))
        trial.run(0.5)
        trial.loop.start(Guide(trial.model))
        trial.run(0.5)
        scene.things["hand"] = hand = Hand(simulator.tool_position)
        forces = []
        for direction in (-DOWN, LEFT, -AHEAD, DOWN, -LEFT, AHEAD):
            for _ in range(round(1.2 / trial.period)):
                hand.position = hand.position + 0.05 * trial.period * direction
                trial.step()
                forces.append(np.linalg.norm(scene.force))
        found[f"{name}: mean force at 5 cm/s (N)", 2.5] = np.mean(forces)
        del scene.things["hand"]
        trial.run(0.5)
        rest = simulator.position
        trial.run(REST)
        found[f"{name}: drift (°)", 1] = np.degrees(abs(simulator.position - rest)[:-1].max())
        if not mass:
            scene.things["hand"] = hand = Hand(simulator.tool_position + 0.003 * DOWN, 3000.0, 10.0)
            sizes = trial.run(2.0, lambda: scene.force.copy())
            found["swing against a 3 N/mm hand (N)", "stable"] = np.std(sizes[-40:], axis=0).max()
            put_wall(trial, DOWN, 0.01)
            scene.things["hand"] = Hand(simulator.tool_position + 0.04 * DOWN)
            heights = trial.run(2.5, lambda: 1000 * simulator.tool_position[2])
            found["swing, pushed into a wall (mm)", "stable"] = np.ptp(heights[-40:])
        trial.loop.cancel()
    return found


def measure(section, arms):
    figures = []
    for robot, seed in arms:
        with Trial(robot, seed) as trial:
            figures.append(section(trial, np.random.default_rng(seed)))
    return {key: np.array([each[key] for each in figures]) for key in figures[0]}


if __name__ == "__main__":
    for section in (touch, press, guide):
        if section.__name__ in sys.argv or not set(sys.argv[1:]) - {"--tune"}:
            for (title, bar), values in measure(
                section, TUNED if "--tune" in sys.argv else SCORED
            ).items():
                report(f"{section.__name__}: {title}", values, bar)
                if title.startswith("false"):
                    print(f"touch: {values.sum()} false stops in {FREE_MOVES * len(values)} moves")
