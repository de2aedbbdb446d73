"""What each kind of fault adds to the joints' torques."""

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.arm.rigid_body import RigidBody
from neural_actuator_ros.sensing.health.block import Block

KINDS = ("friction", "weakness", "stiffness", "stiffness", "stiffness", "slip", "slip")
"""The kind of each signature. Sizes are in N·m, a share of added effort, N·m/rad and rad."""

_SPRING_RESTS = np.array([-0.6, 0.0, 0.6])  # rad from home; a cable may pull towards anywhere
_SLIP = 0.5  # rad; gravity is not linear in a slip, so each way has a secant of its own


class Signatures:
    """Gives the excess torque that one unit of each fault would cause."""

    def __init__(self, arm: ArmType, profile: Profile) -> None:
        self._body = RigidBody(arm, profile)
        self._joints = len(arm.joints)
        self._rests = arm.home[:, None] + _SPRING_RESTS
        self._slipping = range(arm.arm_joints.stop)
        self._slipped = np.zeros((self._joints, self._joints, 2))
        self._pose = np.full(self._joints, np.inf)

    def of(self, block: Block) -> Array:
        """Return an array of shape (samples, joints that show it, faulty joints, signatures)."""
        own = np.arange(self._joints)
        leverage = block.leverage[..., None]
        signatures = np.zeros((len(block.time), self._joints, self._joints, len(KINDS)))
        signatures[:, own, own, 0] = block.heading
        # The torque that the motion needs: the measured one would also explain away any push.
        signatures[:, own, own, 1] = (block.motor - block.excess) * np.abs(block.heading)
        signatures[:, own, own, 2:5] = (block.position[..., None] - self._rests) * leverage
        signatures[..., 5:] = self._slip(block.position.mean(axis=0)) * leverage[..., None]
        return signatures

    def _slip(self, pose: Array) -> Array:
        if np.abs(pose - self._pose).max() > 0.1:
            self._pose, aligned = pose, self.gravity(pose)
            for joint in self._slipping:
                for way, angle in enumerate((_SLIP, -_SLIP)):
                    turned = pose.copy()
                    turned[joint] += angle
                    self._slipped[:, joint, way] = self.gravity(turned)
            self._slipped[:, self._slipping] -= aligned[:, None, None]
            self._slipped /= _SLIP
        return self._slipped

    def gravity(self, pose: Array) -> Array:
        """Return the torques [N·m] that hold a pose."""
        self._body.move_to(pose)
        return self._body.gravity_torque()
