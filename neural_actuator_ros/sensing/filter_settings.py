"""What the force filter expects of forces, and of the profile."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FilterSettings:
    """What the filter expects of forces. Rates are events a second, and drifts N per √s.

    Attributes:
        onset_rate: A force starts at the tool, or turns from vertical to any direction and back.
        link_onset_rate: A force starts on one of the links, or is found to be elsewhere.
        gripped_onset_rate: A vertical one starts while the jaw squeezes. It still takes evidence
            from the joints: a squeeze alone makes no force.
        change_rate: A steady force starts to change.
        settle_rate: A changing force becomes steady.
        end_rate: A changing force ends.
        gripped_end_rate: A vertical one does while the jaw squeezes.
        release_rate: A vertical force ends while the jaw lets go.
        bias_time: How long a moving joint's slow error persists [s].
        stuck_share: How fast a still joint's is renewed, as a share of that.
        slack: The standard deviation of a torque that is only known to lie in an interval, in
            units of its half width, to the power of -2.
        tail: Degrees of freedom of the errors' Student distribution.
    """

    onset_rate: float = 0.02
    link_onset_rate: float = 0.005
    gripped_onset_rate: float = 0.2
    change_rate: float = 0.15
    settle_rate: float = 1.5
    end_rate: float = 2.5
    gripped_end_rate: float = 0.05
    release_rate: float = 5.0
    steady_drift: float = 0.25
    changing_drift: float = 4.5
    bias_time: float = 3.5
    stuck_share: float = 0.05
    slack: float = 3.0
    tail: float = 4.0


@dataclass(frozen=True)
class ErrorSettings:
    """How wrong the profile's laws are taken to be.

    Attributes:
        noise: A joint's quick error, in units of its `torque_noise`.
        noise_per_torque: More quick error, as a share of the motor's torque.
        noise_per_shake: More, in seconds times its viscous torque per second. A network gives its
            own factor instead.
        bias: A joint's slow error, in units of its `torque_noise`.
        bias_per_speed: More slow error, as a share of the viscous torque.
        hidden_share: How much of the force that could go unfelt enters the standard deviation.
        scale_share: The share of the force that does: the filter cannot see a wrong scale.
        spring_share: The same for a force that only the gears' wind-up shows.
    """

    noise: float = 1.8
    noise_per_torque: float = 0.02
    noise_per_shake: float = 0.02
    bias: float = 0.9
    bias_per_speed: float = 0.05
    transient_share: float = 0.25
    transient_speed: float = 0.1
    shaken_share: float = 0.05
    play_error: float = 2.0
    spring_error: float = 0.3
    levered: float = 0.5
    transient_noise: float = 1.0
    bias_per_friction: float = 0.04
    usual_force: float = 6.0
    jump: float = 2.0
    unknown_share: float = 0.04
    strain_error: float = 0.6
    slide: float = 4.0
    undriven_share: float = 0.1
    hidden_share: float = 0.15
    scale_share: float = 0.03
    spring_share: float = 0.1
