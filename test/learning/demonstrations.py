"""Short simulated episodes, and a simulated arm with the methods of a LeRobot robot."""

import importlib.util
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.recordings.lerobot.units import make_units
from neural_actuator_ros.simulation.simulator import Simulator

ARM = load_arm_type("so101")
NAMES = [f"{name}.pos" for name in ARM.joint_names]
DEGREES = make_units(ARM, "degrees")
FRAMES, LOADED_FROM = 100, 50


def swing(frame):
    return ARM.home + 0.3 * np.sin(frame / 30 * np.array([1.5, 2.0, -2.3, 2.6, 1.0, 0.0]))


def named(angles):
    return dict(zip(NAMES, (angles - DEGREES.offset) / DEGREES.scale, strict=True))


class Robot:
    """It is also its own clock: sleeping lets the simulated time pass."""

    action_features = dict.fromkeys(NAMES, float)

    def __init__(self, mass):
        self.simulator, self.mass = Simulator(ARM), mass

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def get_observation(self):
        return named(self.simulator.frame().position)

    def send_action(self, action):
        self.simulator.goal = DEGREES.goal(np.array([action[name] for name in NAMES]))
        return action

    def perf_counter(self):
        return self.simulator.time

    def sleep(self, duration):
        self.simulator.payload_mass = self.mass * (self.simulator.time * 30 > LOADED_FROM - 0.5)
        self.simulator.advance(duration)


@cache
def episode(mass):
    """The arm swings, and from `LOADED_FROM` on it carries `mass` [kg]."""
    robot, frames = Robot(mass), []
    for frame in range(FRAMES):
        robot.send_action(named(swing(frame)))
        frames.append(robot.simulator.frame(frame / 30))
        robot.sleep(1 / 30)
    return Trajectory.from_frames(ARM, frames).positions_only()


def columns_of(root):
    table = pa.concat_tables(map(pq.read_table, sorted(root.glob("data/*/*.parquet"))))
    return {name: np.array(values) for name, values in table.to_pydict().items()}


def example(name):
    path = Path(__file__).parents[2] / "examples" / f"{name}.py"
    spec = importlib.util.spec_from_file_location(name, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
