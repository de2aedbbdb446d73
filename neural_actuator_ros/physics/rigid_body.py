"""The links' kinematics and dynamics for NumPy arrays: one state, or any number of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.trajectory import Trajectory
from neural_actuator_ros.physics import links
from neural_actuator_ros.physics.compiling import Record, compiled
from neural_actuator_ros.physics.model import load_chain
from neural_actuator_ros.physics.spatial import ZERO


@dataclass(frozen=True, eq=False)
class LinkState:
    """Each array starts with the shape of the states that were given.

    Attributes:
        tool_position: The tool frame's origin in the base frame [m].
        rotation_tool_to_base: Turns a vector in tool axes into base axes.
        jacobian: The tool's velocity in base axes per joint speed, as (3, joints) [m/rad].
        torque: What the links need for the motion, gravity included [N·m].
        mass_matrix: Their inertia in joint space, with any `armature` [kg·m²].
    """

    tool_position: Array
    rotation_tool_to_base: Array
    jacobian: Array
    torque: Array
    mass_matrix: Array


class RigidBody:
    """An arm's links. The masses are the URDF's, unless a profile corrects them."""

    def __init__(
        self, arm: ArmType, profile: Profile | None = None, armature: Array | None = None
    ) -> None:
        """`armature` adds the rotors' inertia [kg·m²] to the mass matrix."""
        self.chain = load_chain(arm, profile)
        if armature is not None:
            self.chain.links["armature"][: len(armature)] = armature

    def at(
        self, position: ArrayLike, velocity: ArrayLike = 0.0, acceleration: ArrayLike = 0.0
    ) -> LinkState:
        """Take joints on the last axis [rad, rad/s, rad/s²]."""
        *leading, size = shape = np.shape(position)
        motion = np.empty((3, *shape))
        motion[0], motion[1], motion[2] = position, velocity, acceleration
        motion = motion.reshape(3, -1, size)
        shapes = (3,), (3, 3), (3, size), (size,), (size, size)
        parts = [np.empty((motion.shape[1], *part)) for part in shapes]
        _evaluate(self.chain, motion, *parts)
        return LinkState(*(part.reshape(*leading, *part.shape[1:]) for part in parts))


def tool_height(recording: Trajectory) -> Array:
    """Return the tool frame's height in the base frame [m], by the URDF alone."""
    return RigidBody(recording.arm).at(recording.position).tool_position[:, 2]


@compiled
def _evaluate(
    chain: Record,
    motion: Array,
    position: Array,
    rotation: Array,
    jacobian: Array,
    torque: Array,
    mass: Array,
) -> None:
    placed, work = np.empty((chain.count, links.SLOTS, 6)), np.empty((chain.count, links.SLOTS, 6))
    for row in range(motion.shape[1]):
        axes = links.place(chain, motion[0, row], placed)
        links.inverse_dynamics(
            chain, placed, ZERO, motion[1, row], motion[2, row], work, torque[row]
        )
        links.mass_matrix(chain, placed, mass[row])
        for axis in range(3):
            position[row, axis] = links.tool_position(chain, placed)[axis]
            rotation[row, 0, axis], rotation[row, 1, axis], rotation[row, 2, axis] = axes[axis]
        for joint in range(chain.count):
            column = links.tool_motion(chain, placed, joint)
            jacobian[row, 0, joint], jacobian[row, 1, joint], jacobian[row, 2, joint] = column
