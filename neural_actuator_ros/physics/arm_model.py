"""What a controller knows of one physical arm."""

import numpy as np

from neural_actuator_ros.arm.arm_type import ArmType
from neural_actuator_ros.arm.frame import Array
from neural_actuator_ros.arm.profile import Profile
from neural_actuator_ros.physics.rigid_body import RigidBody
from neural_actuator_ros.physics.servo import servo_records


class ArmModel:
    """An arm's links and servos, at the gains that its servos really have. It is compiled at once.

    Attributes:
        limits: The least and the greatest angle of each joint [rad].
        laws: One `SERVO` record a joint, for the functions of `physics.servo`.
        stiffness: Each position loop's torque per radian of error [N·m/rad].
    """

    def __init__(
        self, arm: ArmType, profile: Profile, limits: tuple[Array, Array], p_gain: Array
    ) -> None:
        self.arm, self.profile, self.limits = arm, profile, limits
        usual = profile.servos
        self.servos = usual.at_p_gain(np.where(np.isfinite(p_gain), p_gain, usual.p_gain))
        self.laws = servo_records(self.servos, arm.servo)
        self.stiffness = self.servos.stall_torque * self.servos.position_gain
        self.body = RigidBody(arm, profile)
        self.body.at(arm.home)
