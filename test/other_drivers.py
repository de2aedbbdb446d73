"""What four public drivers would publish for a simulated arm, worked out from their sources."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.simulation.simulator import Simulator

TICK = math.tau / 4096
WEIGHT = 0.3 * 9.81


class Said(NamedTuple):
    """One message, of the kind "state", "controller" or "list"."""

    topic: str
    kind: str
    names: list
    position: np.ndarray
    effort: np.ndarray = np.empty(0)


@cache
def carrying(robot, i_gain=0.0, mass=0.3, seconds=6):
    """Waving, with a mass after the first two seconds. The I gain is in 1/s."""
    arm = load_arm_type(robot)
    simulator, frames, goals = Simulator(arm), [], []
    integral, index = np.zeros(len(arm.joints)), np.arange(len(arm.joints))
    for time in np.arange(50 * seconds) * 0.02:
        goal = arm.home + 0.5 * np.sin(time * (1.0 + 0.2 * index)) * (-1) ** index
        integral += i_gain * 0.02 * (goal - simulator.position)
        simulator.goal, simulator.payload_mass = goal + integral, mass * (time > 2)
        frames.append(simulator.frame())
        goals.append(goal)
        simulator.advance(0.02)
    return Trajectory(**vars(Trajectory.from_frames(arm, frames)) | {"goal": np.array(goals)})


def broadcast(topic, names, position, effort=None):
    """joint_state_broadcaster sorts the joints, and gives NaN for an effort that it lacks."""
    order = np.argsort(names)
    effort = np.full(len(names), np.nan) if effort is None else effort
    return Said(topic, "state", [names[i] for i in order], position[order], effort[order])


def physical_ai(frame, names):
    return [
        Said("forward_controller/commands", "list", [], frame.goal),
        broadcast("joint_states", names, frame.position),
    ]


def so101_ros2(frame, names):
    def bridged(angles):
        percent = (angles[5] + math.radians(10)) / (1463 * TICK) * 100
        return np.r_[angles[:5], percent / 100 * math.pi]

    return [
        Said("joint_commands", "list", [], bridged(frame.goal)),
        Said("joint_states_raw", "state", names, bridged(frame.position)),
        broadcast("joint_states", names, bridged(frame.position)),
    ]


def so_100_arm(frame, names):
    names = ["Shoulder_Rotation", "Shoulder_Pitch", "Elbow", "Wrist_Pitch", "Wrist_Roll", "Gripper"]
    # Its URDF's joint origins, from the pose in which the links are square to each other.
    origins = np.array([0.6, 0.155, -0.301, -1.802 + math.pi / 2, 1.05708 - math.pi / 2, 0.3])
    zero = origins + np.radians([0, 1, 7, 7, 0, 0])
    return [
        Said("command", "state", names, frame.goal - zero),
        broadcast("joint_states", names, frame.position - zero, -1000 * frame.duty / 10),
    ]


def open_manipulator(frame, names):
    finger = (frame.position[4] / TICK + 2048) * 0.000017626621790 - 0.036099321
    counts = np.round(frame.current / 0.00269)
    return [
        Said("arm_controller/controller_state", "controller", names[:4], frame.goal[:4]),
        broadcast("joint_states", names, np.r_[frame.position[:4], finger], counts),
    ]


DRIVERS = {
    "so101-ros-physical-ai": (physical_ai, "so101", 0.0),
    "so101_ros2": (so101_ros2, "so101", 0.0),
    "so-100-arm": (so_100_arm, "so100", 0.0),
    "open_manipulator": (open_manipulator, "omx", 5.0),
}


def published(driver):
    """Return the truth, and each frame's time with its messages."""
    shape, robot, i_gain = DRIVERS[driver]
    take = carrying(robot, i_gain)
    return take, [(frame.time, shape(frame, list(take.arm.joint_names))) for frame in take.frames()]
