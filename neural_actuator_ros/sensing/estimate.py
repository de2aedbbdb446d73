"""What the estimator says about one frame."""

from dataclasses import dataclass

import numpy as np

from neural_actuator_ros.arm.frame import Array, Mask


@dataclass(frozen=True, eq=False)
class Estimate:
    """The force on the arm and the state of its motors. What is unknown is NaN, never zero.

    Attributes:
        time: The frame's time [s].
        force: What the world exerts on the arm, in base axes [N].
        force_in_tool: The same force in the tool frame's axes [N].
        sigma: Standard deviation of `force` along each base axis [N].
        contact_probability: In 0...1.
        in_contact: The probability after hysteresis.
        grip_effort: Torque with which the gripper's servo squeezes [N·m]; 0 when it does not.
        actuator_torque: What each servo delivers to its joint, after friction [N·m].
        external_torque: What the world exerts on each joint [N·m].
        condition: Health of each motor, from 0 (faulty) to 1 (as at its baseline).
        torque: Of that force about the tool frame's origin, in base axes [N·m].
        torque_in_tool: The same torque in the tool frame's axes [N·m].
        link: The name of the link that is touched; empty without contact.
        link_probability: That it is this link, given that there is a contact.
        contact_point: Roughly where, in the base frame [m].
        learning: Whether the arm is still too little known for a small force to show.
        problem: Why the frame gave no estimate, and what to do; empty when it gave one.
    """

    time: float
    force: Array
    force_in_tool: Array
    sigma: Array
    contact_probability: float
    in_contact: bool
    grip_effort: float
    actuator_torque: Array
    external_torque: Array
    condition: Array
    torque: Array
    torque_in_tool: Array
    link: str
    link_probability: float
    contact_point: Array
    learning: bool
    problem: str = ""

    @property
    def valid(self) -> bool:
        return not self.problem


@dataclass(frozen=True, eq=False)
class Estimates:
    """The fields of `Estimate`, each with one row a frame."""

    time: Array
    force: Array
    force_in_tool: Array
    sigma: Array
    contact_probability: Array
    in_contact: Mask
    grip_effort: Array
    actuator_torque: Array
    external_torque: Array
    condition: Array
    torque: Array
    torque_in_tool: Array
    link: np.ndarray
    link_probability: Array
    contact_point: Array
    learning: Mask
    problem: np.ndarray
